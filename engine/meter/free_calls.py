"""A program's request that costs nothing, such as a count of tokens. It is not journaled."""

from ...journal.events import Exchange
from ..endpoints.transport.network import Network
from ..paying.admission import Paused
from ..paying.expiring_keys import Key, KeySupply
from ..paying.paid_path import PaidPath
from ..providers.failures import refuses_key
from .calls import Arrival
from .refusals import Refusal
from .relay import Relay
from .relayed_endpoints import SECONDS_OF_SILENCE
from .upstream import Upstream


class FreeCall:
    def __init__(
        self,
        paid_path: PaidPath,
        network: Network,
        upstream: Upstream,
        arrival: Arrival,
        relay: Relay,
    ) -> None:
        self._paid_path = paid_path
        self._network = network
        self._upstream = upstream
        self._arrival = arrival
        self._relay = relay

    async def send(self, method: str) -> Exchange:
        """Raises Refusal or InputError."""
        command = self._upstream.key_command
        if command is None:
            return await self._send_with(method, self._upstream.key)
        supply = self._paid_path.keys.supply_of(command)
        key = await self._key_from(supply)
        exchange = await self._send_with(method, key.text)
        if not refuses_key(exchange):
            return exchange
        key.is_spent = True
        fresh = await self._key_from(supply)
        return await self._send_with(method, fresh.text)

    async def _key_from(self, supply: KeySupply) -> Key:
        try:
            return await supply.wait_for_key(self._upstream.model.timeout or SECONDS_OF_SILENCE)
        except Paused:
            raise Refusal("setup", self._paid_path.reason_for_pause().reason) from None

    async def _send_with(self, method: str, key: str | None) -> Exchange:
        arrival = self._arrival
        url = self._upstream.url_of(arrival.route, arrival.query)
        headers = arrival.headers | self._upstream.headers_with(key)
        text = arrival.data.decode() if arrival.body else None
        self._relay.secrets = self._upstream.secrets_with(key)
        exchange = await self._network.request(
            method, url, headers, text, SECONDS_OF_SILENCE, self._relay
        )
        return self._paid_path.secrets.scrub_exchange(exchange)
