"""Agreement beyond chance, among raters who sort items into categories.

Raters who nearly always say "pass" agree nearly always, whatever they look at. So each measure here
sets the agreement that was observed against what chance alone would give:

    (observed - chance) / (1 - chance)

That is 1 for perfect agreement, 0 for chance, and undefined when only one category was ever used.
The measures differ in what they take as chance:

- Fleiss' kappa draws two votes from all the votes, with replacement. Every item must have the same
  number of votes, so it is computed on the largest group of items that do.
- Krippendorff's alpha draws them without replacement, and takes any item with two votes or more.
- Cohen's kappa is for two particular raters, and draws one vote from each one's own votes.

The arithmetic is in fractions, so that the order of the items cannot change the last digit.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction

from msgspec import Struct

Item = Sequence[Hashable]
"""The category that each of its raters gave it."""

_Patterns = Counter[tuple[Hashable, ...]]
"""How many items got each sequence of votes. Even a large run has only a few sequences."""


class Reliability(Struct, frozen=True, kw_only=True):
    fleiss_kappa: float | None
    krippendorff_alpha: float | None
    observed: float | None
    """The share of pairs of judges that agree, before any allowance for chance."""
    items: int
    """Those behind kappa."""
    excluded: int
    """Those left out of kappa for having another number of judges."""
    reason: str | None
    """Why kappa is undefined."""


def reliability(items: Iterable[Item]) -> Reliability:
    rated = Counter(map(tuple, items))
    # An item that nobody rated is not counted even as excluded.
    del rated[()]
    pairable = Counter({votes: times for votes, times in rated.items() if len(votes) > 1})
    group = _largest_group(pairable)

    kappa = None
    reason = "fewer than two items"
    if group.total() > 1:
        kappa = _beyond_chance(_observed(group), _chance(group, with_replacement=True))
        reason = "only one category" if kappa is None else None

    alpha = None
    if pairable.total() > 1:
        alpha = _beyond_chance(_observed(pairable), _chance(pairable, with_replacement=False))

    return Reliability(
        fleiss_kappa=kappa,
        krippendorff_alpha=alpha,
        observed=float(_observed(group)) if group else None,
        items=group.total(),
        excluded=rated.total() - group.total(),
        reason=reason,
    )


def cohen_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    """Each pair is the first rater's category for an item, and the second's."""
    if not pairs:
        return None
    by_first: Counter[Hashable] = Counter()
    by_second: Counter[Hashable] = Counter()
    agreed = 0
    for (first, second), times in Counter(pairs).items():
        by_first[first] += times
        by_second[second] += times
        if first == second:
            agreed += times
    matches = sum(by_first[category] * by_second[category] for category in by_first)
    return _beyond_chance(Fraction(agreed, len(pairs)), Fraction(matches, len(pairs) ** 2))


def _largest_group(patterns: _Patterns) -> _Patterns:
    """The items with the commonest number of votes. A tie goes to those with more votes."""
    by_raters: dict[int, _Patterns] = {}
    for votes, times in patterns.items():
        by_raters.setdefault(len(votes), Counter())[votes] = times
    if not by_raters:
        return Counter()
    commonest = max(by_raters, key=lambda raters: (by_raters[raters].total(), raters))
    return by_raters[commonest]


def _observed(patterns: _Patterns) -> Fraction:
    """How often a vote matches another that is drawn from the same item."""
    matches = Fraction()
    all_votes = 0
    for votes, times in patterns.items():
        all_votes += times * len(votes)
        for alike in Counter(votes).values():
            matches += Fraction(times * alike * (alike - 1), len(votes) - 1)
    return matches / all_votes


def _chance(patterns: _Patterns, with_replacement: bool) -> Fraction:
    """How often two votes match when they are drawn from all the items' votes."""
    by_category: Counter[Hashable] = Counter()
    for votes, times in patterns.items():
        for category in votes:
            by_category[category] += times
    all_votes = by_category.total()
    taken = 0 if with_replacement else 1
    matches = sum(alike * (alike - taken) for alike in by_category.values())
    return Fraction(matches, all_votes * (all_votes - taken))


def _beyond_chance(observed: Fraction, chance: Fraction) -> float | None:
    if chance == 1:
        return None
    return float((observed - chance) / (1 - chance))
