"""Which of a run's calls go in batches."""

from collections.abc import Sequence

from ...journal.limits import Limit
from ..endpoints.endpoint import Endpoint, Request
from .catalog import Catalog


class Batching:
    def __init__(self, catalog: Catalog, limits: Sequence[Limit], by_default: bool) -> None:
        """`by_default` is `--batch`. A model's own `batch` overrides it, either way."""
        self._catalog = catalog
        self._limits = limits
        self.by_default = by_default
        self._twins: dict[Endpoint, Endpoint | None] = {}

    @property
    def is_in_use(self) -> bool:
        return any(self.twin_of(endpoint) for endpoint in self._catalog.endpoints)

    def with_flag(self) -> "Batching":
        """What `--batch` would do."""
        return self if self.by_default else Batching(self._catalog, self._limits, True)

    def is_asked_for(self, endpoint: Endpoint) -> bool:
        return self.by_default if endpoint.batch_setting is None else endpoint.batch_setting

    def why_not(self, endpoint: Endpoint) -> str | None:
        """None if it can be batched under these limits, whether or not that is asked for."""
        if reason := self._catalog.why_not_batched(endpoint):
            return reason
        # Such calls keep a limit only by going a few at a time; see `Trials`.
        for limit in self._limits:
            if limit.measure == "usd" and endpoint.spare_max_usd:
                return f"its max_usd is above its holds, so a batch might pass {limit.name}"
            if limit.measure == "tokens" and endpoint.token_doubts:
                return f"its tokens have no known bound, so a batch might pass {limit.name}"
        return None

    def twin_of(self, endpoint: Endpoint) -> Endpoint | None:
        """The endpoint at batch rates, if this run batches its calls."""
        if endpoint not in self._twins:
            is_batched = self.is_asked_for(endpoint) and self.why_not(endpoint) is None
            self._twins[endpoint] = self._catalog.batch_twin(endpoint) if is_batched else None
        return self._twins[endpoint]

    def endpoint_for(self, endpoint: Endpoint, request: Request) -> Endpoint:
        """The one that pays for this request."""
        twin = self.twin_of(endpoint)
        return twin if twin and endpoint.may_batch(request) else endpoint
