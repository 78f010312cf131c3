import pytest

from evalledger.engine.paying.appender import Appender


@pytest.fixture
def write_journal(tmp_path):
    """Makes a journal of the given events, which come after its first, in a temporary folder."""

    def write_journal(path, *events):
        folder = tmp_path / path
        with Appender(folder) as appender:
            appender.create(folder.name)
            appender.commit(*events)
        return folder

    return write_journal
