import json
from datetime import datetime
from decimal import Decimal

import pytest

from evalledger.engine.audit.reconciling.reconcile import reconcile
from evalledger.engine.audit.reconciling.usage_export import read_export
from evalledger.engine.paying.appender import Appender
from evalledger.journal.design import FrozenCase, FrozenEndpoint
from evalledger.journal.events import (
    EDITION,
    AttemptCompleted,
    AttemptStarted,
    CasesFrozen,
    Exchange,
    Purpose,
    RevisionFrozen,
    RunStarted,
)
from evalledger.journal.prices import Price, Rates, Tariff
from evalledger.journal.store import Journal
from evalledger.journal.usage import Usage
from evalledger.projections.folds.state import replay

# For a million tokens: $1 of input, $5 of output, $0.10 of cache reads, $2 and $4 of writes.
PRICE = Price((Tariff(Rates(*(dimes * 10**11 for dimes in (10, 50, 1, 20, 40)))),), "file")


class HandWrittenJournal:
    """A journal of just the events that a test gives it."""

    def __init__(self, folder):
        self.folder = folder
        with Appender(folder) as appender:
            appender.create("test")

    def write(self, *events, at=0):
        """Returns the position of the last event."""
        with Appender(self.folder) as appender:
            for event in events:
                appender.append(event, at)
            appender.write_group(appender.take_group())
            return appender.state.position

    def freeze(self, design=None, edition=EDITION, **endpoints):
        """Its cases are c0 and c1, whose contents are content-0 and content-1."""
        cases = [FrozenCase(f"c{n}", f"content-{n}", {"answer": "labelled"}) for n in range(2)]
        revision = len(self.state.revisions.all) + 1
        self.write(
            CasesFrozen(tuple(cases)),
            RevisionFrozen(revision, "digest", design, endpoints, {}),
            RunStarted(revision, revision, edition=edition),
        )

    def start(self, endpoint="model", hold=None, call=None, role="arm", at=0):
        """Returns the attempt, which holds 500 tokens."""
        call = call or f"call-{self.state.position}"
        return self.write(AttemptStarted(call, Purpose(role), endpoint, hold, 500, ""), at=at)

    @property
    def records(self):
        with Journal(self.folder) as journal:
            return list(journal.records())

    @property
    def state(self):
        return replay(self.records)


@pytest.fixture
def journal(tmp_path):
    return HandWrittenJournal(tmp_path / "journal")


class Books:
    """A ledger of calls to real providers' models, and exports to hold against it."""

    def __init__(self, folder):
        self._folder = folder
        self._endpoints = {}
        self._calls = []
        self._journal = None

    def call(self, model, usd, at="2026-01-02T10:00", outcome="settled", **completion):
        """`model` is PROVIDER:NAME. `usd` is the cost, or the hold if that is not known."""
        provider, name = model.split(":", 1)
        price = None if usd is None else PRICE
        self._endpoints[model] = FrozenEndpoint("m", provider, "openai-chat", name, model, price)
        pico = None if usd is None else int(Decimal(usd) * 10**12)
        if outcome == "settled":
            completion = {"cost": pico, "usage": Usage(100, output=20)} | completion
        started = int(datetime.fromisoformat(f"{at}Z").timestamp() * 1000)
        self._calls.append((model, pico, started, outcome, {"ms": 0} | completion))

    @property
    def journal(self):
        """Written when first used, in one transaction."""
        if self._journal is None:
            self._journal = HandWrittenJournal(self._folder / "journal")
            with Appender(self._journal.folder) as appender:
                appender.append(RevisionFrozen(1, "digest", None, self._endpoints, {}), 0)
                appender.append(RunStarted(1, 1), 0)
                for number, (model, pico, at, outcome, fields) in enumerate(self._calls):
                    start = AttemptStarted(f"call-{number}", Purpose("arm"), model, pico, 500, "")
                    appender.append(start, at)
                    attempt = appender.state.position
                    end = AttemptCompleted(attempt, outcome, exchange=Exchange(), **fields)
                    appender.append(end, at)
                appender.write_group(appender.take_group())
        return self._journal

    @property
    def attempts(self):
        ledger = self.journal.state.ledger
        return [ledger.attempt_id(attempt) for attempt in ledger.entries]

    def write(self, *lines, name=None):
        """A line that is not text is written as JSON."""
        texts = [line if isinstance(line, str) else json.dumps(line) for line in lines]
        usual_name = "usage.csv" if isinstance(lines[0], str) else "usage.json"
        path = self._folder / (name or usual_name)
        path.write_text("\n".join(texts), encoding="utf-8")
        return path

    def read(self, *lines, name=None, **columns):
        return read_export(self.write(*lines, name=name), columns)

    def reconcile(self, *lines, name=None, settle=False, **columns):
        return reconcile(self.journal.folder, self.write(*lines, name=name), settle, columns)

    def verdict(self, *lines, **options):
        found = self.reconcile(*lines, **options)
        return {(True, False): "agrees", (False, False): "differs", (False, True): "unsure"}[
            found.agrees, found.unsure
        ]


@pytest.fixture
def books(tmp_path):
    return Books(tmp_path)
