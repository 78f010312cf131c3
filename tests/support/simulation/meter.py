"""A member that is the meter, from its HTTP server down to LMDB, with programs that converse."""

import asyncio
import math
import os
from collections import Counter
from contextlib import suppress

import msgspec

from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.errors import Place
from evalledger.engine.experiment.limits import limits_of
from evalledger.engine.experiment.settings import LimitsSettings, ModelSettings
from evalledger.engine.meter.booking import Booking, Terms, Wording
from evalledger.engine.meter.case_limit import CaseLimit
from evalledger.engine.meter.server import Meter, listening_socket
from evalledger.engine.meter.upstreams import Upstreams
from evalledger.engine.paying.appender import Appender
from evalledger.engine.paying.paid_path import PaidPath
from evalledger.journal.events import Purpose
from evalledger.projections import report
from evalledger.projections.views.spending.spend import DEFAULT_GROUPING
from evalledger.projections.views.spending.summed_spend import summed, summed_spend
from support.conversations import TURNS, Conversation, question_in

from .bill import Sale
from .member import Member
from .programs import converse, priced_models
from .relayed_provider import MAX_TOKENS

PURPOSES = {
    "first": Purpose("arm", case="first", repeat=0, arm="a"),
    "second": Purpose("arm", case="second", repeat=0, arm="a"),
    "command": Purpose("program"),
}
"""By the name of a program. Those of an arm can have case limits."""


class MeterMember(Member):
    max_tokens = MAX_TOKENS

    def is_done(self):
        return self._complete == len(self.kind.conversations)

    def sell_to_program(self, attempt, body, fault):
        question = question_in(body.encode())
        asked = Counter(each.question for each in self.receipts if each.booking is self._booking)
        copies = asked[question] if self.run.replays else math.inf
        sale = Sale(attempt, body, question, copies, fault)
        program = question.split("-")[1]
        if self._has_case_limit(program):
            sale.case_limit = program, self.run.case_limit_microdollars
        return self.bill.add(sale)

    async def _play(self, budget):
        self._complete = 0
        self._booking = object()
        with Appender(self.journal, self._has_an_arm) as journal, listening_socket() as listener:
            self.live_state = journal.state
            journal.create("simulated")
            await self._serve(journal, listener, budget)
            state = journal.state
            if self._has_an_arm:
                return report(state, journal.record)
            return summed_spend(state.ledger, summed(state), DEFAULT_GROUPING)

    async def _serve(self, journal, listener, budget):
        secrets = Secrets()
        models = msgspec.convert(priced_models(), dict[str, ModelSettings])
        upstreams = Upstreams(Place(), models, os.environ, secrets)
        limits = limits_of(LimitsSettings(usd=self.usd_limit, calls=self.call_limit), None)
        paid_path = PaidPath(journal, limits, secrets, (), concurrency=4, budget=budget)
        meter = Meter(paid_path, upstreams, os.environ, listener)
        clients = {program: meter.new_client() for program in PURPOSES}
        for program, client in clients.items():
            client.booking = self._booking_for(program, journal)
        async with paid_path, meter:
            await self._run_programs(meter, clients)
            if self.run.waits_for_open_calls:
                await asyncio.gather(*(each.booking.open.finish() for each in clients.values()))

    @property
    def _has_an_arm(self):
        """An arm needs the rows of all attempts. The `meter` command does without them."""
        return any(PURPOSES[program].arm for program, _ in self.kind.conversations)

    def _booking_for(self, program, journal):
        state = journal.state
        start = state.position
        if self._has_an_arm:
            return Booking(self._terms(program), start)

        def forget(completion):
            if completion.attempt > start:
                state.forget(completion.attempt)

        return Booking(self._terms(program), start, forget, journal.requests)

    def _terms(self, program):
        case_limit = None
        if self._has_case_limit(program):
            case_limit = CaseLimit(program, self.run.case_limit_microdollars * 10**6)
        return Terms(
            purpose=PURPOSES[program],
            wording=Wording("max_tokens"),
            replays=self.run.replays,
            max_tokens=self.max_tokens,
            case_limit=case_limit,
        )

    def _has_case_limit(self, program):
        return self.run.case_limit_microdollars is not None and PURPOSES[program].arm

    async def _run_programs(self, meter, clients):
        variables = {program: meter.variables_for(each) for program, each in clients.items()}
        with suppress(TimeoutError):
            async with asyncio.timeout(self.run.programs_end_after), asyncio.TaskGroup() as group:
                for program, number in self.kind.conversations * self.run.copies:
                    conversation = Conversation(number, variables[program], program)
                    group.create_task(self._converse(conversation))

    async def _converse(self, conversation):
        if await converse(self, conversation, TURNS, self._booking, self.run.hang_up_rate):
            self._complete += 1
