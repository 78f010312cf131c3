"""The real meter, from its HTTP server down to LMDB, with virtual time, programs and providers."""

import asyncio
import random
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from unittest.mock import patch

import msgspec

from evalledger.engine.audit.verifying import verify
from evalledger.engine.endpoints.network import Network
from evalledger.engine.endpoints.secrets import Secrets
from evalledger.engine.errors import Place
from evalledger.engine.experiment.limits import limits_of
from evalledger.engine.experiment.settings import LimitsSettings, ModelSettings
from evalledger.engine.meter.booking import Booking, Terms, Wording
from evalledger.engine.meter.case_limit import CaseLimit
from evalledger.engine.meter.server import Meter, listening_socket
from evalledger.engine.meter.upstreams import Upstreams
from evalledger.engine.paying.appender import Appender
from evalledger.engine.paying.paid_path import PaidPath
from evalledger.journal import Journal, JournalError
from evalledger.journal.events import Purpose
from evalledger.projections import replay, to_json
from evalledger.projections.folds.texts import Texts
from evalledger.projections.views.spend import spend_of
from support.clock import run_virtually
from support.conversations import MODELS, TURNS, Conversation, reply_in
from support.providers.billing import RATES
from support.simulation import Disk
from support.virtual_http import Connection, captured_servers
from support.virtual_providers import MAX_TOKENS, VirtualProviders

PURPOSES = {
    "first": Purpose("arm", case="first", repeat=0, arm="a"),
    "second": Purpose("arm", case="second", repeat=0, arm="a"),
    "command": Purpose("program"),
}
"""By the name of a program. Those of an arm can have case limits."""
PROVIDERS = {"chat": "openai", "anthropic": "anthropic", "gemini": "gemini"}
KEYS = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "sk-7fQ2xLm9VbT4")
TRIES = 3
PICO = 10**12


@dataclass(frozen=True)
class MeterStep:
    """One run: the programs' terms, and what goes wrong."""

    seed: int = 0
    copies: int = 1
    """Of each conversation. They start with identical requests."""
    replays: bool = True
    microdollars_left: int | None = None
    """Under the limit, at the start. Counting from there makes more runs reach it."""
    calls_left: int | None = None
    case_limit_microdollars: int | None = None
    fault_rate: float = 0.0
    hang_up_rate: float = 0.0
    crash_after_events: int | None = None
    programs_end_after: float | None = None
    waits_for_open_calls: bool = True


def priced_models():
    models = {}
    for format, provider in PROVIDERS.items():
        fresh, _, _, output = RATES[MODELS[format]]
        models[MODELS[format]] = {
            "provider": provider,
            "base_url": "http://127.0.0.1:1/v1",
            "price": {"input": fresh, "output": output},
            "timeout": 5,
        }
    return msgspec.convert(models, dict[str, ModelSettings])


def committed_in(spend):
    return spend.settled_usd + spend.unknown_usd + spend.held_usd


class MeterWorld:
    def __init__(self, folder, conversations):
        """Each conversation is a program and a number. In each run, they all go on at once."""
        self.folder = folder
        self.conversations = conversations
        self.disk = Disk()
        self.providers = VirtualProviders(self._sold)
        self.committed = Decimal(0)
        self.finished = defaultdict(set)
        """By question, the replies from earlier runs that must not be bought again."""
        self.bodies = {}
        """By reply, the bytes that a program was first given in full."""
        self.allowed = Counter()
        """By program, the picodollars that it has committed under a case limit."""
        self.sent_unrecorded = []
        self.bought_again = []

    def run(self, step):
        """Returns how many conversations came to their end."""
        self.step = step
        self.limits = self._limits_of(step)
        self.chance = self.providers.chance = random.Random(step.seed)
        self.providers.fault_rate = step.fault_rate
        self.sold = []
        self.asked = Counter()
        self.given = set()
        self.durable_at_end = {}
        """By reply, how much of the journal was on disk when a program saw its end."""
        self.complete = 0
        live = None
        with ExitStack() as stack:
            stack.enter_context(self.disk.crashing_after(step.crash_after_events))
            stack.enter_context(patch.object(Network, "request", self.providers.request))
            journal = stack.enter_context(Appender(self.folder))
            journal.create("simulated")
            with suppress(JournalError):
                run_virtually(self._serve(journal, stack.enter_context(listening_socket())))
                live = spend_of(journal.state.ledger)
        assert (live is None) == self.disk.crashed
        self._check_promises(live)
        return self.complete

    def _limits_of(self, step):
        usd = calls = None
        if step.microdollars_left is not None:
            usd = self.committed + Decimal(step.microdollars_left) / 10**6
        if step.calls_left is not None:
            calls = len(self.providers.sales) + step.calls_left
        return LimitsSettings(usd=usd, calls=calls)

    async def _serve(self, journal, listener):
        step = self.step
        secrets = Secrets()
        upstreams = Upstreams(Place(), priced_models(), KEYS, secrets)
        limits = limits_of(self.limits, None)
        paid_path = PaidPath(journal, limits, secrets, (), concurrency=4)
        meter = Meter(paid_path, upstreams, KEYS, listener)
        clients = {program: meter.new_client() for program in PURPOSES}
        for program, client in clients.items():
            client.booking = Booking(self._terms(program), journal.state.position)
        with captured_servers() as self.servers:
            async with paid_path, meter:
                await self._run_programs(meter, clients)
                if step.waits_for_open_calls:
                    await asyncio.gather(*(each.booking.open.finish() for each in clients.values()))

    def _terms(self, program):
        step = self.step
        case_limit = None
        if self._has_case_limit(program):
            case_limit = CaseLimit(program, step.case_limit_microdollars * 10**6)
        return Terms(
            purpose=PURPOSES[program],
            wording=Wording("max_tokens"),
            replays=step.replays,
            max_tokens=MAX_TOKENS,
            case_limit=case_limit,
        )

    def _has_case_limit(self, program):
        return self.step.case_limit_microdollars is not None and PURPOSES[program].arm

    async def _run_programs(self, meter, clients):
        with suppress(TimeoutError):
            async with asyncio.timeout(self.step.programs_end_after), asyncio.TaskGroup() as group:
                for program, number in self.conversations * self.step.copies:
                    variables = meter.variables_for(clients[program])
                    group.create_task(self._converse(Conversation(number, variables, program)))

    async def _converse(self, conversation):
        for _ in range(TURNS):
            for _ in range(TRIES):
                await asyncio.sleep(self.chance.uniform(0, 0.1))
                if reply := await self._take_turn(conversation):
                    conversation.go_on_from(reply)
                    break
            else:
                return
        self.complete += 1

    async def _take_turn(self, conversation):
        """The reply's number, if it came to its end."""
        patience = None
        if self.chance.random() < self.step.hang_up_rate:
            patience = self.chance.choice((0.001, self.chance.uniform(0, 1)))
        self.asked[conversation.question] += 1
        connection = Connection(self.servers[0], partial(self._note_an_end, conversation))
        connection.post(*conversation.request())
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await connection.closed.wait()
        finally:
            connection.close()
        return self._read(conversation, connection)

    def _note_an_end(self, conversation, connection):
        status, body, _ = connection.response()
        if status == 200 and conversation.is_ended_by(body):
            self.durable_at_end.setdefault(reply_in(body), self.disk.durable)

    def _read(self, conversation, connection):
        status, body, is_tidy = connection.response()
        if status != 200:
            return None
        if not conversation.is_ended_by(body):
            assert not (conversation.streams and is_tidy), "promise 6: a cut stream is dropped"
            return None
        reply = reply_in(body)
        question = self.providers.sales[reply].question
        assert question == conversation.question, "promise 3: a reply is its own request's"
        assert self.bodies.setdefault(reply, body) == body, "promise 3: a replay has the same bytes"
        assert reply not in self.given, "promise 3: a request sent twice is two calls"
        self.given.add(reply)
        return reply

    def _sold(self, sale):
        """It only takes notes, since the meter would catch anything that it raised."""
        self.sold.append(sale)
        question = sale.question
        if sale.attempt > self.disk.durable:
            self.sent_unrecorded.append(question)
        if self.step.replays and self.asked[question] <= len(self.finished[question]):
            self.bought_again.append(question)

    def _check_promises(self, live):
        with Journal(self.folder) as journal:
            state = replay(journal.records())
            spend = spend_of(state.ledger)
            self._check_the_ledger(spend, state.ledger, Texts(state, journal.record))
            self._check_the_limits(spend, state.ledger)
            self._check_what_is_finished(state.ledger)
            assert live is None or to_json(live) == to_json(spend), (
                "promise 5: replay is deterministic"
            )
            assert verify(journal).problems == []

    def _check_the_ledger(self, spend, ledger, texts):
        assert not self.sent_unrecorded, "promise 1: an attempt is on disk before it is sent"
        assert spend.settled_usd <= self.providers.bill() <= committed_in(spend), (
            "promise 1: the ledger brackets the bill"
        )
        all_were_read = self.step.waits_for_open_calls and not self.disk.crashed
        for sale in self.sold:
            entry = ledger.entries[sale.attempt]
            billed = sale.request.cost * PICO
            assert billed <= entry.committed, "promise 1: each attempt covers its cost"
            was_read = all_were_read or entry.completed
            if entry.outcome == "settled" or (was_read and sale.fault is None):
                assert entry.cost == billed, "promise 1: a sound reply is settled at its cost"
            assert texts.request(entry.attempt).encode() == sale.request.raw, (
                "promise 5: the journal has the request that was sent"
            )

    def _check_the_limits(self, spend, ledger):
        step = self.step
        self.committed = committed_in(spend)
        assert self.limits.usd is None or self.committed <= self.limits.usd, "promise 2: dollars"
        assert step.calls_left is None or len(self.sold) <= step.calls_left, "promise 2: calls"
        for sale in self.sold:
            program = sale.question.split("-")[1]
            if self._has_case_limit(program):
                self.allowed[program] += ledger.entries[sale.attempt].committed
                assert self.allowed[program] <= step.case_limit_microdollars * 10**6, (
                    "promise 2: a case limit"
                )

    def _check_what_is_finished(self, ledger):
        assert not self.bought_again, "promise 3: a finished call is never bought again"
        bought = {sale.request.number for sale in self.sold}
        assert self.step.replays or self.given <= bought, "promise 3: only a replay replays"
        for sale in self.sold:
            reply = sale.request.number
            entry = ledger.entries[sale.attempt]
            was_seen = reply in self.durable_at_end
            if was_seen:
                assert entry.completed and entry.completed <= self.durable_at_end[reply], (
                    "promise 3: a reply is on disk before its end is passed on"
                )
            if was_seen or (entry.completed and sale.fault is None):
                self.finished[sale.question].add(reply)
