"""The one meter that all of an experiment's metered arms call."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from ....journal.design import FrozenEndpoint
from ....journal.value import digest
from ....projections.folds.state import State
from ...endpoints.secrets.secrets import Secrets
from ...experiment.load import Experiment
from ...meter.environment import read_variables
from ...meter.services import service_of_wire
from ...meter.upstream import Upstream
from ...meter.upstreams import Upstreams, upstream_identity_of
from ...paying.admission import Paused
from ...paying.paid_path import PaidPath

if TYPE_CHECKING:
    from ...meter.server import Meter


class ArmsMeter:
    def __init__(
        self, experiment: Experiment, secrets: Secrets, state: State, simulate: bool
    ) -> None:
        """`experiment` is the real one, even in a rehearsal. Raises InputError."""
        self._state = state
        self._simulate = simulate
        self._variables = read_variables(experiment.folder)
        secrets.protect_variables(self._variables)
        place = experiment.place.at("models")
        models = experiment.settings.models
        self._upstreams = Upstreams(place, models, self._variables, secrets, simulate)
        self._server: Meter | None = None
        self._starts: list[Callable[[PaidPath], Awaitable[None]]] = []
        self._closings: list[Callable[[], Awaitable[None]]] = []

    @property
    def server(self) -> "Meter":
        assert self._server is not None, "the meter is not serving"
        return self._server

    def at_the_start(self, start: Callable[[PaidPath], Awaitable[None]]) -> None:
        self._starts.append(start)

    async def start_programs(self, paid_path: PaidPath) -> None:
        """Raises InputError for one that cannot be loaded, before any case has spent anything."""
        for start in self._starts:
            with suppress(Paused):  # Its cases will meet the same refusal.
                await start(paid_path)

    def at_the_end(self, close: Callable[[], Awaitable[None]]) -> None:
        self._closings.append(close)

    @asynccontextmanager
    async def serving(self, paid_path: PaidPath) -> AsyncGenerator[None]:
        # A plan has no need of aiohttp.
        from ...meter.server import Meter, listening_socket, load_what_calls_need

        load_what_calls_need()
        async with AsyncExitStack() as stack:
            listener = stack.enter_context(listening_socket())
            meter = Meter(paid_path, self._upstreams, self._variables, listener)
            self._server = await stack.enter_async_context(meter)
            for close in self._closings:
                stack.push_async_callback(close)
            yield

    def simulates_any(self, endpoints: Iterable[str]) -> bool:
        """Whether a call to the model of any of these would be simulated now."""
        frozen = [self._state.ledger.endpoints[key] for key in endpoints]
        return self._simulate or any(self._upstream_of(each).is_simulated for each in frozen)

    def with_models(self, program: str) -> str:
        """A program's digest, changed if the file now sends a model that it called elsewhere.

        Only the journal knows which models those are. To digest all of the file's instead would
        run the program again for each new judge, and one that asks in other words would pay again.
        """
        while moved := self._moved_models(program):
            program = digest(program, moved, length=12)
        return program

    def _moved_models(self, program: str) -> dict[str, str]:
        sample = self._state.metered_cases.samples.get(program)
        moved: dict[str, str] = {}
        for key in sorted(sample.endpoints) if sample else ():
            endpoint = self._state.ledger.endpoints[key]
            upstream = self._upstream_of(endpoint)
            if upstream.identity != upstream_identity_of(endpoint):
                moved[endpoint.name or ""] = upstream.identity
        return dict(sorted(moved.items()))

    def _upstream_of(self, endpoint: FrozenEndpoint) -> Upstream:
        return self._upstreams.find(service_of_wire(endpoint.wire), endpoint.name)
