import asyncio
import threading
from contextlib import suppress
from decimal import Decimal

import pytest

from evalledger.engine.endpoints.models.model import ModelEndpoint
from evalledger.engine.endpoints.models.pricing import price_of
from evalledger.engine.endpoints.secrets.secrets import Secrets
from evalledger.engine.errors import Place
from evalledger.engine.experiment.settings import ModelSettings, PriceSettings
from evalledger.engine.paying.admission import Paused
from evalledger.engine.paying.appender import Appender
from evalledger.engine.paying.paid_path import PaidPath
from evalledger.engine.providers.wire import Message
from evalledger.journal.events import Purpose
from evalledger.journal.limits import Limit
from evalledger.journal.money import to_pico
from evalledger.journal.store import Writer
from support.clock import virtually
from support.paying import Scripted, paid_path, usd
from support.project import cli
from support.server import chat

LIMIT = Decimal("0.001")


def ask_until_refused(folder, server, **settings):
    """Returns the replies, and the pause that ended them."""

    async def run(journal):
        secrets = Secrets()
        model = ModelSettings(
            provider="openai-compatible",
            base_url=server.url,
            name="arm",
            max_tokens=50,
            **settings,
            price=PriceSettings(input=Decimal(1), output=Decimal(5)),
        )
        price = price_of(model, journal.state.revisions)
        endpoint = ModelEndpoint(Place(), "mini", model, price, secrets)
        limits = [Limit("", "usd", to_pico(LIMIT))]
        replies = []
        with pytest.raises(Paused):
            async with PaidPath(journal, limits, secrets, [endpoint]) as path:
                for number in range(10):
                    request = endpoint.request([Message.of_text("user", f"Question {number}?")])
                    result = await path.call(endpoint.call(Purpose("program"), request))
                    replies.append(result.reply.text)
        return replies, journal.state.runs.all[-1].pause

    with Appender(folder) as journal:
        journal.create("script")
        return asyncio.run(run(journal))


def test_calls_are_paid_for_with_a_journal_and_a_limit_and_nothing_else(tmp_path, server):
    replies, pause = ask_until_refused(tmp_path, server)
    # Each costs $0.0002 and holds about $0.00046, so the fourth does not fit.
    assert len(replies) == len(server.requests) == 3
    assert pause.code == "limits.usd"
    with Appender(tmp_path) as journal:
        assert journal.state.budget.used().usd == to_pico(server.bill()) <= to_pico(LIMIT)
        assert journal.state.revisions.design is None and not journal.state.revisions.cases


def test_a_second_run_replays_them_and_is_held_to_the_same_limit(tmp_path, server):
    first = ask_until_refused(tmp_path, server)
    assert ask_until_refused(tmp_path, server) == first
    assert len(server.requests) == 3


def test_every_query_reads_a_journal_that_has_no_experiment(tmp_path, server):
    ask_until_refused(tmp_path, server)
    assert "program" in cli("spend", tmp_path, "--by", "role,case").stdout
    with Appender(tmp_path) as journal:
        attempt = journal.state.ledger.attempt_id(min(journal.state.ledger.entries))
    for command, *more in (["verify"], ["status"], ["report"], ["log"], ["show", attempt]):
        assert "None" not in cli(command, tmp_path, *more).stdout


@virtually
async def test_an_attempt_that_is_open_at_the_end_becomes_unknown(tmp_path):
    endpoint = Scripted(hold=100)
    async with paid_path(tmp_path, [endpoint]) as path:
        call = asyncio.create_task(path.call(endpoint.ask("slow")))
        await asyncio.sleep(0.5)
    assert call.cancelled()
    (entry,) = path.state.ledger.entries.values()
    assert (entry.outcome, entry.committed) == ("unknown", 100)


@virtually
async def test_a_time_limit_stops_new_calls_and_then_stops_waiting_for_open_ones(tmp_path):
    endpoint = Scripted()
    async with paid_path(tmp_path, [endpoint], [Limit("", "seconds", 50_000)]) as path:
        await asyncio.sleep(49)
        assert not path.admission.stopped
        await asyncio.sleep(2)
        with pytest.raises(Paused):
            await path.call(endpoint.ask("late"))
        assert path.reason_for_pause().code == "limits.seconds"
        await asyncio.sleep(3)
        assert not path.stop_waiting.is_set()
        await asyncio.sleep(2)
        assert path.stop_waiting.is_set()


@virtually
async def test_offline_it_replays_but_does_not_send(tmp_path):
    endpoint = Scripted()
    async with paid_path(tmp_path, [endpoint]) as path:
        saved = await path.call(endpoint.ask("one"))
    async with paid_path(tmp_path, [endpoint], offline=True) as path:
        assert await path.call(endpoint.ask("one")) == saved
        with pytest.raises(Paused):
            await path.call(endpoint.ask("two"))
        assert path.reason_for_pause().code == "offline"
    assert len(endpoint.sent_at) == 1 and len(path.state.revisions.all) == 1


def test_an_endpoint_protects_its_own_secrets(tmp_path, server, monkeypatch):
    monkeypatch.setenv("GATEWAY", "open-sesame-123")
    server.handler = lambda request: chat(f"You sent {request.headers['x-token']}")
    replies, _ = ask_until_refused(tmp_path, server, headers={"x-token": "${GATEWAY}"})
    assert replies[0] == "You sent [redacted]"


@virtually
async def test_nothing_is_sent_outside_a_run_or_to_an_endpoint_that_was_not_frozen(tmp_path):
    endpoint, stranger = Scripted(), Scripted(name="stranger")
    with Appender(tmp_path) as journal:
        journal.create("test")
        path = PaidPath(journal, [], Secrets(), [endpoint])
        with pytest.raises(RuntimeError, match="not open"):
            await path.call(endpoint.ask("early"))
        async with path:
            with pytest.raises(ValueError, match="stranger"):
                await path.call(stranger.ask("unpriced"))
        with pytest.raises(RuntimeError, match="not open"):
            await path.call(endpoint.ask("late"))
        assert not (endpoint.sent_at or stranger.sent_at or journal.state.ledger.entries)


@virtually
async def test_the_same_call_twice_at_once_is_paid_for_once(tmp_path):
    endpoint = Scripted()
    async with paid_path(tmp_path, [endpoint]) as path:
        first, second = await asyncio.gather(*(path.call(endpoint.ask("same")) for _ in "ab"))
    assert first == second and len(endpoint.sent_at) == 1


@virtually
async def test_a_run_is_complete_only_if_nothing_was_refused_and_nothing_went_wrong(tmp_path):
    endpoint = Scripted(hold=100)
    async with paid_path(tmp_path, [endpoint], [usd(100)]) as path:
        await path.call(endpoint.ask(0))
    async with paid_path(tmp_path, [endpoint], [usd(100)]) as path:
        with suppress(Paused):
            await path.call(endpoint.ask(1))
    with pytest.raises(KeyError):
        async with paid_path(tmp_path, [endpoint]) as path:
            raise KeyError("bug")
    ends = [run.pause and run.pause.code for run in path.state.runs.all if run.end]
    assert ends == [None, "limits.usd", "error"]


def test_however_often_it_is_cancelled_a_commit_ends_before_the_journal_closes(
    tmp_path, monkeypatch
):
    committing, may_go_on, written = threading.Event(), threading.Event(), []
    append = Writer.append

    def slow_append(writer, lines):
        committing.set()
        may_go_on.wait()
        append(writer, lines)
        written.append(len(lines))

    async def work():
        endpoint = Scripted()
        async with paid_path(tmp_path, [endpoint]) as path:
            first = asyncio.create_task(path.call(endpoint.ask(0)))
            while not endpoint.open:  # With a reply awaited, the next commit is on a thread.
                await asyncio.sleep(0)
            monkeypatch.setattr(Writer, "append", slow_append)
            await asyncio.gather(first, path.call(endpoint.ask(1)))

    async def keep_cancelling():
        task = asyncio.create_task(work())
        await asyncio.to_thread(committing.wait)
        threading.Timer(0.2, may_go_on.set).start()
        while task.cancel():
            await asyncio.sleep(0)
        assert written == [1]

    asyncio.run(keep_cancelling())
