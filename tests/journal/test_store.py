import os
import re
import resource
import shutil
import signal
import stat
import subprocess
import sys

import lmdb
import pytest

from evalledger.journal import Journal, JournalError, chain
from evalledger.journal.blocks import unpack
from evalledger.journal.events import FORMAT, JournalCreated, RunPaused
from evalledger.journal.frames import FRAME_START
from evalledger.journal.store import Writer
from support.project import COMMAND, cli

PAGE = os.sysconf("SC_PAGE_SIZE")


def lines_of(*events):
    head, lines = chain.GENESIS.decode(), []
    for position, event in enumerate(events, 1):
        record, line = chain.seal(head, position, 0, event)
        head = record.hash
        lines.append(line)
    return lines


def many(count, size=100):
    return lines_of(
        JournalCreated(FORMAT, "id", "name"),
        *(RunPaused("code", os.urandom(size // 2).hex()) for _ in range(count)),
    )


def flip_a_bit(data):
    """In every copy of the block that holds the seventh reply."""
    damaged = bytearray(data)
    for frame in re.finditer(re.escape(FRAME_START), data):
        if any(b"reply 7x" in line for line in unpack(data[frame.start() :])):
            damaged[frame.start() + 200] ^= 1
    return damaged


DAMAGE = {
    "emptied": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: data[: 2 * PAGE].ljust(len(data), b"\0"),
    "zeroed header": lambda data: bytes(2 * PAGE) + data[2 * PAGE :],
    "bit flipped": flip_a_bit,
}


@pytest.mark.parametrize("kind", [*DAMAGE, "deleted", "rolled back"])
def test_damage_gives_exit_5_and_no_paid_call(project, server, kind):
    data = project.journal / "data.mdb"
    project.setup(10, concurrency=1).run("--pilot", 2, code=3)
    earlier = data.read_bytes()
    project.run("--pilot", 8, code=3)
    if kind == "deleted":
        data.unlink()
    elif kind == "rolled back":
        data.write_bytes(earlier)
    else:
        data.write_bytes(DAMAGE[kind](data.read_bytes()))
    process = project.fork()
    assert "the journal is damaged" in process.communicate()[1] and process.returncode == 5
    for command in ("spend", "report", "status", "verify", "export", "plan"):
        assert not cli(command, project.file, code=5).stdout
    assert len(server.requests) == 16 and "damaged" in cli("list", project.folder, code=5).stderr


def test_no_page_or_bit_can_be_damaged_into_a_crash_or_another_total(project):
    project.setup(12, concurrency=2).run()
    script = """
import pathlib, random, sys
from evalledger.engine import read_spend
from evalledger.journal import JournalError
file, page, chance = pathlib.Path(sys.argv[1]) / "data.mdb", int(sys.argv[2]), random.Random(1)
whole, right, refused = file.read_bytes(), read_spend(file.parent), 0
damaged = [whole[:at] + bytes(page) + whole[at + page :] for at in range(0, len(whole), page)]
damaged += [whole[:at] for at in range(0, len(whole), page // 2)]
headers = [at + n for at in (0, page) for n in range(170)]
headers += [at + n for at in range(0, len(whole), page) for n in range(8, 28, 2)]
for at in headers + [chance.randrange(len(whole)) for _ in range(300)]:
    damaged.append(whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :])
for content in damaged:
    file.write_bytes(content)
    try:
        assert read_spend(file.parent) == right
    except JournalError:
        refused += 1
print(refused)
"""
    assert (
        int(subprocess.check_output([sys.executable, "-c", script, project.journal, str(PAGE)]))
        > 100
    )


@pytest.mark.parametrize("kind", ["truncated", "zeroed header", "bit flipped"])
def test_salvage_saves_the_intact_prefix_and_the_run_goes_on_from_it(project, kind):
    project.setup(30, concurrency=1).run()
    whole, data, saved = (
        project.text("export"),
        project.journal / "data.mdb",
        project.folder / "saved.jsonl",
    )
    data.write_bytes(DAMAGE[kind](data.read_bytes()))
    project.text("export", "--salvage", "-o", saved)
    assert whole.startswith(saved.read_text()) and (saved.read_text() == whole) == (
        kind == "zeroed header"
    )
    assert kind != "bit flipped" or (
        "reply 7x" in whole[len(saved.read_text()) :] and "reply 5x" in saved.read_text()
    )
    cli("import", saved, project.folder / "new")
    assert project.run("--journal", project.folder / "new")["scores"][0]["passed"] == 30


def test_a_disk_that_fills_stops_the_sending_and_the_run_resumes_later(project, server):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (120_000, 120_000))

    process = project.setup(200).start(preexec_fn=small_disk)
    message = process.communicate()[1]
    assert process.returncode == 5 and "cannot be written" in message and "Traceback" not in message
    assert 0 < len(server.requests) <= project.json("spend")["attempts"]["total"] < 400
    project.assert_ledger_brackets_bill()
    assert project.run()["scores"][0]["passed"] == 200


def test_a_journal_is_not_made_on_a_full_disk(project, server, monkeypatch):
    monkeypatch.setattr(
        "evalledger.journal.store.SPARE_BYTES", shutil.disk_usage(project.folder).total
    )
    assert (
        "disk is full" in cli("run", project.setup().file, "--yes", code=5).stderr
        and not server.requests
    )


def test_the_map_grows_under_a_reader_in_another_process(tmp_path):
    lines = many(40, 1 << 20)
    script = """
import sys
from evalledger.journal import Journal
journal = Journal(sys.argv[1])
print(flush=True)
input()
print(sum(1 for _ in journal.records()))
"""
    with Writer(tmp_path, lines[:1]) as writer:
        command = [sys.executable, "-c", script, tmp_path]
        reader = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        reader.stdout.readline()
        writer.append(lines[1:])
    assert reader.communicate("\n")[0] == "41\n"


def test_a_killed_reader_does_not_make_the_file_swell(tmp_path):
    lines = many(1000)
    script = """
import lmdb, sys
transaction = lmdb.open(sys.argv[1], readonly=True).begin()
print(flush=True)
input()
"""
    with Writer(tmp_path, lines[:1]) as writer:
        with subprocess.Popen(
            [sys.executable, "-c", script, tmp_path], stdin=-1, stdout=-1
        ) as reader:
            writer.append(lines[1:2])
            reader.stdout.readline()
            reader.kill()
        for line in lines[2:]:
            writer.append([line])
    assert (tmp_path / "data.mdb").stat().st_size < 400 * PAGE


def test_an_append_out_of_order_is_an_error(tmp_path):
    lines = many(3)
    with Writer(tmp_path, lines) as writer, pytest.raises(JournalError, match="already there"):
        writer.length = 1
        writer.append(lines[1:2])


def test_readers_and_one_writer_share_a_process(tmp_path):
    lines = many(2)
    Writer(tmp_path, lines[:2]).close()
    with Journal(tmp_path) as reader, Writer(tmp_path) as writer:
        writer.append(lines[2:])
        assert reader.running and len(list(reader.records())) == 3
        with pytest.raises(JournalError, match="locked"):
            Writer(tmp_path)


def test_a_journal_is_private_and_can_be_queried_read_only(project):
    project.setup().run()
    paths = [project.journal, *project.journal.iterdir()]
    assert not [path for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077]
    expected = project.text("report", "--json")
    for path in paths:
        path.chmod(0o500 if path.is_dir() else 0o400)
    # Root ignores permissions unless it gives up this capability.
    drop = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    assert (
        subprocess.check_output([*drop, *COMMAND, "report", project.journal, "--json"], text=True)
        == expected
    )
    refused = subprocess.run(
        [*drop, *COMMAND, "run", project.file, "--yes"], capture_output=True, text=True
    )
    assert refused.returncode == 5 and "cannot be written" in refused.stderr
    project.journal.chmod(0o700)


def test_a_newer_format_is_refused_by_name(tmp_path):
    Writer(tmp_path, lines_of(JournalCreated(FORMAT + 1, "id", "name"))).close()
    assert f"format {FORMAT + 1}" in cli("spend", tmp_path, code=5).stderr


def test_some_other_lmdb_database_is_not_taken_for_an_empty_journal(tmp_path):
    lmdb.open(str(tmp_path)).close()
    assert "no events" in cli("spend", tmp_path, code=5).stderr
