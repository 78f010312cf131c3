"""Agreement beyond chance, for categories. An item is the list of its raters' categories."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction

from msgspec import Struct

Item = Sequence[Hashable]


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


def reliability(all_items: Iterable[Item]) -> Reliability:
    # Items that are alike are handled together, since a large run has only a few kinds.
    kinds = Counter(map(tuple, all_items))
    del kinds[()]
    sizes: Counter[int] = Counter()
    for item, times in kinds.items():
        sizes[len(item)] += times if len(item) > 1 else 0
    raters = max(sizes, key=lambda size: (sizes[size], size), default=0)
    group = {item: times for item, times in kinds.items() if len(item) == raters > 1}
    items = sum(group.values())
    observed, chance = _agreement(group, with_replacement=True)
    kappa = _beyond_chance(observed, chance) if items > 1 else None
    reason = "fewer than two items" if items < 2 else "only one category"
    pairable = {item: times for item, times in kinds.items() if len(item) > 1}
    alpha = (
        _beyond_chance(*_agreement(pairable, with_replacement=False)) if sizes.total() > 1 else None
    )
    return Reliability(
        fleiss_kappa=kappa,
        krippendorff_alpha=alpha,
        observed=float(observed) if items else None,
        items=items,
        excluded=kinds.total() - items,
        reason=reason if kappa is None else None,
    )


def cohen_kappa(pairs: Sequence[tuple[Hashable, Hashable]]) -> float | None:
    if not pairs:
        return None
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    chance = Fraction(
        sum(first[category] * second[category] for category in first), len(pairs) ** 2
    )
    return _beyond_chance(Fraction(sum(a == b for a, b in pairs), len(pairs)), chance)


def _agreement(
    kinds: dict[tuple[Hashable, ...], int], with_replacement: bool
) -> tuple[Fraction, Fraction]:
    """How often a vote matches another on its item, and how often two votes match by chance.

    Fleiss draws the two chance votes with replacement, and Krippendorff without.
    """
    matching = Fraction()
    totals: Counter[Hashable] = Counter()
    for item, times in kinds.items():
        for category, votes in Counter(item).items():
            matching += Fraction(times * votes * (votes - 1), len(item) - 1)
            totals[category] += times * votes
    n, drawn = totals.total(), 0 if with_replacement else 1
    if not n:
        return Fraction(), Fraction(1)
    return matching / n, Fraction(
        sum(votes * (votes - drawn) for votes in totals.values()), n * (n - drawn)
    )


def _beyond_chance(observed: Fraction, chance: Fraction) -> float | None:
    return None if chance == 1 else float((observed - chance) / (1 - chance))
