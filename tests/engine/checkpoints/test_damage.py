"""A checkpoint that is damaged, or is not this journal's, changes only speed."""

import os
import random
import shutil
import time

import pytest
from msgspec.structs import replace

from evalledger.engine.checkpoints import parts
from evalledger.engine.checkpoints.encoding import pieces_of
from evalledger.engine.checkpoints.version import version_of
from evalledger.journal import checkpoint_files
from evalledger.journal.store import Journal
from support.checkpoints import (
    DAMAGE,
    checkpoints_every,
    checkpoints_in,
    lines_of,
    names_in,
    without_checkpoints,
    write_lines,
)
from support.project import cli

ALL = ["report", "standing", "state", "totals", "window"]


@pytest.fixture(autouse=True)
def close_together():
    with checkpoints_every(3):
        yield


@pytest.fixture
def ran(project):
    project.setup().run()
    assert names_in(project.journal) == ALL
    return project


def figures(project):
    return [project.text(command, "--json") for command in ("spend", "status", "report")]


def assert_as_with_none(project):
    with without_checkpoints(project.journal):
        expected = figures(project)
    assert figures(project) == expected


def forge_totals(folder, **stamp_changes):
    """It is whole, but has lost every settled attempt."""
    with Journal(folder) as journal:
        loaded = parts.load(journal, "totals")
    loaded.state.subtotals.by_kind.clear()
    stamp = replace(loaded.base, **stamp_changes)
    checkpoint_files.write(folder, "totals", stamp, pieces_of(loaded.state))


def test_damage_of_any_kind_changes_no_figure_buys_nothing_and_is_mended(ran):
    rng = random.Random(0)
    # The run may have saved it an event or two before its end, and a query saves it at the end.
    (ran.journal / "state.checkpoint").unlink()
    expected = figures(ran)
    assert names_in(ran.journal) == ALL
    whole = {path: path.read_bytes() for path in checkpoints_in(ran.journal)}
    for damage in DAMAGE:
        for path, content in whole.items():
            path.write_bytes(content)
            damage(path, rng)
        assert figures(ran) == expected, damage.__name__
        for path, content in whole.items():
            assert path.stem == "window" or path.read_bytes() == content  # Only a run saves that.
    for path, content in whole.items():
        path.write_bytes(content)
        rng.choice(DAMAGE)(path, rng)
    ran.run()
    assert len(ran.server.requests) == 6
    assert not list(ran.journal.glob("*draft*"))


def test_every_flipped_bit_and_every_cut_is_seen(ran):
    path = ran.journal / "standing.checkpoint"
    whole = path.read_bytes()
    for place in range(len(whole)):
        for content in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :],
        ):
            path.write_bytes(content)
            assert checkpoint_files.read(ran.journal, "standing") is None


def test_a_folder_in_a_checkpoints_place_is_passed_over(ran):
    expected = figures(ran)
    for path in checkpoints_in(ran.journal):
        path.unlink()
        path.mkdir()
    assert figures(ran) == expected
    ran.run()


def test_one_part_under_anothers_name_is_passed_over(ran):
    expected = figures(ran)
    shutil.copy(ran.journal / "totals.checkpoint", ran.journal / "state.checkpoint")
    assert figures(ran) == expected


def test_those_of_another_journal_or_of_a_copy_that_went_its_own_way_are_passed_over(ran):
    shutil.copytree(ran.journal, ran.folder / "copy")
    ran.cases(5)
    ran.run("--journal", ran.folder / "copy")
    ran.run("--journal", ran.folder / "another")
    ran.cases(9)
    ran.run()
    for other in ("copy", "another"):
        for path in checkpoints_in(ran.folder / other):
            shutil.copy(path, ran.journal)
        assert_as_with_none(ran)
        assert ran.json("spend")["attempts"]["total"] == 18


def test_those_ahead_of_a_journal_that_was_put_back_are_passed_over(ran):
    shutil.copytree(ran.journal, ran.folder / "backup")
    ran.cases(5)
    ran.run()
    for name in ("data.mdb", "length"):
        shutil.copy(ran.folder / "backup" / name, ran.journal)
    assert ran.json("spend")["attempts"]["total"] == 6
    assert_as_with_none(ran)


def test_those_of_the_same_events_in_other_blocks_do_not_pass_for_damage(ran):
    write_lines(ran.folder / "imported", lines_of(ran.journal))
    for path in checkpoints_in(ran.journal):
        shutil.copy(path, ran.folder / "imported")
    ran.run("--journal", ran.folder / "imported")
    assert len(ran.server.requests) == 6


def test_one_from_other_code_is_passed_over(ran):
    forge_totals(ran.journal, code="other")
    assert ran.json("spend")["attempts"]["total"] == 6


def test_the_version_follows_the_source_and_fits_nothing_once_that_is_newer_than_what_runs(
    tmp_path,
):
    source = tmp_path / "folds/ledger.py"
    source.parent.mkdir()
    source.write_text("cost = 1")
    before = version_of([tmp_path], time.time())
    assert version_of([tmp_path], time.time()) == before
    source.write_text("cost = 2")
    after = version_of([tmp_path], time.time())
    assert after != before
    assert version_of([tmp_path], time.time() - 60) not in (before, after)


def test_verify_finds_a_checkpoint_that_is_whole_but_wrong_and_says_what_to_do(ran):
    ran.text("verify")
    forge_totals(ran.journal)
    assert ran.json("spend")["attempts"]["total"] == 0  # So it is what a query reads.
    (problem,) = ran.json("verify", code=5)["problems"]
    assert "totals.checkpoint does not agree" in problem
    assert "Delete the *.checkpoint files" in problem
    for path in checkpoints_in(ran.journal):
        path.unlink()
    ran.text("verify")


def test_a_damaged_block_behind_a_checkpoint_stops_a_run_before_anything_is_sent(ran):
    data = ran.journal / "data.mdb"
    with Journal(ran.journal) as journal, journal._blocks._reading() as transaction:
        cursor = transaction.cursor()
        cursor.set_range((8).to_bytes(8))
        block = cursor.value()
    data.write_bytes(data.read_bytes().replace(block, block[:-9] + bytes(9)))
    ran.cases(4)
    assert ran.json("spend")["attempts"]["total"] == 6
    assert "the journal is damaged" in cli("run", ran.file, "--yes", code=5).stderr
    meter = ["meter", "--journal", ran.journal, "--limit-usd", "1", "--", "true"]
    assert "the journal is damaged" in cli(*meter, code=5).stderr
    assert len(ran.server.requests) == 6


def test_they_are_as_private_as_the_journal(ran):
    assert {path.stat().st_mode & 0o777 for path in checkpoints_in(ran.journal)} == {0o600}


def test_a_reader_that_may_not_write_reads_them_and_leaves_none(ran, monkeypatch):
    expected = figures(ran)
    # Root may write anywhere, whatever the modes say.
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    assert figures(ran) == expected
    for path in checkpoints_in(ran.journal):
        path.unlink()
    assert figures(ran) == expected
    assert names_in(ran.journal) == []
