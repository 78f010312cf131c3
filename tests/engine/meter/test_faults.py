"""Streams that are cut, programs that hang up, and providers' errors."""

import socket
import threading

import pytest

from support.launches import in_turn, reply_on, request_for
from support.project import cli, wait_until
from support.providers import Behaviour
from support.providers.sending import Sender
from support.providers.vendors import ANTHROPIC, GOOGLE, OPENAI
from support.sdks import FORMATS, OPENAI_MODEL

VENDORS = {"chat": OPENAI, "responses": OPENAI, "anthropic": ANTHROPIC, "gemini": GOOGLE}


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_stream_makes_the_sdk_raise_and_is_booked_as_unknown(meter, providers, name):
    cuts = [
        Behaviour(cut_after=0),
        Behaviour(cut_after=2),
        Behaviour(cut_after=-1),
        Behaviour(drop_after=2),
        Behaviour(drop_after=-1),
        Behaviour(error_after=2),
    ]
    providers.script = in_turn(*cuts)
    with meter.launch() as launch:
        for _ in cuts:
            with pytest.raises(Exception, match=r"Connection error|incomplete chunked|went wrong"):
                list(FORMATS[name].stream(launch.environment))
    assert providers.calls == len(cuts) and meter.outcomes() == ["unknown"] * len(cuts)
    assert "6 calls sent; $0.00 settled, $" in launch.said
    assert "6 attempts may have been billed, for up to $" in launch.said
    meter.assert_ledger_brackets_bill()


def test_an_error_in_a_stream_reaches_the_program_in_every_form(meter, providers):
    with meter.launch() as launch:
        for name in FORMATS:
            for other_form in (False, True):
                providers.script = in_turn(Behaviour(error_after=2, other_error_form=other_form))
                assert b"It went wrong." in launch.ask(name, stream=True).data, (name, other_form)
        providers.script = in_turn(Behaviour(error_after=2, other_error_form=True))
        with pytest.raises(Exception, match="It went wrong"):
            list(FORMATS["gemini"].stream(launch.environment))

        unterminated = b'data: {"choices":[]}\n\ndata: {"error":{"message":"It went wrong."}}'
        as_stream = {"content-type": "text/event-stream"}
        providers.script = in_turn(Behaviour(body=unterminated, headers=as_stream))
        reply = launch.ask("chat", stream=True)
        assert (reply.data, reply.is_whole) == (unterminated, False)
    assert set(meter.outcomes()) == {"unknown"}


def test_a_stream_that_has_said_its_last_word_is_whole_however_it_is_closed(meter, providers):
    providers.script = lambda request: Behaviour(drop_after=1000)
    with meter.launch() as launch:
        for name in ("chat", "responses", "anthropic"):
            assert launch.ask(name, stream=True).is_whole
    meter.assert_ledger_equals_bill()


def test_nothing_is_lost_of_a_stream_that_arrives_at_once_with_its_close(
    meter, providers, monkeypatch
):
    write_chunk = Sender._write_chunk
    chunks = []

    def drop_with_the_last_chunk(sender):
        write_chunk(sender, b"".join(chunks))
        sender._connection.connection.shutdown(socket.SHUT_WR)
        raise ConnectionAbortedError

    monkeypatch.setattr(Sender, "_write_chunk", lambda sender, data: chunks.append(data))
    monkeypatch.setattr(Sender, "_drop", drop_with_the_last_chunk)
    providers.script = in_turn(Behaviour(text="word " * 300, drop_after=1000))
    with meter.launch() as launch:
        assert launch.ask("chat", stream=True).is_whole
    meter.assert_ledger_equals_bill()


def test_a_lost_connection_is_told_in_plain_words(meter, providers):
    providers.script = in_turn(*(Behaviour(drop_after=events) for events in (0, 1, 2)))
    with meter.launch() as launch:
        replies = [launch.ask("chat"), launch.ask("chat")]
        launch.ask("chat", stream=True)
    for reply in replies:
        assert reply.status == 502 and "x-should-retry" not in reply.headers
        assert "the provider gave no reply: the connection was lost" in reply.message
    assert meter.outcomes() == ["unknown"] * 3
    shown = cli("show", meter.journal).stdout
    assert "Reply-3:" in shown and "Error" not in shown and "payload" not in shown
    meter.assert_ledger_brackets_bill()


def test_a_reply_that_cannot_be_read_is_not_taken_for_the_providers_own_400(meter, providers):
    providers.script = in_turn(
        Behaviour(headers={"content-encoding": "gzip"}), Behaviour(headers={"not a name": "x"})
    )
    with meter.launch() as launch:
        assert launch.ask("chat").message.endswith("the reply cannot be decompressed")
        assert launch.ask("chat").message.endswith("the reply is not valid HTTP")
    meter.assert_ledger_brackets_bill()


def test_a_reply_that_is_too_large_is_given_up(meter, providers, monkeypatch):
    monkeypatch.setattr("evalledger.engine.endpoints.transport.network._MOST_RELAYED_MEGABYTES", 1)
    providers.script = lambda request: Behaviour(text="x" * (1 << 20))
    with meter.launch() as launch:
        assert "larger than the limit of 1 MB" in launch.ask("chat").message
        assert not launch.ask("chat", stream=True).is_whole
    assert meter.outcomes() == ["unknown"] * 2


def test_a_provider_that_cannot_be_reached_costs_nothing_and_the_summary_says_so(
    meter, monkeypatch
):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")
        with meter.launch() as launch:
            reply = launch.ask("chat")
    assert reply.status == 502 and "cannot connect" in reply.message
    assert meter.outcomes() == ["void"]
    assert "0 calls sent" in launch.said
    assert "1 call could not be sent: cannot connect" in launch.said


def test_an_entrys_timeout_is_the_longest_silence_and_not_the_longest_reply(meter, providers):
    providers.script = in_turn(Behaviour(gate=threading.Event()))
    entry = {"provider": "openai", "name": OPENAI_MODEL, "timeout": 0.3}
    with meter.launch(meter.file(models={"mini": entry})) as launch:
        assert not launch.ask("chat", stream=True).is_whole
        providers.script = in_turn(Behaviour(text="word " * 40, chunk_delay=0.01))
        assert launch.ask("chat", stream=True).is_whole
    assert meter.outcomes() == ["unknown", "settled"]


def test_a_reply_is_settled_though_its_program_hangs_up_and_ends(meter, providers):
    gate = threading.Event()
    providers.script = lambda request: Behaviour(gate=gate, chunk_delay=0.005)
    with meter.launch() as launch:
        connections = [
            launch.begin(*request_for(name, stream=stream))
            for name in FORMATS
            for stream in (False, True)
        ]
        wait_until(lambda: providers.calls == 8)
        for connection in connections:
            connection.close()
        threading.Timer(0.1, gate.set).start()
    assert meter.outcomes() == ["settled"] * 8
    meter.assert_ledger_equals_bill()


def test_a_program_that_does_not_read_keeps_no_call_from_settling(meter, providers):
    providers.script = in_turn(Behaviour(text=f"{'x' * 500_000} " * 12, output_tokens=1))
    with meter.launch("--limit-usd", "0.008") as launch:
        unread = launch.begin(*request_for("anthropic", stream=True))
        wait_until(lambda: providers.calls)
        assert launch.ask("anthropic").status == 200  # There is room only once the first settles.
        assert reply_on(unread).is_whole


def test_a_providers_error_passes_through_once_and_unchanged(meter, providers):
    statuses = (400, 429, 504)
    with meter.launch() as launch:
        for name, vendor in VENDORS.items():
            for status in statuses:
                providers.script = in_turn(Behaviour(status=status, headers={"retry-after": "7"}))
                reply = launch.ask(name, stream=status == 429)
                assert (reply.status, reply.headers["retry-after"]) == (status, "7")
                assert reply.body == vendor.error(status, "It went wrong.")
        page = "<html>Passerelle erronée</html>".encode("latin-1")
        providers.script = in_turn(Behaviour(status=502, body=page))
        assert launch.ask("chat").data == page
    assert len(providers.requests) == len(VENDORS) * len(statuses) + 1
    assert meter.outcomes()[:3] == ["void", "void", "unknown"]
    meter.assert_ledger_brackets_bill()


def test_an_sdks_own_retry_is_a_new_attempt_at_the_same_call(meter, providers):
    providers.script = in_turn(Behaviour(status=429, headers={"retry-after-ms": "1"}))
    with meter.launch() as launch:
        assert FORMATS["chat"].ask(launch.environment).startswith("Reply-2")
    attempts = meter.json("spend")["attempts"]
    assert (attempts["total"], attempts["retries"]) == (2, 1)
    meter.assert_ledger_equals_bill()


def test_a_cut_stream_that_its_server_calls_json_is_not_passed_on_as_whole(meter, providers):
    as_json = {"content-type": "application/json"}
    providers.script = in_turn(Behaviour(headers=as_json, cut_after=2), Behaviour(headers=as_json))
    with meter.launch() as launch:
        cut, whole = [launch.ask("chat", stream=True) for _ in range(2)]
    assert (cut.status, whole.status) == (502, 200)
    assert whole.data.endswith(b"[DONE]\n\n") and b"prompt_tokens" not in whole.data
    assert meter.outcomes() == ["unknown", "settled"]
