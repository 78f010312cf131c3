"""Pauses a run that keeps paying for replies which yield nothing to grade.

One such reply is a result. Many in a row are a bad setting, which would waste the rest of the run.
Only replies that this run bought count, so running again goes on from where it paused. To do that
with nothing changed says that they are expected, and doubles the streak that is allowed.
"""

from array import array
from bisect import bisect_left

from ..endpoints.endpoint import Endpoint
from ..paying.call_result import CallResult
from .context import Context
from .reasoning import is_only_reasoning

SHORTEST_STREAK = 10
LONGEST_STREAK = 50
PAUSE_CODE = "ungradable"


class Streak:
    """Of the replies that one arm, grader or function gets from one model."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._useful = 0
        self._useless_in_a_row = 0
        self._counted = array("q")
        """Attempts, in order. Work that waits for a batch reads its earlier replies again."""

    def add(self, context: Context, result: CallResult, fault: str | None) -> None:
        """`fault` says why the reply is of no use, and which setting to look at."""
        if result.reply is None or not context.has_bought(result):
            return
        place = bisect_left(self._counted, result.attempt)
        if result.attempt in self._counted[place : place + 1]:
            return
        self._counted.insert(place, result.attempt)
        if fault is None:
            self._useful += 1
            self._useless_in_a_row = 0
            return
        self._useless_in_a_row += 1
        if self._useless_in_a_row >= self._most_allowed(context):
            model = self._endpoint.frozen.model
            replies = f'{self._useless_in_a_row} paid replies in a row from "{model}"'
            reason = f"{replies} {fault}, unless such replies are expected"
            admission = context.require_run().paid_path.admission
            if context.state.ledger.entries[result.attempt].batch:
                # The rest of the batch is paid for, and is filed.
                admission.stop_buying(PAUSE_CODE, reason)
            else:
                admission.stop(PAUSE_CODE, reason)

    def _most_allowed(self, context: Context) -> int:
        # A setting that has worked so far gets longer, since hard cases often stand together.
        allowed = min(SHORTEST_STREAK + self._useful, LONGEST_STREAK)
        *earlier_runs, this_run = context.state.runs.all
        for run in earlier_runs:
            if run.revision == this_run.revision and run.pause and run.pause.code == PAUSE_CODE:
                allowed *= 2
        return allowed

    def fault_in(self, result: CallResult) -> str | None:
        """Why a reply holds no whole answer, worded to follow "the replies"."""
        if result.reply is None:
            return None
        endpoint = self._endpoint
        model = f"models.{endpoint.frozen.model}"
        match result.reply.ending:
            case "complete" if not is_only_reasoning(result.reply.text):
                return None
            case "truncated":
                cap = f" ({endpoint.max_tokens:,})" if endpoint.max_tokens else ""
                return (
                    f"were cut off at max_tokens{cap}, which counts reasoning too. "
                    f"Raise {model}.max_tokens"
                )
            case "complete" | "reasoning_only":
                return f"held only reasoning. Check {model}.max_tokens, and any stop in its params"
            case "tool_call":
                return (
                    f"called a tool and gave no answer. Check the tools in {model}.params, "
                    "or give them as the arm's tools"
                )
            case "unfinished":
                return "did not end as complete replies do. Check their stop_reason in `show`"
            case "refused" | "filtered":
                return f"were {result.reply.ending}. Check the prompt, and the provider's filters"
