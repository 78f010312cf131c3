"""A model's holds, from the bounds of its requests, its price and its `max_usd`."""

from msgspec.structs import replace

from ....journal.events import HoldBasis
from ....journal.prices import Price
from ...providers.bounds import Bounds, Doubt
from ..endpoint import Hold

FRAMING_TOKENS = 128
"""For the chat template that a server wraps around the messages."""

_NO_DEARER_THAN_STANDARD = {
    *("auto", "default", "standard", "standard_only", "on_demand", "unspecified"),
    *("flex", "batch"),
}


class ModelHolds:
    def __init__(
        self, bounds: Bounds, price: Price | None, usual_tiers: tuple[str, ...], max_usd: int | None
    ) -> None:
        assert bounds.output is not None, "a model that has no cap is refused when it is read"
        self.output = bounds.output
        self._added_input = FRAMING_TOKENS + bounds.hidden_input
        self._max_usd = max_usd
        self._price = None if price is None else _without_other_tiers(price, bounds, usual_tiers)
        self.token_doubts = tuple(doubt.what for doubt in bounds.doubts)
        """What may use more tokens than a hold."""

        doubts = list(bounds.doubts)
        least = self._cost_of_text(0, self.output)
        if not least:
            doubts = [doubt for doubt in doubts if doubt.has_fee]
        if self._price is not None:
            doubts += _tiers_without_rates(self._price, bounds, usual_tiers)
        self._floor = max(self._floor_for(doubts), bounds.refusal_fee)
        self._fee = 0
        if price is not None and max_usd is None and any(doubt.searches for doubt in doubts):
            self._fee = price.fees(searches=1) or 0

        # A figure below what the text alone can cost says nothing of the rest.
        is_covered = max_usd is not None and max_usd >= (least or 0)
        self.usd_doubts = () if is_covered else tuple(doubt.what for doubt in doubts)
        """What may cost more than a hold."""
        self.basis: HoldBasis = "bound"
        if doubts:
            self.basis = "max_usd" if is_covered else "unbounded"

    def hold(self, input_bytes: int, output: int) -> Hold:
        tokens = input_bytes + self._added_input + output
        usd = self._cost_of_text(input_bytes, output)
        if usd is None:
            return Hold(self._max_usd, tokens)
        return Hold(max(usd + self._fee, self._floor), tokens)

    def _cost_of_text(self, input_bytes: int, output: int) -> int | None:
        if self._price is None:
            return None
        # No tokenizer makes more than one token of a byte.
        return self._price.worst_case(input_bytes + self._added_input, output)

    def _floor_for(self, doubts: list[Doubt]) -> int:
        """`max_usd` is for requests that bytes cannot bound. The others keep their closer hold."""
        if doubts and self._max_usd is not None:
            return self._max_usd
        return 0


def _without_other_tiers(price: Price, bounds: Bounds, usual_tiers: tuple[str, ...]) -> Price:
    """A hold need not cover the rates of a tier that no reply to this model can name."""
    service_tiers = {None, *bounds.service_tiers}
    if not bounds.service_tiers.isdisjoint({"auto", *usual_tiers}):
        service_tiers.update(usual_tiers)
    speeds = {None, *bounds.speeds}
    possible = tuple(
        tariff
        for tariff in price.tariffs
        if tariff.tier.get("service_tier") in service_tiers and tariff.tier.get("speed") in speeds
    )
    return replace(price, tariffs=possible)


def _tiers_without_rates(price: Price, bounds: Bounds, usual_tiers: tuple[str, ...]) -> list[Doubt]:
    """Rates from the file are the user's word for the tier that they ask for."""
    if price.matched is None:
        return []
    doubts: list[Doubt] = []
    for key, asked in (("service_tier", bounds.service_tiers), ("speed", bounds.speeds)):
        priced = {tariff.tier.get(key) for tariff in price.tariffs}
        if not priced.isdisjoint(usual_tiers):
            priced.update(usual_tiers)  # They are names for one tier.
        for tier in sorted(asked - _NO_DEARER_THAN_STANDARD - priced):
            what = f"{key}: {tier}, whose rates the price table lacks (price can give them)"
            doubts.append(Doubt(what))
    return doubts
