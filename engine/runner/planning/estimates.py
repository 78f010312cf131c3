"""What planned calls are likely to cost, and the worst that they could."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ....journal.usage import Usage
from ....projections.folds.budget import Amount
from ....projections.folds.observed_costs import CostSample, ObservedCosts, kind_of_call
from ....projections.formatting import counted
from ...endpoints.endpoint import BYTES_PER_TOKEN, Endpoint
from ...paying.planned_call import PlannedCall

ASSUMED_OUTPUT_TOKENS = 300
_DECIDERS = {False: "Python decides the calls", True: "the model decides the steps"}


class Estimate(Struct, frozen=True, gc=False):
    likely: Amount
    worst: Amount
    likely_hold: Amount | None = None
    """Of a batched call that quotes an answer, which is usually shorter than it may be."""


class Tally:
    """The planned calls of one role to one endpoint. Dollars are in picodollars."""

    def __init__(
        self, endpoint: Endpoint, observed: ObservedCosts, now: int, other: Endpoint | None = None
    ) -> None:
        """`other` is the same model at its other rates: batched if this is direct, or direct."""
        self.endpoint = endpoint
        self._other = other
        self._observed = observed
        self._now = now
        self.calls = 0
        self.likely_usd = 0
        self.worst_usd = 0
        self.worst_usd_with_retries = 0
        self.assumed = False
        """Some of the calls are of a kind that has never been made."""
        self.guessed = False
        """Users' Python decides some of the calls, or a model with tools does."""
        self._deciders: dict[str, None] = {}
        self._image_tokens = 0
        self._sample_sizes: dict[str, int] = {}
        self._means: dict[str, Amount | None] = {}
        self._assumed_costs: dict[int, Amount] = {}
        """By input tokens."""

    def add(self, call: PlannedCall) -> Estimate:
        worst = call.worst_case(self._observed)
        likely = self._mean_so_far(call)
        if likely is None:
            likely = self._assumed_cost(call, worst)
            self.assumed = True
        most = max(worst.usd, likely.usd)
        asks = 2 if call.may_ask_again else 1
        self.calls += 1
        self.likely_usd += likely.usd
        self.worst_usd += most
        self.worst_usd_with_retries += most * self.endpoint.attempts * asks
        self.guessed |= call.guessed
        if call.guessed:
            self._deciders[_DECIDERS[call.is_a_step]] = None
        if not (self.endpoint.frozen.batched and call.stand_ins):
            return Estimate(likely, worst)
        return Estimate(likely, worst, self._likely_hold(call))

    def bases(self) -> Iterator[str]:
        """What the estimate rests on."""
        if self._sample_sizes:
            yield f"measured: mean of {counted(sum(self._sample_sizes.values()), 'call')}"
        if self.assumed:
            output = self._assumed_output()
            yield "assumed: max_usd" if output is None else f"assumed: {output} tokens out"
            if self._image_tokens:
                yield f"{self._image_tokens:,} in for images"
            if self.endpoint.usd_doubts:
                yield "may cost far more"
        if self.guessed:
            yield from self._deciders

    def _mean_so_far(self, call: PlannedCall) -> Amount | None:
        kind = kind_of_call(call.purpose, self.endpoint.digest)
        if kind not in self._means:
            self._means[kind] = self._mean_of(kind, call)
        return self._means[kind]

    def _mean_of(self, kind: str, call: PlannedCall) -> Amount | None:
        """From whichever of the two endpoints has made more such calls."""
        sample = self._observed.samples.get(kind, CostSample())
        cost = sample.cost
        if self._other is not None:
            theirs = self._observed.samples.get(kind_of_call(call.purpose, self._other.digest))
            if theirs and theirs.calls > sample.calls:
                sample = theirs
                cost = self._at_our_rates(theirs, self._other)
        if not sample.calls:
            return None
        self._sample_sizes[kind] = sample.calls
        return Amount(cost // sample.calls, calls=1, tokens=sample.tokens // sample.calls)

    def _at_our_rates(self, sample: CostSample, other: Endpoint) -> int:
        """Not every kind of token gets the same discount."""
        ours, theirs = self.endpoint.frozen.price, other.frozen.price
        if ours is None or theirs is None:
            return sample.cost
        usual = Usage(
            input=(sample.tokens - sample.output - sample.cache_read) // sample.calls,
            cache_read=sample.cache_read // sample.calls,
            output=sample.output // sample.calls,
        )
        at_their_rates = theirs.cost(usual, self._now, {})
        if not at_their_rates:
            return sample.cost
        return sample.cost * ours.cost(usual, self._now, {}) // at_their_rates

    def _likely_hold(self, call: PlannedCall) -> Amount:
        usual = replace(call.request, input_bytes=_usual_bytes(call))
        return replace(call, request=usual).worst_case(self._observed)

    def _assumed_output(self) -> int | None:
        """In tokens. None where only the `max_usd` of a call is known."""
        endpoint = self.endpoint
        if endpoint.self_reporting or endpoint.max_tokens is None:
            return None
        if endpoint.max_usd is not None and endpoint.least_hold.usd == endpoint.max_usd:
            return None
        return min(endpoint.max_tokens, ASSUMED_OUTPUT_TOKENS)

    def _assumed_cost(self, call: PlannedCall, worst: Amount) -> Amount:
        output = self._assumed_output()
        if output is None:
            return worst
        tokens = _usual_bytes(call) // BYTES_PER_TOKEN
        if attached := call.request.attached:
            tokens += attached.usual_tokens
            self._image_tokens = max(self._image_tokens, attached.usual_tokens)
        if tokens not in self._assumed_costs:
            usage = Usage(input=tokens, output=output)
            price = self.endpoint.frozen.price
            usd = price.cost(usage, self._now, {}) if price else 0
            self._assumed_costs[tokens] = Amount(usd, calls=1, tokens=usage.total)
        return self._assumed_costs[tokens]


def _usual_bytes(call: PlannedCall) -> int:
    """A stand-in is as long as an answer may be, which is longer than a usual one."""
    input_bytes = call.request.input_bytes
    for stand_in in call.stand_ins:
        input_bytes -= max(stand_in - ASSUMED_OUTPUT_TOKENS * BYTES_PER_TOKEN, 0)
    return max(input_bytes, 0)
