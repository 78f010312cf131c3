"""A case, an attempt or a run in full, with the transcripts of the calls that programs made."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import asdict

from ...journal.events import ImageStored
from ...projections.folds.runs import RunState
from ...projections.folds.texts import Texts
from ...projections.formatting import counted
from ...projections.views.details.case_against import CaseAgainst, CasesAgainst
from ...projections.views.details.program_calls import Calls, ProgramCalls
from ...projections.views.details.show import AttemptDetail, CaseDetail, Details
from ...projections.views.spending.spend import Totals, total
from ..errors import InputError, suggest
from .against import Other
from .read import Snapshot
from .transcripts import Transcript, transcript_of

_MOST_IDS_COMPARED = 5000
"""Finding the nearest id takes time for each one."""


class TranscribedCase(CaseDetail, frozen=True, kw_only=True):
    transcripts: list[Transcript]
    """One for each answer that is metered, or that had turns, images or tools."""
    against: CaseAgainst | None = None
    """None without `--against`, and for a case that the other results lack."""


class RunDetail(Struct, frozen=True, kw_only=True):
    run: int
    state: RunState
    pause_reason: str | None
    simulated: bool
    spend: Totals
    """Of the calls in its transcripts."""
    transcripts: list[Transcript]
    runs_with_calls: list[int]
    """A replayed call is only in the run that bought it."""


class Showing:
    def __init__(self, seen: Snapshot, other: Other | None = None) -> None:
        self._state = seen.state
        self._running = seen.running
        self._texts = Texts(seen.state, seen.journal.record)
        self._details = Details(seen.state, seen.journal.record)
        self._calls = ProgramCalls(seen.state)
        self._against: CasesAgainst | None = None
        if other:
            read_other = other.seen.journal.record
            self._against = CasesAgainst(
                seen.state, other.seen.state, read_other, other.name, other.renamed
            )

    def named(self, name: str) -> TranscribedCase | AttemptDetail:
        """A case, a label or an attempt. Raises InputError if there is none."""
        found = self._details.find(name)
        if found is None:
            raise InputError(self._why_not_found(name))
        return self._transcribed(found) if isinstance(found, CaseDetail) else found

    def compared(self, name: str) -> TranscribedCase:
        """A case that the other results have too. Raises InputError for anything else."""
        found = self.named(name)
        if not isinstance(found, TranscribedCase) or found.against is None:
            raise InputError(
                f'--against: the other results have no case "{name}". '
                "Leave out --against to see it alone."
            )
        return found

    def cases(self) -> Iterator[TranscribedCase]:
        return map(self._transcribed, self._details.cases())

    def image(self, digest: str) -> ImageStored | None:
        """A request's text can look as if it named one that was never stored."""
        return self._texts.image(digest) if digest in self._state.images.positions else None

    def run(self, number: int | None) -> RunDetail:
        """By default the last. Raises InputError for one that has nothing to do with a meter."""
        runs = self._state.runs
        if not runs.all:
            raise InputError("Nothing has been run in this journal yet.")
        if number is not None and number > len(runs.all):
            has = counted(len(runs.all), "run")
            raise InputError(f"--run: there is no run {number}; the journal has {has}.")
        run = runs.all[(number or len(runs.all)) - 1]
        by_purpose = self._calls.of_run(run.number)
        if not by_purpose and run.revision not in runs.program_revisions:
            raise InputError(self._why_no_transcript(run.number))
        spend = total(self._state.ledger, [entry for each in by_purpose for entry in each.entries])
        return RunDetail(
            run=run.number,
            state=runs.state(self._running, run),
            pause_reason=run.pause.reason if run.pause else None,
            simulated=spend.simulated,
            spend=spend,
            transcripts=self._transcripts(by_purpose),
            runs_with_calls=self._calls.runs(),
        )

    def _transcribed(self, case: CaseDetail) -> TranscribedCase:
        transcripts = self._transcripts(self._calls.of_case(case.case))
        against = self._against.of_case(case.case) if self._against else None
        return TranscribedCase(**asdict(case), transcripts=transcripts, against=against)

    def _transcripts(self, made: Iterable[Calls]) -> list[Transcript]:
        return [transcript_of(self._state.ledger, self._texts, calls) for calls in made]

    def _why_no_transcript(self, run: int) -> str:
        message = (
            f"Run {run} bought no metered calls, so it has no transcript. "
            "Give the ID of a case, a label or an attempt to show"
        )
        if others := self._calls.runs():
            return f"{message}, or another run, such as --run {others[-1]}."
        return f"{message}."

    def _why_not_found(self, name: str) -> str:
        # An id that was edited is there once for each revision of its case.
        ids = list(dict.fromkeys(case.id for case in self._state.revisions.cases.values()))
        if name in ids:
            return f'"{name}" is only in an earlier revision. See `evalledger log --case`.'
        if not ids:
            return (
                f'There is no attempt "{name}", and this journal has no cases. '
                "With no ID, or with --run N, show lists a run's calls and their attempts."
            )
        return f'There is no case or attempt "{name}". {suggest(name, ids[:_MOST_IDS_COMPARED])}'
