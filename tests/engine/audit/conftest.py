import pytest

from evalledger.engine.paying.appender import Appender
from evalledger.journal.design import FrozenCase
from evalledger.journal.events import (
    AttemptStarted,
    CasesFrozen,
    Purpose,
    RevisionFrozen,
    RunStarted,
)
from evalledger.journal.store import Journal
from evalledger.projections.folds.state import replay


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

    def freeze(self, design=None, **endpoints):
        """Its cases are c0 and c1, whose contents are content-0 and content-1."""
        cases = [FrozenCase(f"c{n}", f"content-{n}", {"answer": "labelled"}) for n in range(2)]
        revision = len(self.state.revisions.all) + 1
        self.write(
            CasesFrozen(tuple(cases)),
            RevisionFrozen(revision, "digest", design, endpoints, {}),
            RunStarted(revision, revision),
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
