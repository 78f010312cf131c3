"""Models, and what they share with commands and jobs."""

from decimal import Decimal
from typing import Annotated, Any

from msgspec import Meta

from ...providers.presets import ModelWire, Provider
from .section import (
    AboveZero,
    Concurrency,
    NonNegative,
    Positive,
    Section,
    Share,
)


class PriceSettings(Section, frozen=True, kw_only=True):
    """USD for a million tokens. A missing cache price is the input price."""

    input: Decimal
    output: Decimal | None = None  # Only an embedding model may go without.
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None
    cache_write_1h: Decimal | None = None
    batch: Annotated[float, Meta(gt=0, le=1)] = 0.5  # The share of each rate that a batch pays.


class FaultsSettings(Section, frozen=True, kw_only=True):
    """The share of a simulated model's attempts that go wrong in each way."""

    throttled: Share = 0.0
    error: Share = 0.0
    lost: Share = 0.0
    no_usage: Share = 0.0
    truncated: Share = 0.0
    refused: Share = 0.0
    filtered: Share = 0.0
    unreadable: Share = 0.0


class SimulateSettings(Section, frozen=True, kw_only=True):
    """How a simulated model behaves."""

    seed: int = 0
    latency: NonNegative = 0.0
    accuracy: Share = 0.9
    right: str | None = None
    wrong: str | None = None
    faults: FaultsSettings = FaultsSettings()
    prices_of: Provider | None = None
    tool_calls: list[dict[str, Any]] | str = []


class UsagePathsSettings(Section, frozen=True, kw_only=True):
    """JMESPath expressions for the counts in a command's or job's JSON."""

    input: str | None = None
    output: str | None = None
    cache_read: str | None = None
    cache_write: str | None = None
    reasoning: str | None = None
    credits: str | None = None


class EndpointSettings(Section, frozen=True, kw_only=True):
    """Keys for work that another program does and reports on."""

    command: list[str] | None = None
    priced_as: str | None = None
    max_usd: Decimal | None = None
    max_tokens: Positive | None = None
    answer: str | None = None
    usage: UsagePathsSettings | None = None
    cost: str | None = None
    version: str | None = None
    timeout: AboveZero | None = None
    attempts: Annotated[int, Meta(ge=1, le=100)] | None = None
    concurrency: Concurrency | None = None
    family: str | None = None


class ModelSettings(EndpointSettings, frozen=True, kw_only=True):
    """A provider's model, or a command that stands in for one."""

    provider: Provider | None = None
    name: str | None = None
    base_url: str | None = None
    wire: ModelWire | None = None
    api_key_env: str | None = None
    price: PriceSettings | str | None = None
    params: dict[str, Any] = {}
    headers: dict[str, str] = {}
    structured: bool | None = None
    rpm: AboveZero | None = None
    tpm: Positive | None = None
    simulate: SimulateSettings | None = None
    api_key_command: list[str] | None = None
    region: str | None = None
    project: str | None = None
    batch: bool | None = None
