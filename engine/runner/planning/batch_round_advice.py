"""The warning that a limit will force many batch rounds, and the ways to avoid them."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ....journal.limits import Limit
from ....projections.folds.budget import Amount, amount_of, describe, wanted
from ....projections.folds.state import State
from ....projections.formatting import Notice, counted
from ...endpoints.endpoint import BYTES_PER_TOKEN, Endpoint
from .batch_rounds import BatchRounds, Forecast, Source

_MANY_MORE = 2
"""Rounds beyond the least. One more is shown in the plan, but is not worth a warning."""
_SMALLEST_CAP = 16
"""OpenAI's Responses format takes no less."""


class _Cap:
    """One `max_tokens` for each of some models that now has more."""

    def __init__(self, tokens: int, models: Sequence[Endpoint]) -> None:
        self.tokens = tokens
        self.lowered = [model for model in models if (model.max_tokens or 0) > tokens]

    def frees(self, source: Source) -> Amount:
        """How much less one call would hold, with a shorter reply and shorter answers to quote."""
        endpoint = source.endpoint
        shortened = {model.longest_reply for model in self.lowered}
        quoted = [size for size in source.stand_ins if size in shortened]
        before = endpoint.assumed_request(sum(quoted))
        after = endpoint.assumed_request(len(quoted) * self.tokens * BYTES_PER_TOKEN)
        if endpoint in self.lowered and endpoint.max_tokens and after.output_cap:
            # A request for several choices holds the cap for each.
            after = replace(after, output_cap=after.output_cap * self.tokens // endpoint.max_tokens)
        now, then = endpoint.hold(before), endpoint.hold(after)
        return Amount(usd=(now.usd or 0) - (then.usd or 0), tokens=now.tokens - then.tokens)


class BatchRoundAdvice:
    def __init__(self, rounds: BatchRounds, state: State) -> None:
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
                "holds at a time. If calls cost what is estimated, this run will take about "
                f"{forecast.rounds:,} batch rounds{ending}. Each can take a day. "
                f"To finish in {counted(least, 'batch round')}, {ways}.",
            )

    def _forecast(self, limit: Limit) -> Forecast:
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

    def _peak(self, limit: Limit, cap: _Cap | None = None) -> int:
        """The room that lets in all the tasks of each wave at once."""
        reserved: Counter[int] = Counter()
        kept: Counter[int] = Counter()
        for source, load in self._rounds.loads[limit].items():
            # Only the first wave starts before any tool loop has finished.
            is_first = source.wave == min(reserved, default=source.wave)
            room = load.reserved + (load.untried if is_first else 0)
            if cap and source.keeps_its_room:
                holds = room / (load.reserved or 1) * load.calls
                room -= round(holds * wanted(limit, {source.role: cap.frees(source)}))
            reserved[source.wave] += room
            kept[source.wave] += min(load.cost, room)
        peak = 0
        spent = 0
        for wave in sorted(reserved):
            peak = max(peak, spent + reserved[wave])
            spent += kept[wave]
        return peak

    def _cap_advice(self, limit: Limit, share_left: float) -> str | None:
        """None unless some cap would do that is no shorter than the replies so far."""
        holding = [each.endpoint for each in self._rounds.loads[limit] if each.keeps_its_room]
        models = [each for each in dict.fromkeys(holding) if not each.self_reporting]
        room = limit.value - self._taken(limit)

        def is_too_high(tokens: int) -> bool:
            # A new cap makes new calls, so the cases that are done would be done again.
            return self._peak(limit, _Cap(tokens, models)) / share_left > room

        highest = max([model.max_tokens or 0 for model in models], default=0)
        cap = _Cap(_rounded_down(bisect_left(range(1, highest), True, key=is_too_high)), models)
        longest = max([self._longest_reply(model) for model in cap.lowered], default=0)
        if cap.tokens < max(_SMALLEST_CAP, longest):
            return None
        names = " and ".join(dict.fromkeys(f'"{model.frozen.model}"' for model in cap.lowered))
        advice = f"set max_tokens of {names} to {cap.tokens} if replies fit in that"
        return f"{advice} (saved ones are then bought again)" if longest else advice

    def _longest_reply(self, model: Endpoint) -> int:
        """In tokens, batched or not."""
        longest = 0
        for digest, tokens in self._state.observed_costs.longest_outputs.items():
            if self._state.ledger.endpoints[digest].identity == model.frozen.identity:
                longest = max(longest, tokens)
        return longest


def _rounded_up(number: int) -> int:
    return -(-number // _step(number)) * _step(number)


def _rounded_down(number: int) -> int:
    return number // _step(number) * _step(number)


def _step(number: int) -> int:
    """What leaves two significant digits."""
    return 10 ** max(len(str(number)) - 2, 0)
