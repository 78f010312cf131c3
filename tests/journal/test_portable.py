import json
from hashlib import sha256

from evalledger.journal import chain, frames
from evalledger.journal.events import FORMAT, JournalCreated, RunPaused
from evalledger.journal.portable import salvage
from support.project import cli
from support.server import chat


def test_export_and_import_keep_the_head_and_the_documented_hash(project, server):
    server.handler = lambda request: chat("line\u2028break \x85 \r\n caf\u00e9")
    project.setup(graders={"g": {"contains": "line"}}).run()
    saved, head = project.folder / "saved.jsonl", b"0" * 64
    project.text("export", "-o", saved)
    for line in saved.read_bytes().split(b"\n")[:-1]:
        head = sha256(head + line[line.index(b'"position"') :]).hexdigest().encode()
    saved.write_bytes(saved.read_bytes().decode().replace("\n", "\r\n").encode("utf-16"))
    assert (
        json.loads(cli("import", saved, project.folder / "new", "--json").stdout)["head"]
        == head.decode()
    )
    assert cli("report", project.folder / "new", "--json").stdout == project.text(
        "report", "--json"
    )
    assert "already" in cli("import", saved, project.journal, code=2).stderr
    saved.write_text(project.text("export").replace('"cost":200000000', '"cost":100000000', 1))
    assert "does not match its hash" in cli("import", saved, project.folder / "bad", code=5).stderr
    assert not (project.folder / "bad").exists()


def chain_of(*reasons):
    record, line = chain.seal(chain.GENESIS.decode(), 1, 0, JournalCreated(FORMAT, "id", "name"))
    lines = [line]
    for position, reason in enumerate(reasons, 2):
        record, line = chain.seal(record.hash, position, 0, RunPaused("code", reason))
        lines.append(line)
    return lines


def salvaged(folder, lines):
    """From a file with a block for each line, and nothing that LMDB could read."""
    (folder / "data.mdb").write_bytes(b"junk".join(map(frames.compress, lines)))
    return salvage(folder)


def test_salvage_puts_blocks_in_order_and_stops_at_a_gap(tmp_path):
    first, second, third, _, fifth = chain_of("b", "c", "d", "e")
    assert salvaged(tmp_path, [fifth, third, first, second, first]) == [first, second, third]
    assert salvaged(tmp_path, [second, third]) == []


def test_salvage_takes_the_longer_side_of_a_fork(tmp_path):
    for kept, lost in (("b", "x"), ("x", "b")):
        longer = chain_of(kept, "c", "d")
        assert salvaged(tmp_path, chain_of(lost, "c") + longer) == longer
