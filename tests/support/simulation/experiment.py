"""A member that is an experiment. Its tool and its metered arm's program run on virtual time."""

import asyncio

import msgspec

from evalledger import engine
from evalledger.engine.api import open_session
from evalledger.engine.usercode.executor import Returned
from evalledger.journal.events import Exchange
from support.chats import png
from support.conversations import Conversation, question_in

from .bill import Sale
from .member import Member
from .model import Model
from .programs import converse
from .settings import settings_of

PROGRAMS_TURNS = 2
FINAL_CAUSES = {"unreadable", "truncated"}
"""Of an ungraded answer, which no later run tries again."""


class ExperimentMember(Member):
    def __init__(self, folder, kind):
        super().__init__(folder, kind)
        (folder / "exp.yaml").write_text("{}")
        if kind.tools:
            (folder / "a.png").write_bytes(png())
            (folder / "simulated_tools.py").write_text("def act(ticket): pass")
        self._experiment = engine.load(folder / "exp.yaml")
        self.model = Model(self)
        self.most_repeats = 0

    def is_done(self):
        report = self.last_seen.report
        causes = {cause for score in report.scores for cause in score.ungraded}
        return report.state == "complete" and causes <= FINAL_CAUSES

    async def _play(self, budget):
        run = self.run
        self.most_repeats = max(self.most_repeats, run.repeats)
        cases = "".join(f'{{"id": "c{number}"}}\n' for number in range(run.cases))
        (self.folder / "cases.jsonl").write_text(cases)
        limits = {
            "usd": self.usd_limit,
            "calls": self.call_limit,
            "per_run": {"seconds": run.seconds},
            "shared": "../team.yaml" if budget else None,
        }
        settings = settings_of(self.kind, run, limits)
        experiment = msgspec.structs.replace(self._experiment, settings=settings)
        flags = {"journal": self.journal, "no_wait": run.no_wait, "round": run.round}
        with open_session(experiment, flags, write=True) as session:
            self.live_state = session.state

            def schedule_interrupts():
                for delay in run.interrupts:
                    asyncio.get_running_loop().call_later(delay, session.scheduler.interrupt)

            return await session.run(schedule_interrupts)

    async def run_tool(self, _function, arguments):
        self.acts.append(arguments["ticket"])
        await asyncio.sleep(self.chance.uniform(0, 1))
        return Returned(arguments["ticket"])

    async def run_program(self, prompt, _timeout, variables):
        """Like many a real one, it hides a failed call behind an answer of its own."""
        word, case = prompt.split()
        conversation = Conversation(int(case[1:]), variables, f"{word}-{case}")
        reply = await converse(self, conversation, PROGRAMS_TURNS, booking=object())
        if reply is None:
            return Exchange(0, body="POOR 0")
        sale = self.bill.numbered(reply)
        sale.said = sale.said or self.model.answer_for(sale)
        return Exchange(0, body=sale.said)

    def sell_to_program(self, attempt, body, fault):
        run = self.run
        question = question_in(body.encode())
        _, word, case, *_ = question.split("-")
        sale = Sale(attempt, body, (question, run.round), self.most_repeats, fault)
        sale.subject = word, case, run.round
        if run.case_limit_microdollars is not None:
            sale.case_limit = sale.subject, run.case_limit_microdollars
        return self.bill.add(sale)
