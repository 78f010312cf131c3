"""A reader has a child process try a large journal's ends, in place of the whole check."""

import os
import sys

import pytest

from evalledger.journal import structure, trial_read
from evalledger.journal.errors import JournalError
from evalledger.journal.store import Journal, Writer
from support.checkpoints import sealed
from support.records import Records

PAGE = 4096


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(structure, "LARGE_BYTES", 0)
    records = Records.running()
    for _ in range(40):
        records.pay()
    first, *others = sealed(records)
    with Writer(tmp_path / "journal", [first]) as writer:
        for line in others:
            writer.append([line])
    return tmp_path / "journal"


def test_a_digest_can_be_carried_on_in_steps(folder):
    with Writer(folder) as writer:
        whole = writer.digest(80)
        assert writer.digest(80, after=30, earlier=writer.digest(30)) == whole != writer.digest(79)


def test_what_is_behind_the_end_is_checked_before_it_is_read(folder, monkeypatch):
    monkeypatch.setattr(trial_read, "LAST_EVENTS", 10)
    checked = []
    monkeypatch.setattr(structure, "check_whole", lambda *_: checked.append(True))
    with Journal(folder) as journal:
        journal.record(1)
        journal.record(80)
        assert not checked
        journal.record(20)
        assert checked


def test_a_zeroed_page_or_a_cut_is_an_error_or_does_no_harm(folder):
    data = folder / "data.mdb"
    whole = data.read_bytes()
    with Journal(folder) as journal:
        digest = journal.digest(80)
    refused = 0
    places = range(2 * PAGE, len(whole), PAGE)
    zeroed = [whole[:place] + bytes(PAGE) + whole[place + PAGE :] for place in places]
    for number, content in enumerate([*zeroed, whole[: len(whole) // 2]]):
        data.write_bytes(content)
        os.utime(data, ns=(number, number))
        try:
            with Journal(folder) as journal:
                assert journal.digest(80) == digest
        except JournalError as error:
            assert "damaged" in str(error)
            refused += 1
    assert refused > len(zeroed) // 2


def test_where_no_child_can_be_started_the_whole_structure_is_checked(folder, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(folder / "missing"))
    with Journal(folder) as journal:
        assert len(list(journal.records())) == journal.last_position
