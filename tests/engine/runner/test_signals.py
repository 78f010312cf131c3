"""Interrupting a run."""

import signal

import pytest

from support.project import wait_until
from support.server import HANG, chat


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_first_signal_lets_open_calls_finish(project, server, number):
    server.handler = lambda request: chat("42", delay=60)
    process = project.setup(10, concurrency=2).start()
    wait_until(lambda: len(server.requests) == 2)
    process.send_signal(number)
    next(line for line in process.stderr if "finishing open calls" in line)
    server.release.set()
    assert process.wait() == 3 and len(server.requests) == 2
    status = project.json("status")
    assert (status["pause_code"], status["spend"]["attempts"]["settled"]) == ("interrupted", 2)


def test_the_second_signal_leaves_at_once_and_open_attempts_become_unknown(project, server):
    server.handler = lambda request: HANG
    process = project.setup(10, concurrency=2).start()
    wait_until(lambda: len(server.requests) == 2)
    process.send_signal(signal.SIGINT)
    next(line for line in process.stderr if "finishing open calls" in line)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 3 and "Traceback" not in process.stderr.read()
    attempts = project.json("spend")["attempts"]
    assert (attempts["unknown"], attempts["open"]) == (2, 0)
