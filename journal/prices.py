"""A model's frozen price schedule, and the arithmetic on it.

A price is a list of tariffs, from the general to the particular. One tariff prices the whole of a
request: the last whose date, hours, tier and size all match. A hold is taken before the time and
the tier are known, so the worst case assumes the dearest of them.
"""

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

    @property
    def dearest_input(self) -> int:
        return max(self.input, self.cache_read, self.cache_write, self.cache_write_1h)


class Tariff(Value, frozen=True):
    """Rates, and the conditions under which they price a whole request."""

    rates: Rates
    since: int = 0
    """Unix time in milliseconds."""
    hours: tuple[int, int] | None = None
    """A daily window, in milliseconds after midnight UTC, without its end. It may wrap."""
    tier: dict[str, str] = {}
    """What the reply must name, such as {"service_tier": "priority"}."""
    above: int = 0
    """Applies to requests with more input tokens than this."""

    def covers(self, input_tokens: int) -> bool:
        return not self.above or input_tokens > self.above

    def in_force(self, at: int) -> bool:
        if at < self.since:
            return False
        if self.hours is None:
            return True
        # Measured from the window's start, so that a window past midnight is no special case.
        start, end = self.hours
        time_since_start = (at - start) % DAY_MS
        window_length = (end - start) % DAY_MS
        return time_since_start < window_length

    def matches(self, input_tokens: int, at: int, tier: Mapping[str, str]) -> bool:
        in_tier = self.tier.items() <= tier.items()
        return in_tier and self.in_force(at) and self.covers(input_tokens)


class Price(Value, frozen=True):
    tariffs: tuple[Tariff, ...]
    """The last that matches applies. The first matches everything."""
    source: str
    """Where the rates came from: "file", "simulated", or the price table's name and version."""
    matched: str | None = None
    """The table's own name for the model."""
    search_fee: int | None = None
    """Picodollars for one search of the web. None if it is not known."""
    file_search_fee: int | None = None
    one_search_fee: bool = False
    """A request that searches the web pays the fee once, however many searches it makes."""
    named: str | None = None
    """The name that the file gave as its `price`, after that of its provider's table if any."""
    guessed: bool = False
    """The table matched only a part of the model's name."""

    @property
    def table_name(self) -> str | None:
        """`matched`, without the provider in front."""
        return self.matched.partition(":")[2] if self.matched else None

    @property
    def goes_by_name(self) -> bool:
        """Whether it is right only if the model that answers is the one that was asked for."""
        return self.matched is not None and self.named is None

    def cost(self, usage: Usage, at: int, tier: Mapping[str, str]) -> int:
        """In picodollars, without any fee that is not known. `tier` is what the reply named."""
        rates = self.tariffs[0].rates
        for tariff in self.tariffs[1:]:
            if tariff.matches(usage.all_input, at, tier):
                rates = tariff.rates
        for_tokens = _per_million(
            usage.input * rates.input
            + usage.cache_read * rates.cache_read
            + (usage.cache_write - usage.cache_write_1h) * rates.cache_write
            + usage.cache_write_1h * rates.cache_write_1h
            + usage.output * rates.output
        )
        return for_tokens + self._known_fees(usage.searches, usage.file_searches)

    def fees(self, searches: int, file_searches: int = 0) -> int | None:
        """In picodollars. None if there is a search whose fee is not known."""
        if searches and self.search_fee is None:
            return None
        if file_searches and self.file_search_fee is None:
            return None
        return self._known_fees(searches, file_searches)

    def _known_fees(self, searches: int, file_searches: int) -> int:
        if self.one_search_fee:
            searches = min(searches, 1)
        return searches * (self.search_fee or 0) + file_searches * (self.file_search_fee or 0)

    def worst_case(self, input_tokens: int, output_tokens: int) -> int:
        """The cost at the dearest rates that a request of this size could meet, at any time."""
        most = 0
        for tariff in self.tariffs:
            if tariff.covers(input_tokens):
                rates = tariff.rates
                most = max(most, input_tokens * rates.dearest_input + output_tokens * rates.output)
        return _per_million(most)


def _per_million(amount: int) -> int:
    """To the nearest picodollar, with halves going up."""
    return (amount + MILLION // 2) // MILLION
