"""Reasons not to take the figures at face value."""

from collections.abc import Iterator, Mapping, Sequence

from ...journal.design import Calibration
from ...journal.events import Rechecked
from ...journal.money import dollars
from ..calibration.evidence import Evidence
from ..calibration.judge_history import JudgeHistory, served_models
from ..calibration.ranking import Choice
from ..folds.budget import describe
from ..folds.runs import RunState
from ..folds.state import State
from ..formatting import Notice, counted, counts
from ..grades.agreement import Agreement
from ..grades.approvals import Approvals
from ..grades.panel import PanelResult
from ..grades.scores import MOST_UNGRADED, Score
from .spend import Totals

LOW_KAPPA = 0.60
ENOUGH_ITEMS = 20
"""Below this, kappa swings too widely for a low one to mean much."""
_BIAS = " Filters and failures tend to remove the worst transcripts, so the true failure rate is likely higher."


def about_money(state: State, totals: Totals, run_state: RunState) -> Iterator[Notice]:
    attempts = totals.attempts
    if state.revisions.simulated:
        yield Notice(
            "simulated", "Simulated: some or all replies were made up offline, and not billed."
        )
    elif totals.simulated:
        yield Notice(
            "simulated_spend", "The ledger includes the unbilled spend of earlier simulated runs."
        )
    if run_state != "complete":
        yield Notice("partial", f"These results are partial: the run is {run_state}.")
    if attempts.unknown:
        most = f", for up to {dollars(totals.unknown_usd)}" if totals.unknown_usd else ""
        yield Notice(
            "unknown_cost", f"{counted(attempts.unknown, 'attempt')} may have been billed{most}."
        )
    if attempts.unpriced:
        number = counted(attempts.unpriced, "attempt")
        yield Notice("unpriced", f"No dollar figure includes the {number} on unpriced models.")
    if over := [entry for entry in state.ledger.entries.values() if entry.overran]:
        models = ", ".join(sorted({state.ledger.endpoints[entry.endpoint].model for entry in over}))
        excess = sum((entry.cost or 0) - (entry.hold or 0) for entry in over)
        yield Notice(
            "over_hold",
            f"{counted(len(over), 'attempt')} on {models} cost more than the hold, by {dollars(excess)} in "
            "all. The true cost is booked, and later holds are raised.",
        )
    for limit in state.budget.passed:
        if limit in state.budget.limits:
            value = describe(limit, limit.value)
            yield Notice(
                "limit_passed", f"{limit.name} ({value}) was reached, and on_exceed is warn."
            )


def about_models(state: State) -> Iterator[Notice]:
    jobs = {
        (e.model, e.identity): e.name for e in state.ledger.endpoints.values() if e.paths and e.name
    }
    for key, names in served_models(state.ledger).items():
        if len(names) > 1:
            yield Notice(
                "served_model_changed",
                f'The model served for "{key[0]}" changed: {", then ".join(names)}. '
                "Results before and after may not be comparable.",
            )
        if key in jobs and (
            others := [name for name in names if not _same_model(name, jobs[key] or "")]
        ):
            yield Notice(
                "priced_as_mismatch",
                f'Work priced as "{key[0]}" ({jobs[key]}) says that it ran on {", ".join(others)}.',
            )


def _same_model(served: str, named: str) -> bool:
    """A dated snapshot is the same model; a `-mini` is not."""
    served, named = (name.rpartition("/")[2].lower() for name in (served, named))
    suffix = served.removeprefix(named).replace("-", "").replace("@", "")
    return served == named or (served.startswith(named) and suffix.isdigit() and len(suffix) >= 4)


def about_coverage(scores: Sequence[Score], panels: Sequence[PanelResult]) -> Iterator[Notice]:
    rows = [(_subject(s), s.ungraded, s.eligible) for s in scores]
    rows += [(_subject(p), p.ungraded_by_cause, p.planned - p.skipped) for p in panels]
    sparse = [row for row in rows if row[2] and sum(row[1].values()) / row[2] > MOST_UNGRADED]
    first_biased = next(
        (subject for subject, causes, _ in sparse if set(causes) - {"pending", "not_applicable"}),
        None,
    )
    for subject, causes, eligible in sparse:
        if set(causes) != {"pending"}:
            bias = _BIAS if subject == first_biased else ""
            yield Notice("ungraded", f"{subject}: {_ungraded(causes, eligible)}.{bias}")
    if any(set(causes) == {"pending"} for _, causes, _ in sparse):
        yield Notice(
            "ungraded",
            f"Over {MOST_UNGRADED:.0%} is still pending, and may not go as the rest did.",
        )


def about_missing_votes(scores: Sequence[Score], panels: Sequence[PanelResult]) -> Iterator[Notice]:
    for row in (*scores, *panels):
        if row.short_of_votes > MOST_UNGRADED * row.graded:
            yield Notice(
                "missing_votes",
                f"{_subject(row)}: {row.short_of_votes:,} of {row.graded:,} were decided without every judge's "
                f"vote ({counts(row.missing_votes)}).",
            )


def _subject(row: Score | PanelResult) -> str:
    return (
        f'"{row.arm}" under "{row.grader}"'
        if isinstance(row, Score)
        else f'"{row.arm}" before the panel'
    )


def _ungraded(causes: Mapping[str, int], planned: int) -> str:
    return f"{sum(causes.values()):,} of {planned:,} are ungraded ({counts(causes)})"


def about_judges(
    judges: Sequence[JudgeHistory], agreements: Sequence[Agreement], panels: Sequence[PanelResult]
) -> Iterator[Notice]:
    for row in agreements:
        if (
            row.fleiss_kappa is not None
            and row.fleiss_kappa < LOW_KAPPA
            and row.items >= ENOUGH_ITEMS
        ):
            who = (
                f'The judges of "{row.grader}.{row.assertion}"'
                if row.assertion
                else "The panel's seats"
            )
            yield Notice(
                "low_agreement",
                f"{who} have low agreement: kappa is {row.fleiss_kappa:.2f} on {row.items:,} items.",
            )
    for judge in judges:
        if judge.earlier_fingerprints:
            yield Notice(
                "judge_changed",
                f'The judge fingerprint of "{judge.grader}" changed from {judge.earlier_fingerprints[-1]} to '
                f"{judge.fingerprint}. A difference from earlier reports may be the judge's, not an arm's.",
            )
        for standing in judge.calibration:
            if standing.stale:
                subject = f'The calibration of "{judge.grader}" on {standing.judge}'
                yield Notice("calibration_stale", f"{subject} is stale: {standing.stale}.")
    for panel in panels:
        for seat in panel.seats:
            if seat.same_family:
                action = (
                    "panel.exclude_same_family leaves its vote out"
                    if seat.counted
                    else "It has no vote"
                )
                yield Notice(
                    "same_family",
                    f'Seat "{seat.model}" is of the same model family as "{panel.arm}" or '
                    f'"{panel.baseline}", and may favour its own. {action}.',
                )
            pairs = panel.planned - panel.skipped - seat.ungraded
            if pairs >= 10 and 2 * seat.order_conflicts > pairs:
                yield Notice(
                    "order_bias",
                    f'Seat "{seat.model}" changed its mind with the order on {seat.order_conflicts:,} of '
                    f'{pairs:,} pairs of "{panel.arm}".',
                )


def about_approvals(summaries: Sequence[Approvals]) -> Iterator[Notice]:
    for summary in summaries:
        if summary.interrupted:
            yield Notice(
                "approval_interrupted",
                f'The approve step of "{summary.arm}" was interrupted on {", ".join(summary.interrupted)}, '
                "and may have taken effect. Check, then run with --retry-approvals.",
            )
        if summary.outdated:
            yield Notice(
                "approval_outdated",
                f'{counted(len(summary.outdated), "case")} changed after the approve step of "{summary.arm}" ran '
                f'(first: "{summary.outdated[0]}"), so its earlier state is graded. A new version runs it again.',
            )


def about_rulings(lapsed: Sequence[Rechecked]) -> Iterator[Notice]:
    if lapsed:
        yield Notice(
            "recheck_lapsed",
            f"An edit to the answer, case or grader has set aside {counted(len(lapsed), 'ruling')} "
            f'(first: "{lapsed[0].case}", {lapsed[0].arm}). Recheck again where it still holds.',
        )


def about_labels(design: Calibration) -> Iterator[Notice]:
    for candidate in design.candidates:
        graders = candidate.graders[design.profiles[0]]
        lacking: dict[str, list[str]] = {}
        for label in design.labels:
            for name in label.assertions:
                if all(assertion.id != name for assertion in graders[label.rubric].assertions):
                    lacking.setdefault(name, []).append(label.id)
        for name, labels in lacking.items():
            yield Notice(
                "unknown_assertion",
                f'"{candidate.name}" has no assertion "{name}", so it abstains on the '
                f'{counted(len(labels), "label")} expecting it (first: "{labels[0]}").',
            )


def about_calibration(rows: Sequence[Evidence], choice: Choice) -> Iterator[Notice]:
    for row in rows:
        subject = f'"{row.candidate}" on {row.profile} ({row.split})'
        if sum(row.ungraded.values()) > MOST_UNGRADED * row.planned and set(row.ungraded) != {
            "pending"
        }:
            yield Notice(
                "ungraded",
                f"{subject}: {_ungraded(row.ungraded, row.planned)}, which lowers its agreement.",
            )
        kappa, confusion = row.metrics["cohen_kappa"], row.confusion
        if kappa is not None and kappa < LOW_KAPPA and (row.metrics["labels"] or 0) >= ENOUGH_ITEMS:
            yield Notice(
                "low_label_agreement",
                f"{subject}: accuracy is {row.metrics['accuracy']:.2f}, but kappa is {kappa:.2f}, and it caught "
                f"{confusion.true_negative:,} of {confusion.judged_fails:,} fails.",
            )
    if choice.test_seen_by > 1:
        yield Notice(
            "test_reused",
            f"{choice.test_seen_by} candidates have seen the test split. Picking among them by it "
            "makes its figures optimistic.",
        )
