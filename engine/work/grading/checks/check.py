"""What a check is, apart from the grader that files its result.

A kind of check is a subclass of `Check` with a line in `kinds.KINDS`, and its keys in
`GRADER_KINDS`. It then works as a grader and in a case's own list, and `extract` and
`negate` are applied for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Literal

from msgspec import Struct

from .....journal.events import Purpose
from .....journal.units import Cause
from .....projections.formatting import cut_to_fit
from ....endpoints.endpoint import Endpoint
from ....endpoints.models.embedder import Embedder
from ....errors import Place
from ....experiment.cases import Case
from ....experiment.settings import GraderSettings
from ....files.numbers import DecimalMark
from ...context import Context
from ..grader import AnswerToGrade
from ..patterns import Matcher
from .expected import Expected, Templates

_LONGEST_QUOTE = 80


class CheckSetup(Struct, frozen=True):
    """What a check is built from: a grader's settings, or one item of a case's own list."""

    place: Place
    settings: GraderSettings
    model: Callable[[str], Endpoint]
    """Gives an entry of `models`, by its name."""
    matcher: Matcher
    templates: Templates
    """Makes every template, since those in a case's own list must not be given to Jinja."""
    embedder: Callable[[str, Place], Embedder]
    """Gives an entry of `models` as an embedding model, by its name and where that is given."""


class Checked(Struct, frozen=True):
    """An answer as a check is given it."""

    context: Context
    answer: AnswerToGrade
    text: str
    """The answer's text, or the part of it that `extract` found."""
    purpose: Purpose
    """For any calls that the check makes."""


class CheckResult(Struct, frozen=True):
    passed: bool | None
    """None if there is a cause."""
    reason: str
    """What was found. A pass needs one too, since `negate` makes it the reason for a failure."""
    score: float | None = None
    """From 0 to 1, where there is more to say than passed or failed."""
    cause: Cause | None = None
    attempts: tuple[int, ...] = ()
    when_negated: Literal["opposite", "same", "unreadable"] = "opposite"
    """Some failures do not show that the opposite holds."""
    tool_calls: str = ""
    """A digest of the calls that it read."""

    @property
    def score_to_file(self) -> float | None:
        if self.score is None and self.passed is not None:
            return float(self.passed)
        return self.score


def unreadable(reason: str) -> CheckResult:
    """Whether the answer passes depends on a guess."""
    return CheckResult(None, reason, cause="unreadable")


Test = Callable[[Checked], Awaitable[CheckResult]]
"""May raise PatternError."""


class Check(ABC):
    fields: Sequence[str] = ()
    """Those of a case that its templates use."""
    words: Sequence[str] = ()
    """What it looks for. If that names a mark of reasoning, it is shown the reasoning."""
    identity: tuple[object, ...] = ()
    """Whatever decides its results and is not in its settings, such as a model's identity."""
    doubts: Sequence[str] = ()
    """What the plan should warn of. Each is a sentence that can follow a comma."""
    threshold: float | None = None
    """The least score that passes, if it measures."""
    takes_json = False
    """Whether what it expects is data, in which text and a number differ."""
    makes_calls = False
    """If so its test is run in a plan too, and must call `require_run` before any slow work."""

    @abstractmethod
    def test_for(self, case: Case, decimal_mark: DecimalMark) -> Test:
        """Raises ValueError if the case gives nothing usable to compare with."""


def of_text(test: Callable[[str], CheckResult]) -> Test:
    """For a test that needs only the text."""

    async def run(checked: Checked) -> CheckResult:
        return test(checked.text)

    return run


def mismatch(expected: Expected, found: str) -> CheckResult:
    one_of = f"one of {short(expected.text)}"
    wanted = f'"{short(expected.text)}"' if expected.items is None else one_of
    return CheckResult(False, f'expected {wanted}, found "{short(found)}"')


def short(text: str) -> str:
    return cut_to_fit(text, _LONGEST_QUOTE)
