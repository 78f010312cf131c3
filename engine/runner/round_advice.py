"""The warning that a limit will force many rounds of batches, and the ways to avoid them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from ...journal.limits import Limit
from ...projections.folds.budget import Amount, amount_of, describe, wanted
from ...projections.folds.state import State
from ...projections.formatting import Notice, counted
from ..endpoints.endpoint import Endpoint, Request
from .rounds import Forecast, Load, Rounds, Source

_MANY_MORE = 2
"""Rounds beyond the least. One more is shown in the plan, but is not worth a warning."""
_SMALLEST_CAP = 16
"""OpenAI's Responses format takes no less."""


class RoundAdvice:
    def __init__(self, rounds: Rounds, state: State) -> None:
        self._rounds = rounds
        self._state = state

    def rounds(self) -> int:
        """Under the tightest limit. If one will pause the run, only those before the pause."""
        forecasts = [self._forecast(limit) for limit in self._rounds.loads]
        if paused := [each.rounds for each in forecasts if not each.finishes]:
            return min(paused)
        return max([each.rounds for each in forecasts], default=self._rounds.least)

    def notices(self, share_left: float) -> Iterator[Notice]:
        least = self._rounds.least
        for limit in self._rounds.loads:
            forecast = self._forecast(limit)
            if forecast.rounds < least + _MANY_MORE:
                continue
            ending = "" if forecast.finishes else " and then pause"
            enough = describe(limit, _rounded_up(self._taken(limit) + self._peak(limit)))
            ways = f"raise {limit.name} to {enough}"
            if cap := self._cap_advice(limit, share_left):
                ways += f", or {cap}"
            yield Notice(
                "many_rounds",
                f"{limit.name} ({describe(limit, limit.value)}) has room for only some of the "
                f"holds at a time, so this run will take about {forecast.rounds:,} rounds{ending}. "
                f"A round can take a day. To finish in {counted(least, 'round')}, {ways}.",
            )

    def _forecast(self, limit: Limit) -> Forecast:
        if self._state.budget.warn_only:
            return Forecast(self._rounds.least, finishes=True)
        return self._rounds.under(limit, limit.value - self._taken(limit))

    def _taken(self, limit: Limit) -> int:
        """Without the holds of open batches, whose calls are in the forecast."""
        if limit.per_run:
            return 0
        taken = self._state.budget.used_of(limit)
        for batch in self._state.batches.open.values():
            for attempt in batch.attempts:
                entry = self._state.ledger.entries[attempt]
                if entry.outcome == "open":
                    taken -= wanted(limit, {entry.purpose.role: amount_of(entry)})
        return taken

    def _peak(self, limit: Limit, cap: int | None = None) -> int:
        """The most room in use at once, if each stage is one round and no cap is above `cap`."""
        held: Counter[tuple[int, int]] = Counter()
        kept: Counter[tuple[int, int]] = Counter()
        for source, load in self._rounds.loads[limit].items():
            hold = load.hold - _freed_by(cap, limit, source, load)
            stage = source.wave, source.stage
            held[stage] += hold if load.batched else load.cost
            kept[stage] += min(load.cost, hold) if load.batched else load.cost
        peak = 0
        spent = 0
        for stage in sorted(held):
            peak = max(peak, spent + held[stage])
            spent += kept[stage]
        return peak

    def _cap_advice(self, limit: Limit, share_left: float) -> str | None:
        """None unless some cap would do that is no shorter than the replies so far."""
        batched = [source for source, load in self._rounds.loads[limit].items() if load.batched]
        endpoints = list(dict.fromkeys(source.endpoint for source in batched))
        room = limit.value - self._taken(limit)

        def is_too_high(cap: int) -> bool:
            # A new cap makes new calls, so the cases that are done would be done again.
            return self._peak(limit, cap) / share_left > room

        highest = max([endpoint.max_tokens or 0 for endpoint in endpoints], default=0)
        cap = _rounded_down(bisect_left(range(1, highest), True, key=is_too_high))
        lowered = [endpoint for endpoint in endpoints if (endpoint.max_tokens or 0) > cap]
        longest = max([self._longest_reply(endpoint) for endpoint in lowered], default=0)
        if cap < max(_SMALLEST_CAP, longest):
            return None
        models = " and ".join(dict.fromkeys(f'"{each.frozen.model}"' for each in lowered))
        advice = f"set max_tokens of {models} to {cap} if replies fit in that"
        return f"{advice} (saved ones are then bought again)" if longest else advice

    def _longest_reply(self, twin: Endpoint) -> int:
        """In tokens, batched or not."""
        longest = 0
        for digest, tokens in self._state.observed_costs.longest_outputs.items():
            if self._state.ledger.endpoints[digest].identity == twin.frozen.identity:
                longest = max(longest, tokens)
        return longest


def _freed_by(cap: int | None, limit: Limit, source: Source, load: Load) -> int:
    """How much less these calls would hold under a lower `max_tokens`."""
    endpoint = source.endpoint
    if cap is None or not endpoint.max_tokens or cap >= endpoint.max_tokens:
        return 0
    # A request for several choices holds the cap for each.
    output = endpoint.assumed_request(0).output_cap or endpoint.max_tokens
    now = endpoint.least_hold
    then = endpoint.hold(Request("", 0, cap * output // endpoint.max_tokens))
    each = Amount(usd=(now.usd or 0) - (then.usd or 0), tokens=now.tokens - then.tokens)
    return load.batched * wanted(limit, {source.role: each})


def _rounded_up(number: int) -> int:
    return -(-number // _step(number)) * _step(number)


def _rounded_down(number: int) -> int:
    return number // _step(number) * _step(number)


def _step(number: int) -> int:
    """What leaves two significant digits."""
    return 10 ** max(len(str(number)) - 2, 0)
