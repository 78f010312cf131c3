"""What calls cost. The rates are typed in, so that they check the product's price table."""

from dataclasses import dataclass
from decimal import Decimal

# Dollars a million tokens: input, cache reads, cache writes, output.
RATES = {
    "gpt-4o-mini": ("0.15", "0.075", "0.15", "0.60"),
    "text-embedding-3-small": ("0.02", "0.02", "0.02", "0"),
    "claude-haiku-4-5": ("1", "0.10", "1.25", "5"),
    "gemini-2.5-flash-lite": ("0.10", "0.01", "0.10", "0.40"),
}
OTHER_RATES = ("1", "1", "1", "5")
# A batch pays half of each, but for these.
BATCH_RATES = {"gpt-4o-mini": ("0.075", "0.075", "0.075", "0.30")}

# A reply names the snapshot that served it, not the alias that was asked for.
SNAPSHOTS = {
    "gpt-4o-mini": "gpt-4o-mini-2024-07-18",
    "claude-haiku-4-5": "claude-haiku-4-5-20251001",
}
ALIASES = {snapshot: alias for alias, snapshot in SNAPSHOTS.items()}


@dataclass(frozen=True)
class Tokens:
    """`input` includes `cached` and `cache_write`, and `output` includes `reasoning`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_write: int = 0
    reasoning: int = 0

    @property
    def fresh(self):
        return self.input - self.cached - self.cache_write

    @property
    def total(self):
        return self.input + self.output

    def __add__(self, other):
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cached + other.cached,
            self.cache_write + other.cache_write,
            self.reasoning + other.reasoning,
        )


def cost(model, tokens, batched=False):
    model = ALIASES.get(model, model)
    rates = RATES.get(model, OTHER_RATES)
    if batched:
        rates = BATCH_RATES.get(model) or [Decimal(rate) / 2 for rate in rates]
    counts = (tokens.fresh, tokens.cached, tokens.cache_write, tokens.output)
    return sum(Decimal(rate) * count for rate, count in zip(rates, counts, strict=True)) / 10**6
