"""Runs tool loops through the meter in LangChain, pydantic-ai and the vendors' Node SDKs.

Usage: uv run tests/benchmarks/other_clients.py

Each program in `client_programs` makes a loop of two calls in each of its formats, whole and then
streamed, and prints each loop's answer. It is given no address or key but the meter's. The tests'
stand-in provider answers, and keeps its own bill. This fails unless the ledger equals that bill,
`verify` passes, and a second launch with `--offline` replays the same answers.

The clients are installed under ~/.cache on first use. It all runs with no route but loopback.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measure import EVALLEDGER
from peers import NODE_PEERS, install_and_isolate, modules_of, node_of, python_of, version_of

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.project import money
from support.providers import Behaviour, Providers, routes

PROGRAMS = Path(__file__).resolve().with_name("client_programs")
ALL_FORMATS = [routes.chat, routes.responses, routes.messages, routes.gemini]
# Each kind of token is billed at its own rate, so one that is misread changes the total.
REPLY = Behaviour(cached_tokens=5, cache_write_tokens=3, reasoning_tokens=2)


class Client(NamedTuple):
    peer: str
    program: str
    formats: list


CLIENTS = [
    Client("langchain", "langchain_loops.py", ALL_FORMATS),
    Client("pydantic-ai", "pydantic_ai_loops.py", ALL_FORMATS),
    Client("node-sdks", "openai_loops.cjs", [routes.chat, routes.responses]),
    Client("node-sdks", "anthropic_loops.cjs", [routes.messages]),
    Client("node-sdks", "google_loops.cjs", [routes.gemini]),
]


def evalledger(folder, variables, *arguments):
    """What it prints. It must succeed."""
    variables = variables | {"PATH": os.defpath, "HOME": folder}
    ended = subprocess.run(
        [EVALLEDGER, *arguments], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def answers_of(client, folder, providers, flag):
    variables = providers.environment()
    interpreter = python_of(client.peer)
    if client.peer in NODE_PEERS:
        interpreter = node_of(client.peer)
        variables["NODE_PATH"] = modules_of(client.peer)
    command = [interpreter, PROGRAMS / client.program]
    return evalledger(folder, variables, "meter", flag, "--", *command).splitlines()


def check_loops(client, requests, answers):
    """The provider saw each loop as it was meant, and the program got each last reply."""
    loops = [(format, streamed) for format in client.formats for streamed in (False, True)]
    seen = zip(loops, requests[::2], requests[1::2], answers, strict=True)
    for (format, streamed), first, second, answer in seen:
        for request in (first, second):
            assert routes.paid_format(request) is format, request.path
            assert format.read(request).streamed == streamed, request.body
        assert b"Sunny in Paris." in second.raw, second.body
        assert answer == f"Reply-{second.number}: the answer is 42.", answer


def try_client(client, folder, providers):
    answers = answers_of(client, folder, providers, "--limit-usd=5")
    replayed = answers_of(client, folder, providers, "--offline")
    assert replayed == answers, replayed
    check_loops(client, providers.requests, answers)

    spend = json.loads(evalledger(folder, {}, "spend", ".evalledger/meter", "--json"))
    settled, unknown, held = money(spend)
    bill = providers.bill()
    print(
        f"{client.program:21} {len(answers)} loops, {providers.calls:2} calls;"
        f" ledger ${settled:.8f}, bill ${bill:.8f}",
        flush=True,
    )
    assert (settled, unknown, held) == (bill, 0, 0), spend
    evalledger(folder, {}, "verify", ".evalledger/meter")


def main():
    peers = list(dict.fromkeys(client.peer for client in CLIENTS))
    install_and_isolate(peers)
    for peer in peers:
        print(version_of(peer), flush=True)
    for client in CLIENTS:
        providers = Providers()
        providers.script = lambda request: REPLY
        with tempfile.TemporaryDirectory() as folder:
            try_client(client, folder, providers)
        providers.close()


if __name__ == "__main__":
    main()
