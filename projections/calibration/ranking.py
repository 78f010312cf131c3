"""Which candidate to trust.

Candidates are ranked on the validation split alone, and each by its worst profile, so that a rubric
cannot win by suiting one judge. The first is chosen unless the evidence is too incomplete to say.
Coming first does not make it good, so the choice also says if it is no better than chance.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Literal, get_args

from msgspec import Struct

from ...journal.calibration import Calibration, FrozenCandidate, Selection, Split
from ...journal.money import Usd, to_pico, to_usd
from ..folds.state import State
from ..grades.rubrics import DIGITS
from ..grades.scores import MOST_UNGRADED
from ..stats.distributions import mean
from ..stats.intervals import Interval, Sums, difference_interval
from .chance import why_like_chance
from .ensemble import Ensemble, ensemble
from .evidence import Evidence, agreement_of, graded_labels


class Ranked(Struct, frozen=True, kw_only=True):
    candidate: str
    agreement: float | None
    """On its worst profile."""
    worst_profile: str
    cost_usd: Usd | None
    unmet: list[str]
    """The `require` bounds that it misses."""
    difference: float | None
    """In agreement, from the baseline candidate, paired by label over all profiles."""
    interval: Interval | None
    direct_cost_usd: Usd | None = None
    """With batched calls at direct rates. This is what breaks a tie."""


class Tie(Struct, frozen=True):
    others: list[str]
    """The candidates that meet `require`, and agree as often as the chosen one."""
    broken_by: Literal["cost", "known_cost", "order"]
    """It costs least, or only its cost is known, or it is listed before one that costs the same."""


class Choice(Struct, frozen=True, kw_only=True):
    chosen: str | None
    reason: str | None
    """Why none is chosen."""
    no_better_than_chance: str | None = None
    """Why the labels do not show that the chosen one beats chance, on some profile."""
    baseline: str
    ranking: list[Ranked]
    ensembles: list[Ensemble]
    test_seen_by: int
    """Candidates, counting each edit as a new one, that have been graded on the test split."""
    tie: Tie | None = None


def selections(state: State, design: Calibration, asked: Selection | None) -> list[Selection]:
    """The labels to report on, for each split that has been run.

    That is what is asked for, or else the whole split if that was run, or else its last tags.
    """
    by_split: dict[Split, Selection] = {}
    for run in state.runs.all:
        if run.selection is None:
            continue
        earlier = by_split.get(run.selection.split)
        if earlier is None or earlier.tags:
            by_split[run.selection.split] = run.selection
    if asked is not None:
        by_split[asked.split] = asked
    in_order = [by_split[split] for split in get_args(Split) if split in by_split]
    # An edit to the labels can leave an earlier run's selection empty.
    return [selection for selection in in_order if any(map(selection.includes, design.labels))]


def choose(
    state: State, design: Calibration, shown: Sequence[Selection], rows: Sequence[Evidence]
) -> Choice:
    validation = [row for row in rows if row.split == "validation"]
    ranking = _ranking(design, validation)
    reason = _why_not_choose(ranking, validation)
    ensembles: list[Ensemble] = []
    if len(design.profiles) > 1:
        for selection in shown:
            for candidate in design.candidates:
                ensembles.append(ensemble(state, design, candidate, selection, rows))
    chosen = None if reason else ranking[0].candidate
    return Choice(
        chosen=chosen,
        reason=reason,
        no_better_than_chance=_like_chance(state, design, chosen, shown) if chosen else None,
        baseline=_baseline(design),
        ranking=ranking,
        ensembles=ensembles,
        test_seen_by=len(_seen_test_split(state)),
        tie=_tie(ranking) if chosen else None,
    )


def _tie(ranking: Sequence[Ranked]) -> Tie | None:
    best, *rivals = ranking
    tied = [each for each in rivals if not each.unmet and each.agreement == best.agreement]
    if not tied:
        return None
    others = [each.candidate for each in tied]
    next_cost = tied[0].direct_cost_usd
    if next_cost == best.direct_cost_usd:
        return Tie(others, "order")
    return Tie(others, "known_cost" if next_cost is None else "cost")


def _like_chance(
    state: State, design: Calibration, chosen: str, shown: Sequence[Selection]
) -> str | None:
    candidate = next(each for each in design.candidates if each.name == chosen)
    validation = next(selection for selection in shown if selection.split == "validation")
    for profile in design.profiles:
        graded = graded_labels(state, design, candidate, profile, validation)
        if why := why_like_chance([each.trial for each in graded]):
            return f"on {profile}, {why}"
    return None


def _baseline(design: Calibration) -> str:
    return design.candidates[0].name


def _rows_of(candidate: str, rows: Sequence[Evidence]) -> list[Evidence]:
    """One for each profile."""
    return [row for row in rows if row.candidate == candidate]


def _ranking(design: Calibration, rows: Sequence[Evidence]) -> list[Ranked]:
    if not rows:
        return []
    ranking = [_ranked(design, candidate.name, rows) for candidate in design.candidates]
    return sorted(ranking, key=_best_first)


def _best_first(ranked: Ranked) -> tuple[bool, float, Decimal]:
    """Those that meet `require`, then by agreement, then by cost, with an unknown cost last."""
    cost = Decimal("Infinity") if ranked.direct_cost_usd is None else ranked.direct_cost_usd
    return bool(ranked.unmet), -(ranked.agreement or 0), cost


def _ranked(design: Calibration, candidate: str, rows: Sequence[Evidence]) -> Ranked:
    own = _rows_of(candidate, rows)
    worst = min(own, key=agreement_of)
    unmet: list[str] = []
    for row in own:
        unmet += _unmet(design, row)

    difference = None
    interval = None
    baseline = _baseline(design)
    differences = _differences_by_label(own, _rows_of(baseline, rows))
    if differences and candidate != baseline:
        sums = Sums.of(differences)
        difference = sums.mean
        interval = difference_interval(sums)

    return Ranked(
        candidate=candidate,
        agreement=worst.metrics["agreement"],
        worst_profile=worst.profile,
        cost_usd=_total([row.cost_usd for row in own]),
        unmet=unmet,
        difference=difference,
        interval=interval,
        direct_cost_usd=_total([row.direct_cost_usd for row in own]),
    )


def _total(costs: Sequence[Usd | None]) -> Usd | None:
    total = 0
    for cost in costs:
        if cost is None:
            return None
        total += to_pico(cost)
    return to_usd(total)


def _differences_by_label(own: Sequence[Evidence], baseline: Sequence[Evidence]) -> list[float]:
    ours = _agreement_by_label(own)
    theirs = _agreement_by_label(baseline)
    return [ours[label] - theirs[label] for label in ours if label in theirs]


def _agreement_by_label(rows: Sequence[Evidence]) -> dict[str, float]:
    """The mean over profiles, for each label that every profile has graded."""
    profiles = [row.samples["agreement"] for row in rows]
    by_label: dict[str, float] = {}
    for label in profiles[0]:
        values = [profile[label] for profile in profiles if label in profile]
        if len(values) == len(profiles):
            by_label[label] = mean(values) or 0.0
    return by_label


def _unmet(design: Calibration, row: Evidence) -> Iterator[str]:
    for name, bound in design.require.items():
        value = row.direct_cost_usd if name == "cost_usd" else row.metrics[name]
        if value is None:
            yield f"{name} is undefined on {row.profile}"
            continue
        if name == "cost_usd" and value != row.cost_usd:
            name = "cost_usd at direct rates"
        # Binary noise must not make a value that is right on its bound miss it.
        rounded = round(float(value), DIGITS)
        if bound.min is not None and rounded < bound.min:
            yield f"{name} is {value:.3g} on {row.profile}, below {bound.min:g}"
        elif bound.max is not None and rounded > bound.max:
            yield f"{name} is {value:.3g} on {row.profile}, above {bound.max:g}"


def _why_not_choose(ranking: Sequence[Ranked], rows: Sequence[Evidence]) -> str | None:
    if not ranking:
        return "the validation split has not been run"
    if any("pending" in row.ungraded for row in rows):
        return "the validation labels are not all graded yet"
    if _failures_could_change(ranking, rows):
        return "failed calls could change the ranking, and the same command tries them again"
    best = ranking[0]
    if best.unmet:
        return f'no candidate meets require; for "{best.candidate}", {best.unmet[0]}'
    if not best.agreement:
        return "no candidate agrees with any label on its worst profile"
    return None


def _failures_could_change(ranking: Sequence[Ranked], rows: Sequence[Evidence]) -> bool:
    """A failed call abstains, but an outage says nothing of the candidate that met it."""
    failed = {each.candidate: _share_failed(each.candidate, rows) for each in ranking}
    if max(failed.values()) > MOST_UNGRADED:
        return True
    best, *rivals = ranking
    for rival in rivals:
        # Suppose that it would have been right on each label that it lost beyond what the best did.
        at_best = (rival.agreement or 0) + failed[rival.candidate] - failed[best.candidate]
        if not rival.unmet and at_best > (best.agreement or 0):
            return True
    return False


def _share_failed(candidate: str, rows: Sequence[Evidence]) -> float:
    """On the profile where the most failed."""
    return max(row.ungraded.get("error", 0) / row.planned for row in _rows_of(candidate, rows))


def _seen_test_split(state: State) -> set[str]:
    """The content of each candidate that has been graded on the test split."""
    seen: set[str] = set()
    for run in state.runs.all:
        if run.selection is None or run.selection.split != "test":
            continue
        design = state.revisions.numbered(run.revision).design
        if not isinstance(design, Calibration):
            continue
        for candidate in design.candidates:
            if _has_voted(state, design, candidate, run.selection):
                seen.add(candidate.content)
    return seen


def _has_voted(
    state: State, design: Calibration, candidate: FrozenCandidate, selection: Selection
) -> bool:
    for profile in design.profiles:
        for graded in graded_labels(state, design, candidate, profile, selection):
            if any(not vote.cause for vote in graded.grade.votes):
                return True
    return False
