"""Which candidate to trust, and whether several profiles voting together do better than one."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ...journal.design import Calibration, FrozenCandidate, Selection
from ...journal.money import Usd, to_pico, to_usd
from ...journal.units import Vote
from ..folds.state import State
from ..grades.rubrics import rubric_result
from ..grades.scores import MOST_UNGRADED
from ..stats.distributions import mean
from ..stats.intervals import Interval, Sums, difference_interval
from ..stats.kappa import reliability
from . import label_metrics as judgments
from .evidence import Evidence, graded


class Ranked(Struct, frozen=True, kw_only=True):
    candidate: str
    agreement: float | None
    """On its worst profile."""
    worst_profile: str
    cost_usd: Usd | None
    unmet: list[str]
    """The `require` bounds that it misses."""
    difference: float | None
    """In agreement with the labels, from the baseline candidate, paired by label over all profiles."""
    interval: Interval | None


class Ensemble(Struct, frozen=True, kw_only=True):
    candidate: str
    split: str
    majority_agreement: float | None
    best_profile: str
    best_agreement: float | None
    majority_is_better: bool
    profiles_agree: float | None
    """With each other, on whether a case passes. Judges can agree and all be wrong."""
    fleiss_kappa: float | None


class Choice(Struct, frozen=True, kw_only=True):
    chosen: str | None
    reason: str | None
    """Why none is chosen."""
    baseline: str
    ranking: list[Ranked]
    ensembles: list[Ensemble]
    test_seen_by: int
    """Candidates, counting each edit as a new one, that have been graded on the test split."""


def selections(state: State, design: Calibration, asked: Selection | None) -> list[Selection]:
    """For each split that has been run: what is asked for, else the whole of it if that was run, else its last tags."""
    run = [run.selection for run in state.runs.all if run.selection]
    latest = {
        each.split: each for each in (*run, *(each for each in run if not each.tags), asked) if each
    }
    ordered = [latest[split] for split in ("train", "validation", "test") if split in latest]
    return [selection for selection in ordered if any(map(selection.includes, design.labels))]


def choose(
    state: State, design: Calibration, shown: Sequence[Selection], rows: Sequence[Evidence]
) -> Choice:
    validation = [row for row in rows if row.split == "validation"]
    ranking = [_ranked(design, c.name, validation) for c in design.candidates] if validation else []
    ranking.sort(
        key=lambda r: (bool(r.unmet), -(r.agreement or 0), r.cost_usd is None, r.cost_usd or 0)
    )
    reason = _obstacle(ranking, validation)
    return Choice(
        chosen=None if reason else ranking[0].candidate,
        reason=reason,
        baseline=design.candidates[0].name,
        ranking=ranking,
        ensembles=[
            _ensemble(state, design, candidate, selection, rows)
            for selection in shown
            for candidate in design.candidates
            if len(design.profiles) > 1
        ],
        test_seen_by=len(set(_seen_test(state))),
    )


def _obstacle(ranking: Sequence[Ranked], rows: Sequence[Evidence]) -> str | None:
    if not ranking:
        return "the validation split has not been run"
    if any("pending" in row.ungraded for row in rows):
        return "the validation labels are not all graded yet"
    best = ranking[0]
    # A failed call abstains, but an outage says nothing of the candidate that met it.
    failed = {
        each.candidate: max(
            r.ungraded.get("error", 0) / r.planned for r in rows if r.candidate == each.candidate
        )
        for each in ranking
    }
    contested = any(
        (each.agreement or 0) + failed[each.candidate] - failed[best.candidate]
        > (best.agreement or 0)
        for each in ranking[1:]
        if not each.unmet
    )
    if contested or max(failed.values()) > MOST_UNGRADED:
        return "failed calls could change the ranking, and the same command tries them again"
    if best.unmet:
        return f'no candidate meets require; for "{best.candidate}", {best.unmet[0]}'
    return None if best.agreement else "no candidate agrees with any label on its worst profile"


def _agreement(row: Evidence) -> float:
    return row.metrics["agreement"] or 0.0


def _ranked(design: Calibration, candidate: str, rows: Sequence[Evidence]) -> Ranked:
    own = [row for row in rows if row.candidate == candidate]
    worst = min(own, key=_agreement)
    ours, theirs = (_label_agreement(rows, name) for name in (candidate, design.candidates[0].name))
    sums = Sums.of([ours[label] - theirs[label] for label in ours if label in theirs])
    paired = sums.n > 0 and candidate != design.candidates[0].name
    costs = [to_pico(row.cost_usd) for row in own if row.cost_usd is not None]
    return Ranked(
        candidate=candidate,
        agreement=worst.metrics["agreement"],
        worst_profile=worst.profile,
        cost_usd=to_usd(sum(costs)) if len(costs) == len(own) else None,
        unmet=[missed for row in own for missed in _unmet(design, row)],
        difference=sums.mean if paired else None,
        interval=difference_interval(sums) if paired else None,
    )


def _label_agreement(rows: Sequence[Evidence], candidate: str) -> dict[str, float]:
    each = [row.samples["agreement"] for row in rows if row.candidate == candidate]
    shared = [label for label in each[0] if all(label in other for other in each)]
    return {label: mean([profile[label] for profile in each]) or 0.0 for label in shared}


def _unmet(design: Calibration, row: Evidence) -> Iterator[str]:
    for name, bound in design.require.items():
        value = row.cost_usd if name == "cost_usd" else row.metrics[name]
        if value is None:
            yield f"{name} is undefined on {row.profile}"
        elif bound.min is not None and round(float(value), 12) < bound.min:
            yield f"{name} is {value:.3g} on {row.profile}, below {bound.min:g}"
        elif bound.max is not None and round(float(value), 12) > bound.max:
            yield f"{name} is {value:.3g} on {row.profile}, above {bound.max:g}"


def _ensemble(
    state: State,
    design: Calibration,
    candidate: FrozenCandidate,
    selection: Selection,
    rows: Sequence[Evidence],
) -> Ensemble:
    labels = {label.id: label for label in design.labels}
    votes: dict[tuple[str, int], list[Vote]] = {}
    passes: dict[tuple[str, int], list[bool]] = {}
    for profile in design.profiles:
        for unit in graded(state, design, candidate, profile, selection):
            key = unit.label.id, unit.grade.repeat
            votes.setdefault(key, []).extend(unit.grade.votes)
            if unit.result.passed is not None:
                passes.setdefault(key, []).append(unit.result.passed)
    trials: list[judgments.Trial] = []
    for (name, _), pooled in votes.items():
        assertions = candidate.graders[design.profiles[0]][labels[name].rubric].assertions
        made = judgments.judge(
            labels[name], rubric_result(assertions, pooled), design.score_tolerance
        )
        trials.append(judgments.Trial(name, made))
    together = mean(judgments.samples(trials)["agreement"].values())
    best = max(
        (r for r in rows if (r.candidate, r.split) == (candidate.name, selection.split)),
        key=_agreement,
    )
    among = reliability(passes.values())
    return Ensemble(
        candidate=candidate.name,
        split=selection.split,
        majority_agreement=together,
        best_profile=best.profile,
        best_agreement=best.metrics["agreement"],
        majority_is_better=(together or 0) > _agreement(best),
        profiles_agree=among.observed,
        fleiss_kappa=among.fleiss_kappa,
    )


def _seen_test(state: State) -> Iterator[str]:
    for run in state.runs.all:
        design = state.revisions.all[run.revision - 1].design
        if not (
            run.selection and run.selection.split == "test" and isinstance(design, Calibration)
        ):
            continue
        for candidate in design.candidates:
            units = (
                unit
                for each in design.profiles
                for unit in graded(state, design, candidate, each, run.selection)
            )
            if any(not vote.cause for unit in units for vote in unit.grade.votes):
                yield candidate.content
