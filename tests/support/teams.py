"""A project under a shared budget, team.yaml."""

import json
import shutil
from decimal import Decimal

import pytest

from evalledger.journal import JournalError
from evalledger.journal.store import Writer
from support.project import cli
from support.server import usual

SHARED = {"shared": "team.yaml"}


class Team:
    def __init__(self, project):
        self.project = project
        self.file = project.write("team.yaml", "budget: {usd: 1, per: month}")
        self.journal = project.folder / ".evalledger" / "team.budget"

    def json(self, command, *flags, code=0):
        return json.loads(cli(command, self.file, *flags, "--json", code=code).stdout)

    def used(self):
        used = self.json("status")["used"]
        return {key[:-4]: Decimal(usd) for key, usd in used.items() if Decimal(usd)}

    def settle(self, *arguments, code=0):
        return [run["outcome"] for run in self.json("settle", *arguments, code=code)["runs"]]

    def crash(self, copy_to=None):
        """Nothing is written after the fourth request. The copy is made at the second."""
        server = self.project.server
        append = Writer.append

        def answer(request):
            if request.number == 2 and copy_to:
                shutil.copytree(self.project.journal, copy_to)
            return usual(request)

        def append_until_crash(writer, lines):
            if len(server.requests) >= 4:
                raise JournalError("crashed")
            append(writer, lines)

        server.handler = answer
        with pytest.MonkeyPatch.context() as patches:
            patches.setattr(Writer, "append", append_until_crash)
            cli("run", self.project.file, code=5)
        assert self.used()["crashed"] >= Decimal("0.01")


@pytest.fixture
def team(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("COLUMNS", "500")
    project.setup(limits=SHARED, concurrency=1)
    return Team(project)


def only_settled(usd):
    return {"settled": Decimal(usd), "total": Decimal(usd)}
