"""The paid path's parts, with an endpoint that answers from a script and needs no network."""

import asyncio
import json
from contextlib import asynccontextmanager

from evalledger.engine.endpoints.endpoint import Endpoint, Hold, Receipt, Request
from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.errors import Place
from evalledger.engine.experiment.settings import ModelSettings
from evalledger.engine.paying.appender import Appender
from evalledger.engine.paying.paid_path import PaidPath
from evalledger.engine.paying.planned_call import PlannedCall
from evalledger.journal.design import FrozenEndpoint
from evalledger.journal.events import Exchange, Purpose
from evalledger.journal.limits import Limit
from evalledger.journal.prices import Price, Rates, Tariff

# A picodollar for each token, so that a cost is its number of tokens.
PRICE = Price((Tariff(Rates(*[10**6] * 5)),), "file")


def reply(cost=10):
    usage = {"prompt_tokens": cost, "completion_tokens": 0}
    body = {"choices": [{"message": {"content": "42"}, "finish_reason": "stop"}], "usage": usage}
    return Exchange(200, body=json.dumps(body))


def usd(value, scope=""):
    return Limit(scope, "usd", value)


class Scripted(Endpoint):
    """Gives its replies in turn, each after a second, and then repeats the last."""

    def __init__(self, *replies, hold=100, name="m", price=PRICE, **settings):
        frozen = FrozenEndpoint(name, "openai-compatible", "openai-chat", name, name, price)
        super().__init__(Place().at(name), ModelSettings(**settings), frozen, max_tokens=None)
        self.replies = list(replies or [reply()])
        self.held = hold
        self.sent_at = []
        self.open = self.most_open = 0

    def request(self, messages, schema=None):
        return Request.of_text(messages[-1].text, None)

    def hold(self, request):
        return Hold(self.held, self.held or 0)

    def prepare(self):
        pass

    async def submit(self, attempt):
        self.sent_at.append(asyncio.get_running_loop().time())
        return await self._answer()

    async def _answer(self):
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        await asyncio.sleep(1)
        self.open -= 1
        return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]

    def ask(self, text, role="program"):
        return self.call(Purpose(role), Request.of_text(str(text), None))

    def planned(self, role="arm", **facts):
        return PlannedCall(self, Purpose(role), self.assumed_request(0), **facts)


class Deferring(Scripted):
    """Accepts work at once, and has its reply a second later."""

    async def submit(self, attempt):
        self.sent_at.append(asyncio.get_running_loop().time())
        return Receipt(f"job-{attempt.position}")

    async def collect(self, attempt, receipt):
        return await self._answer()


@asynccontextmanager
async def paid_path(folder, endpoints, limits=(), **options):
    with Appender(folder) as journal:
        journal.create("test")
        async with PaidPath(journal, limits, Secrets(), endpoints, **options) as path:
            yield path
