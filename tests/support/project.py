"""A user's folder, and the command line as they would use it."""

import json
import os
import subprocess
import sys
import time
from decimal import Decimal

from click.testing import CliRunner

from evalledger.cli import main

from .forking import Forked

COMMAND = [sys.executable, "-m", "evalledger.cli"]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def cli(*arguments, code=0):
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert code is None or result.exit_code == code, result.output
    assert "Traceback" not in result.stderr, result.stderr
    return result


def money(spend):
    return [Decimal(spend[key]) for key in ("settled_usd", "unknown_usd", "held_usd")]


class Project:
    def __init__(self, folder, server):
        self.folder = folder
        self.server = server
        self.file = folder / "exp.yaml"
        self.journal = folder / ".evalledger" / "exp"
        self.settings = {}
        self.processes = []

    def cases(self, rows, name="cases.jsonl"):
        if isinstance(rows, int):
            rows = [
                {"id": f"c{n}", "question": f"Question {n}?", "final": "42"} for n in range(rows)
            ]
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    def setup(self, cases=3, **changes):
        """One prompted arm under one judge, unless changed. A section set to None is left out."""
        self.cases(cases)
        self.settings = {
            "cases": "cases.jsonl",
            "models": {"m": self.server.model("arm"), "j": self.server.model("judge")},
            "arms": {"a": {"model": "m", "prompt": "{{ question }}"}},
            "graders": {"g": {"judges": ["j"], "assertions": {"right": "Is right"}}},
        }
        return self.edit(**changes)

    def two_arms(self):
        return self.edit(
            arms={name: {"model": "m", "prompt": f"{name}: {{{{ question }}}}"} for name in "ab"}
        )

    def edit(self, **changes):
        self.settings = {
            key: value for key, value in (self.settings | changes).items() if value is not None
        }
        self.file.write_text(json.dumps(self.settings, indent=1))
        return self

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)
        return self.folder / name

    def run(self, *flags, code=0, command="run"):
        return json.loads(cli(command, self.file, "--yes", "--json", *flags, code=code).stdout)

    def refused(self, *flags, command="run"):
        """The message of a run that must send nothing."""
        before = len(self.server.requests)
        message = cli(command, self.file, "--yes", *flags, code=2).stderr
        assert len(self.server.requests) == before
        return message

    def json(self, command, *flags, code=0):
        return json.loads(cli(command, self.file, *flags, "--json", code=code).stdout)

    def text(self, command, *flags, code=0):
        return cli(command, self.file, *flags, code=code).stdout

    def events(self, *flags):
        return [json.loads(line) for line in self.text("log", "--json", *flags).splitlines()]

    def start(self, *flags, command="run", **options):
        arguments = [*COMMAND, command, str(self.file), "--yes", *flags]
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | options
        self.processes.append(subprocess.Popen(arguments, text=True, **options))
        return self.processes[-1]

    def fork(self, *flags, command="run"):
        """As `start`, but with the product already loaded."""
        arguments = [command, str(self.file), "--yes", *flags]
        self.processes.append(Forked(arguments, os.getcwd(), dict(os.environ)))
        return self.processes[-1]

    def kill_when(self, condition, *flags, command="run"):
        process = self.fork(*flags, command=command)
        wait_until(lambda: condition() or process.poll() is not None)
        assert process.poll() is None, process.communicate()
        process.kill()
        process.communicate()

    def assert_ledger_brackets_bill(self):
        wait_until(lambda: self.json("status")["state"] != "running")
        settled, unknown, held = money(self.json("spend"))
        assert settled <= self.server.bill() <= settled + unknown + held
