"""Reasons not to take the grades at face value, in an experiment or in a calibration."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from ....journal.calibration import Calibration, FrozenCandidate
from ....journal.events import Rechecked
from ...calibration.evidence import Evidence
from ...calibration.judge_history import JudgeHistory
from ...calibration.ranking import Choice
from ...formatting import Notice, counted
from ...grades.agreement import PANEL, Agreement
from ...grades.approvals import Approvals
from ...grades.causes import cause_counts, failures
from ...grades.panel import PanelResult, SeatResult
from ...grades.scores import MOST_UNGRADED, Score

LOW_KAPPA = 0.60
ENOUGH_ITEMS = 20
"""Below this, kappa swings too widely for a low one to mean much."""
_ENOUGH_PAIRS = 10
"""Below this, a seat can change its mind on most of them by chance."""
_BIAS = (
    "Filters and failures tend to remove the worst transcripts, "
    "so the true failure rate is likely higher."
)
_MEANINGS = {
    "reasoning_only": '"Reasoning only" is a reply that has reasoning and no answer.',
    "tool_call": '"Tool call" is a reply that asks for a tool instead of answering.',
    "max_steps": '"Max steps" is a model that was still calling tools at its arm\'s max_steps.',
    "unfinished": '"Unfinished" is a reply that its provider did not say was complete.',
}
"""Of the causes whose names do not explain themselves."""


class MostlyErrors(Struct, frozen=True):
    """An arm under a grader, or before the panel, where errors left most answers ungraded."""

    arm: str
    grader: str
    errors: int
    eligible: int


class _Coverage(Struct, frozen=True):
    """How much of one row of the report is ungraded."""

    subject: str
    ungraded: dict[str, int]
    """By cause."""
    eligible: int

    @property
    def missing(self) -> int:
        return sum(self.ungraded.values())

    @property
    def sparse(self) -> bool:
        return self.eligible > 0 and self.missing / self.eligible > MOST_UNGRADED

    @property
    def only_pending(self) -> bool:
        return set(self.ungraded) == {"pending"}

    def describe(self) -> str:
        causes = cause_counts(self.ungraded)
        return f"{self.subject}: {self.missing:,} of {self.eligible:,} are ungraded ({causes})"


def mostly_errors(scores: Sequence[Score], panels: Sequence[PanelResult]) -> list[MostlyErrors]:
    rows: list[MostlyErrors] = []
    for score in scores:
        errors = score.ungraded.get("error", 0)
        rows.append(MostlyErrors(score.arm, score.grader, errors, score.eligible))
    for panel in panels:
        errors = panel.ungraded_by_cause.get("error", 0)
        rows.append(MostlyErrors(panel.arm, PANEL, errors, panel.planned - panel.skipped))
    return [row for row in rows if 2 * row.errors > row.eligible]


def about_coverage(scores: Sequence[Score], panels: Sequence[PanelResult]) -> Iterator[Notice]:
    rows: list[_Coverage] = []
    for score in scores:
        rows.append(_Coverage(_subject(score), score.ungraded, score.eligible))
    for panel in panels:
        eligible = panel.planned - panel.skipped
        rows.append(_Coverage(_subject(panel), panel.ungraded_by_cause, eligible))
    sparse = [row for row in rows if row.sparse]

    bias_explained = False
    unexplained = dict(_MEANINGS)
    for row in sparse:
        if row.only_pending:
            continue
        message = f"{row.describe()}."
        for cause in row.ungraded:
            if cause in unexplained:
                message += f" {unexplained.pop(cause)}"
        if not bias_explained and failures(row.ungraded):
            message += f" {_BIAS}"
            bias_explained = True
        yield Notice("ungraded", message)

    # In a partial run every row has work pending, so one warning does for them all.
    if any(row.only_pending for row in sparse):
        message = f"Over {MOST_UNGRADED:.0%} of the results are pending, so the rates may change."
        yield Notice("ungraded", message)


def about_missing_votes(scores: Sequence[Score], panels: Sequence[PanelResult]) -> Iterator[Notice]:
    for row in (*scores, *panels):
        if row.short_of_votes > MOST_UNGRADED * row.graded:
            yield Notice(
                "missing_votes",
                f"{_subject(row)}: {row.short_of_votes:,} of {row.graded:,} were decided "
                f"without every judge's vote ({cause_counts(row.missing_votes)}).",
            )


def _subject(row: Score | PanelResult) -> str:
    if isinstance(row, Score):
        return f'"{row.arm}" under "{row.grader}"'
    return f'"{row.arm}" before the panel'


def about_judges(
    judges: Sequence[JudgeHistory], agreements: Sequence[Agreement], panels: Sequence[PanelResult]
) -> Iterator[Notice]:
    for agreement in agreements:
        yield from _about_agreement(agreement)
    for history in judges:
        yield from _about_history(history)
    for panel in panels:
        for seat in panel.seats:
            yield from _about_seat(panel, seat)


def _is_low(kappa: float | None, items: float) -> bool:
    return kappa is not None and kappa < LOW_KAPPA and items >= ENOUGH_ITEMS


def _about_agreement(row: Agreement) -> Iterator[Notice]:
    if not _is_low(row.fleiss_kappa, row.items):
        return
    who = f'The judges of "{row.grader}.{row.assertion}"' if row.assertion else "The panel's seats"
    yield Notice(
        "low_agreement",
        f"{who} have low agreement: kappa is {row.fleiss_kappa:.2f} on {row.items:,} items.",
    )


def _about_history(history: JudgeHistory) -> Iterator[Notice]:
    if history.earlier_fingerprints:
        yield Notice(
            "judge_changed",
            f'The judge fingerprint of "{history.grader}" changed '
            f"from {history.earlier_fingerprints[-1]} to {history.fingerprint}. "
            "A difference from earlier reports may be the judge's, not an arm's.",
        )
    for calibration in history.calibration:
        if calibration.stale:
            subject = f'The calibration of "{history.grader}" on {calibration.judge}'
            yield Notice("calibration_stale", f"{subject} is stale: {calibration.stale}.")


def _about_seat(panel: PanelResult, seat: SeatResult) -> Iterator[Notice]:
    if seat.same_family:
        remedy = "It has no vote"
        if seat.counted:
            remedy = "panel.exclude_same_family leaves its vote out"
        yield Notice(
            "same_family",
            f'Seat "{seat.model}" is of the same model family as "{panel.arm}" or '
            f'"{panel.baseline}", and may favour its own. {remedy}.',
        )
    pairs = panel.planned - panel.skipped - seat.ungraded
    conflicts_on_most = 2 * seat.order_conflicts > pairs
    if pairs >= _ENOUGH_PAIRS and conflicts_on_most:
        yield Notice(
            "order_bias",
            f'Seat "{seat.model}" changed its mind with the order '
            f'on {seat.order_conflicts:,} of {pairs:,} pairs of "{panel.arm}".',
        )


def about_approvals(summaries: Sequence[Approvals]) -> Iterator[Notice]:
    for summary in summaries:
        step = f'approve step of "{summary.arm}"'
        if summary.interrupted:
            yield Notice(
                "approval_interrupted",
                f"The {step} was interrupted on {', '.join(summary.interrupted)}, "
                "and may have taken effect. Check, then run with --retry-approvals.",
            )
        if summary.outdated:
            cases = counted(len(summary.outdated), "case")
            yield Notice(
                "approval_outdated",
                f'{cases} changed after the {step} ran (first: "{summary.outdated[0]}"), '
                "so its earlier state is graded. A new version runs it again.",
            )


def about_rulings(lapsed: Sequence[Rechecked]) -> Iterator[Notice]:
    if lapsed:
        rulings = counted(len(lapsed), "ruling")
        first = lapsed[0]
        yield Notice(
            "recheck_lapsed",
            f"An edit to the answer, case or grader has set aside {rulings} "
            f'(first: "{first.case}", {first.arm}). Recheck again where it still holds.',
        )


def about_labels(design: Calibration) -> Iterator[Notice]:
    for candidate in design.candidates:
        for assertion, labels in _missing_assertions(design, candidate).items():
            yield Notice(
                "unknown_assertion",
                f'"{candidate.name}" has no assertion "{assertion}", so it abstains on the '
                f'{counted(len(labels), "label")} expecting it (first: "{labels[0]}").',
            )


def _missing_assertions(design: Calibration, candidate: FrozenCandidate) -> dict[str, list[str]]:
    """For each assertion that the candidate lacks, the ids of the labels that expect it."""
    # Every profile grades with the same assertions.
    graders = candidate.graders[design.profiles[0]]
    missing: defaultdict[str, list[str]] = defaultdict(list)
    for label in design.labels:
        present = {assertion.id for assertion in graders[label.rubric].assertions}
        for expected in label.assertions:
            if expected not in present:
                missing[expected].append(label.id)
    return missing


def about_calibration(rows: Sequence[Evidence], choice: Choice) -> Iterator[Notice]:
    for row in rows:
        yield from _about_evidence(row)
    if choice.test_seen_by > 1:
        yield Notice(
            "test_reused",
            f"{choice.test_seen_by} candidates have seen the test split. Picking among them by it "
            "makes its figures optimistic.",
        )


def _about_evidence(row: Evidence) -> Iterator[Notice]:
    subject = f'"{row.candidate}" on {row.profile} ({row.split})'
    coverage = _Coverage(subject, row.ungraded, row.planned)
    if coverage.sparse and not coverage.only_pending:
        yield Notice("ungraded", f"{coverage.describe()}, which lowers its agreement.")
    kappa = row.metrics["cohen_kappa"]
    if _is_low(kappa, row.metrics["labels"] or 0):
        caught = f"{row.confusion.true_negative:,} of {row.confusion.judged_fails:,}"
        yield Notice(
            "low_label_agreement",
            f"{subject}: accuracy is {row.metrics['accuracy']:.2f}, but kappa is {kappa:.2f}, "
            f"and it caught {caught} fails.",
        )
