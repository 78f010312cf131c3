"""Keys that come from commands: fetched when an attempt is about to start, and again if refused.

A command runs before the attempt is journaled, so one that fails leaves nothing in the ledger. An
attempt whose key is refused is void, and its call is tried again whatever its `attempts`. That
ends when a model refuses a second key in a row, and no model has accepted that key.

Models with the same command share its keys. A key that one of them accepted was good, and may have
expired before another's turn came. So that other is given a few more keys.
"""

import asyncio
from collections import Counter

from msgspec import Struct

from ...journal.events import AttemptCompleted
from ..endpoints.endpoint import Endpoint, KeySource
from ..endpoints.secrets.secrets import Secrets
from ..errors import InputError
from ..providers.failures import refuses_key
from .admission import Admission

_MOST_REFUSED_IN_A_ROW = 5
"""Of keys that other models accept."""


class Key(Struct):
    text: str
    is_spent: bool = False
    open_attempts: int = 0
    accepted_by: set[str] = set()
    refusals: dict[str, str] = {}
    """By model, what it said."""

    def give_back(self) -> None:
        self.open_attempts -= 1

    def note(self, model: str, completion: AttemptCompleted) -> None:
        if completion.failure and was_refused(completion):
            self.is_spent = True
            self.refusals[model] = completion.failure.message
        elif completion.exchange.status is not None:
            self.accepted_by.add(model)


def was_refused(completion: AttemptCompleted) -> bool:
    is_free = completion.outcome == "void"
    return is_free and completion.failure is not None and refuses_key(completion.exchange)


class KeySupply:
    """The keys of one command."""

    def __init__(self, command: KeySource, admission: Admission, secrets: Secrets) -> None:
        self._command = command
        self._admission = admission
        self._secrets = secrets
        self._latest: Key | None = None
        self._refused_in_a_row: Counter[str] = Counter()
        """By model, the earlier keys that it has refused since it last accepted a call."""
        self.renewal: asyncio.Task[None] | None = None

    @property
    def good_key(self) -> Key | None:
        if self._latest is None or self._latest.is_spent:
            return None
        return self._latest

    async def wait_for_key(self, timeout: float) -> Key:
        """Raises Paused if there will be none, or if the run stops meanwhile."""
        while self.good_key is None:
            self._admission.raise_if_stopped()
            if self.renewal is None:
                # In a task of its own, since any one of the calls that wait may be cancelled.
                self.renewal = asyncio.create_task(self._renew(timeout))
            await self._admission.next_change()
        return self.good_key

    async def _renew(self, timeout: float) -> None:
        try:
            if self._latest:
                await self._require_hope(self._latest)
            self._latest = Key(await self._command.run(self._secrets, timeout))
        except (InputError, OSError) as error:
            self._admission.stop("account", self._secrets.scrub(str(error)))
        finally:
            self.renewal = None
            self._admission.announce_change()

    async def _require_hope(self, key: Key) -> None:
        # A refusal comes back sooner than a reply that the same key had bought before it.
        while key.open_attempts and self._hopeless_models(key):
            await self._admission.next_change()
        if models := self._hopeless_models(key):
            raise self._command.refused_again(key.refusals[min(models)])
        for model in key.accepted_by:
            self._refused_in_a_row[model] = 0
        self._refused_in_a_row.update(key.refusals.keys())

    def _hopeless_models(self, key: Key) -> list[str]:
        most = _MOST_REFUSED_IN_A_ROW if key.accepted_by else 2
        refusing = key.refusals.keys() - key.accepted_by
        return [model for model in refusing if self._refused_in_a_row[model] + 1 >= most]


class ExpiringKeys:
    def __init__(self, admission: Admission, secrets: Secrets) -> None:
        self._admission = admission
        self._secrets = secrets
        self._supplies: dict[tuple[str, ...], KeySupply] = {}

    def supply_of(self, command: KeySource) -> KeySupply:
        if command.arguments not in self._supplies:
            self._supplies[command.arguments] = KeySupply(command, self._admission, self._secrets)
        return self._supplies[command.arguments]

    def lacking_for(self, endpoint: Endpoint) -> KeySupply | None:
        """The supply to wait for, unless the endpoint has a good key or needs none."""
        if endpoint.key_command is None:
            return None
        supply = self.supply_of(endpoint.key_command)
        return None if supply.good_key else supply

    def lend(self, endpoint: Endpoint) -> Key | None:
        """To one attempt, which has just found that it need not wait. It must be given back."""
        if endpoint.key_command is None:
            return None
        key = self.supply_of(endpoint.key_command).good_key
        assert key is not None
        key.open_attempts += 1
        return key

    @property
    def renewals(self) -> list[asyncio.Task[None]]:
        """Those that are under way."""
        return [supply.renewal for supply in self._supplies.values() if supply.renewal]
