"""A model's frozen price schedule, and the arithmetic on it."""

from collections.abc import Mapping

from .usage import Usage
from .value import Value

DAY_MS = 86_400_000
MILLION = 1_000_000


class Rates(Value, frozen=True):
    """Picodollars for a million tokens."""

    input: int
    output: int
    cache_read: int
    cache_write: int
    cache_write_1h: int


class Tariff(Value, frozen=True):
    """Rates, and the conditions under which they price a whole request."""

    rates: Rates
    since: int = 0
    """Unix time in milliseconds."""
    hours: tuple[int, int] | None = None
    """A daily window, in milliseconds after midnight UTC. It may wrap past midnight."""
    tier: dict[str, str] = {}
    """What the reply must name, such as {"service_tier": "priority"}."""
    above: int = 0
    """Applies to requests with more input tokens than this."""

    def covers(self, input_tokens: int) -> bool:
        return not self.above or input_tokens > self.above

    def in_force(self, at: int) -> bool:
        if self.hours is None:
            return at >= self.since
        start, end = self.hours
        return at >= self.since and (at - start) % DAY_MS < (end - start) % DAY_MS


class Price(Value, frozen=True):
    tariffs: tuple[Tariff, ...]
    """The last that matches applies. The first matches everything."""
    source: str
    """Where the rates came from: "file", "simulated", or the price table's name and version."""
    matched: str | None = None
    """The table's own name for the model."""

    def cost(self, usage: Usage, at: int, tier: Mapping[str, str]) -> int:
        rates = self.tariffs[0].rates
        for tariff in self.tariffs[1:]:
            if (
                tariff.in_force(at)
                and tariff.covers(usage.all_input)
                and tariff.tier.items() <= tier.items()
            ):
                rates = tariff.rates
        return _per_million(
            usage.input * rates.input
            + usage.cache_read * rates.cache_read
            + (usage.cache_write - usage.cache_write_1h) * rates.cache_write
            + usage.cache_write_1h * rates.cache_write_1h
            + usage.output * rates.output
        )

    def worst_case(self, input_tokens: int, output_tokens: int) -> int:
        """The cost at the dearest rates that a request of this size could meet, at any time."""
        return _per_million(
            max(
                input_tokens * max(r.input, r.cache_read, r.cache_write, r.cache_write_1h)
                + output_tokens * r.output
                for r in (tariff.rates for tariff in self.tariffs if tariff.covers(input_tokens))
            )
        )


def _per_million(amount: int) -> int:
    return (amount + MILLION // 2) // MILLION
