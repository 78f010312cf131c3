"""Seven experiments and a meter at once, under one budget, against the server's own bill."""

import json
import os
import random
import sys
from decimal import Decimal

import pytest

from support.forking import Forked
from support.project import cli, wait_until
from support.server import PASS, chat

KILLS = int(os.environ.get("EVALLEDGER_KILLS", "2"))
BUDGET = Decimal("0.01") * (KILLS + 2)
NAMES = [*(f"exp{number}" for number in range(7)), "meter"]

PROGRAM = """
import http.client, json, os, time
address = os.environ["OPENAI_BASE_URL"].split("/")[2]
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
body = {"model": "arm", "max_tokens": 50, "messages": [{"role": "user", "content": "Hi"}]}
status = 200
while status == 200:
    meter = http.client.HTTPConnection(address)
    meter.request("POST", "/openai/v1/chat/completions", json.dumps(body), headers)
    reply = meter.getresponse()
    reply.read()
    status = reply.status
"""


class Team:
    def __init__(self, project, server):
        self.project = project
        self.server = server
        self.file = project.write("team.yaml", f"budget: {{usd: {BUDGET}}}")
        self.running = {}
        server.handler = self._answer
        # Each has more cases than the whole budget could pay for.
        project.setup(int(BUDGET * 2500), concurrency=2, limits={"shared": "team.yaml"})
        for name in NAMES[:-1]:
            project.write(f"{name}.yaml", json.dumps(project.settings))
        meter = {key: project.settings[key] for key in ("models", "limits")}
        project.write("meter.yaml", json.dumps(meter))

    def _answer(self, request):
        text = PASS if request.model == "judge" else f"Answer {request.number}"
        return chat(text, tokens=(len(request.raw) // 4, 50), delay=0.05)

    def start(self, name):
        arguments = ["run", f"{name}.yaml"]
        if name == "meter":
            arguments = ["meter", "--file=meter.yaml", "--", sys.executable, "-S", "-c", PROGRAM]
        environment = {name: os.environ[name] for name in ("PATH", "SSL_CERT_FILE")}
        environment["OPENAI_BASE_URL"] = f"{self.server.url}/v1"
        self.running[name] = Forked(arguments, self.project.folder, environment)
        self.project.processes.append(self.running[name])

    def kill(self, name):
        self.running[name].kill()
        self.running[name].wait()

    def alive(self):
        return [name for name, process in self.running.items() if process.poll() is None]

    def wait_for_a_bill_of(self, usd):
        wait_until(lambda: self.server.bill() >= usd or not self.alive(), seconds=120)

    def wait_for_all_to_pause(self):
        for process in self.running.values():
            said = "".join(process.communicate(timeout=300))
            assert process.returncode == 3, said
            assert "the shared budget team.yaml" in " ".join(said.split())

    def assert_books_agree(self):
        cli("settle", self.file)
        used = json.loads(cli("status", self.file, "--json").stdout)["used"]
        ledgers = json.loads(cli("spend", self.project.folder, "--json").stdout)
        settled, unknown = (Decimal(used[key]) for key in ("settled_usd", "unknown_usd"))
        assert (used["settled_usd"], used["unknown_usd"]) == (
            ledgers["settled_usd"],
            ledgers["unknown_usd"],
        )
        assert settled <= self.server.bill() <= settled + unknown == Decimal(used["total_usd"])
        assert Decimal(used["total_usd"]) <= BUDGET
        for journal in (self.project.folder / ".evalledger").iterdir():
            cli("verify", journal)
        print(f"\n{len(self.server.requests)} calls, billed {self.server.bill()} of {BUDGET}")
        print(cli("status", self.file).stdout)


@pytest.fixture
def team(project, server):
    team = Team(project, server)
    for name in NAMES:
        team.start(name)
    yield team
    for name in team.alive():
        team.kill(name)


def test_eight_processes_use_nearly_all_of_a_budget_and_leave_whole_cases(team, server):
    team.wait_for_all_to_pause()
    assert BUDGET * Decimal("0.9") <= server.bill() <= BUDGET
    team.assert_books_agree()
    for name in NAMES[:-1]:
        status = json.loads(cli("status", team.project.folder / f"{name}.yaml", "--json").stdout)
        answers, grades = status["progress"]
        assert answers["done"] == grades["done"]


def test_eight_processes_that_are_killed_at_random_never_pass_a_budget(team, server):
    chance = random.Random(16)
    kills = 0
    for step in range(1, KILLS + 1):
        team.wait_for_a_bill_of(BUDGET * Decimal(0.6 * (step - chance.random()) / KILLS))
        if alive := team.alive():
            name = chance.choice(alive)
            team.kill(name)
            kills += 1
            if chance.random() < 0.3:
                cli("settle", team.file)
            team.start(name)
    team.wait_for_all_to_pause()
    assert kills and server.bill() <= BUDGET
    print(f"\n{kills} kills")
    team.assert_books_agree()
