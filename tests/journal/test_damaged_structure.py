"""No writer starts on a file whose structure is damaged, whatever is noted or cached beside it."""

import os
import random
import shutil
import struct
import subprocess
from itertools import product

import lmdb.verify
import pytest

from evalledger.engine.paying.appender import Appender
from evalledger.engine.paying.sharing.budget_journal import BudgetJournal
from evalledger.engine.queries.budgets import BudgetPlace
from evalledger.journal import structure
from evalledger.journal.checksum import CHECKSUM_FILE
from evalledger.journal.errors import JournalError
from evalledger.journal.events import RunPaused
from evalledger.journal.store import Journal, Writer
from support import ROOT
from support.checkpoints import DAMAGE, checkpoints_every, lines_of, names_in, sealed
from support.project import COMMAND, cli
from support.records import Records

PAGE = os.sysconf("SC_PAGE_SIZE")
PAUSED = RunPaused("code", "message")


@pytest.fixture(autouse=True)
def every_journal_is_large(monkeypatch):
    monkeypatch.setattr(structure, "LARGE_BYTES", 0)
    with checkpoints_every(5):
        yield


@pytest.fixture
def folder(tmp_path):
    records = Records.running()
    for _ in range(15):
        records.pay()
    first, *others = sealed(records)
    with Writer(tmp_path / "journal", [first]) as writer:
        for line in others:
            writer.append([line])
    with Appender(writer.folder) as appender:
        appender.commit(PAUSED)
    assert {"state", "totals"} <= set(names_in(writer.folder))
    return writer.folder


def number_at(content, place, kind="Q"):
    return struct.unpack_from(kind, content, place)[0]


def roots_of(content):
    """Where the root pages of the free list and of the blocks start."""
    header = max((0, PAGE), key=lambda start: number_at(content, start + 144))
    return [number_at(content, header + place) * PAGE for place in (80, 128)]


def node_at(content, page, index):
    return page + number_at(content, page + 16 + 2 * index, "H")


def a_free_pages_number(content):
    return node_at(content, roots_of(content)[0], 0) + 24


def a_branch_key(content):
    root = roots_of(content)[1]
    assert number_at(content, root + 10, "H") == lmdb.verify.P_BRANCH
    return node_at(content, root, 1) + 14


def flipped(content, place, bit=0x80):
    return content[:place] + bytes([content[place] ^ bit]) + content[place + 1 :]


def overwrite(path, content):
    """Emptying a file first would make some file systems wait for the disk."""
    with open(path, "r+b") as file:
        file.write(content)
        file.truncate()


def rot(data, content):
    """As a failing disk does it, which leaves the file's time as it was."""
    before = data.stat()
    data.write_bytes(content)
    os.utime(data, ns=(before.st_atime_ns, before.st_mtime_ns))


def each_damage(whole):
    chance = random.Random(1)
    pages = range(0, len(whole), PAGE)
    for page in pages:
        yield whole[:page] + bytes(PAGE) + whole[page + PAGE :]
        yield whole[:page]
    places = [page + place for page in pages for place in (0, 10, 12, 14, 16)]
    places += [page + place for page in (0, PAGE) for place in range(16, 152, 8)]
    places += [chance.randrange(len(whole)) for _ in range(20)]
    for root in roots_of(whole):
        places += range(root + number_at(whole, root + 14, "H"), root + PAGE, 2)
    for place in places:
        yield flipped(whole, place, 1 << chance.randrange(8))


def test_after_any_damage_a_writer_refuses_or_keeps_every_event(folder):
    data = folder / "data.mdb"
    files = {path: path.read_bytes() for path in folder.iterdir()}
    written_at = data.stat().st_mtime_ns
    lines = lines_of(folder)
    long = RunPaused("code", random.Random(1).randbytes(2 * PAGE).hex())
    refused = kept = 0
    for content in each_damage(files[data]):
        overwrite(data, content)
        os.utime(data, ns=(written_at, written_at))
        try:
            appender = Appender(folder, needs_rows=bool(kept % 2))
        except JournalError:
            assert data.read_bytes() == content
            refused += 1
            continue
        with appender:
            appender.commit(long)
            assert not lmdb.verify.verify(str(folder))
            assert [line for block in appender.written.blocks() for line in block][:-1] == lines
        kept += 1
        for path, saved in files.items():
            overwrite(path, saved)
    assert refused > 100 and kept > 20


@pytest.mark.parametrize("place_in", [a_free_pages_number, a_branch_key])
def test_a_run_buys_nothing_on_pages_that_a_read_would_pass(project, server, place_in):
    project.setup(12, concurrency=1).run("--pilot", 8, code=3)
    data = project.journal / "data.mdb"
    whole = data.read_bytes()
    rot(data, flipped(whole, place_in(whole)))
    assert "damaged" in cli("run", project.file, "--yes", code=5).stderr
    assert len(server.requests) == 16


@pytest.fixture
def place(tmp_path):
    """Of a shared budget."""
    first, *others = (ROOT / "tests/fixtures/team-1/budget.jsonl").read_bytes().splitlines()
    place = BudgetPlace.of(tmp_path / "team.yaml")
    with Writer(place.folder, [first]) as writer:
        for line in others:
            writer.append([line])
    return place


def test_a_shared_budget_that_is_cut_short_between_turns_is_left_as_it_is(place):
    book = BudgetJournal(place)
    with book.turn():
        pass
    data = place.folder / "data.mdb"
    for length in (2 * PAGE, 0):
        os.truncate(data, length)
        with pytest.raises(JournalError, match="damaged"), book.turn():
            pass
        assert data.stat().st_size == length


def test_a_shared_budget_with_a_checkpoint_takes_no_turn_on_a_damaged_free_list(place):
    with BudgetJournal(place).turn():
        assert names_in(place.folder) == ["budget"]
    data = place.folder / "data.mdb"
    whole = data.read_bytes()
    rot(data, flipped(whole, a_free_pages_number(whole)))
    with pytest.raises(JournalError, match="damaged"), BudgetJournal(place).turn():
        pass


def test_a_branch_key_that_would_mislead_a_search_is_refused(folder):
    data = folder / "data.mdb"
    whole = data.read_bytes()
    lines = lines_of(folder)
    kept = 0
    for byte, bit in product((0, 1), range(8)):
        rot(data, flipped(whole, a_branch_key(whole) + byte, 1 << bit))
        try:
            writer = Writer(folder)
        except JournalError:
            continue
        with writer:  # A key that is one too high leads a search on to the right page.
            assert [line for block in writer.blocks() for line in block] == lines
        kept += 1
    assert kept <= 1


def test_a_file_as_its_last_writer_left_it_is_not_checked_again(folder, monkeypatch):
    monkeypatch.delattr(lmdb.verify, "verify")
    for _ in range(2):
        with Appender(folder) as appender:
            appender.commit(PAUSED)


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_the_checksum_changes_nothing(folder, damage):
    lines = lines_of(folder)
    damage(folder / CHECKSUM_FILE, random.Random(1))
    Writer(folder).close()
    assert lines_of(folder) == lines


def test_a_copy_is_checked_whatever_its_checksum_says(folder, monkeypatch):
    copy = shutil.copytree(folder, folder.with_name("copy"))
    monkeypatch.setattr(lmdb.verify, "verify", lambda *_, **__: ["checked"])
    with pytest.raises(JournalError, match="checked"):
        Writer(copy)


@pytest.mark.parametrize("commits", [0, 1])
def test_a_writer_does_not_vouch_for_what_another_program_wrote_meanwhile(folder, commits):
    data = folder / "data.mdb"
    whole = data.read_bytes()
    with Appender(folder) as appender:
        data.write_bytes(flipped(whole, a_branch_key(whole)))
        os.utime(data, ns=(1, 1))  # The clock may not have ticked since the last commit.
        appender.commit(*[PAUSED] * commits)
    with pytest.raises(JournalError, match="damaged"):
        Writer(folder)


def test_a_writer_relies_on_no_check_but_its_own(folder):
    data = folder / "data.mdb"
    whole = data.read_bytes()
    with Journal(folder) as reader:
        list(reader.records())
        rot(data, flipped(whole, a_free_pages_number(whole)))
        Writer(folder, is_checked=True).close()  # As in a budget's later turns.
        with pytest.raises(JournalError, match="damaged"):
            Writer(folder)


def test_a_query_does_not_rely_on_a_writer_that_is_still_checking(folder, monkeypatch):
    def query_meanwhile(*_, **__):
        query = subprocess.run([*COMMAND, "spend", folder], capture_output=True)
        return [f"the query's exit code was {query.returncode}"]

    os.truncate(folder / "data.mdb", 2 * PAGE)
    monkeypatch.setattr(lmdb.verify, "verify", query_meanwhile)
    with pytest.raises(JournalError, match="exit code was 5"):
        Writer(folder)
