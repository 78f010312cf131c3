"""Forgeries of a batch whose chain is sound."""

import re

import msgspec
import pytest

from evalledger.journal import Journal, chain
from evalledger.journal.store import Writer
from support.project import cli

ACCEPTED = rb'"type":"batch_accepted"(,"batch":"[^"]+"),"batch_id":"[^"]+"'
SENDING = rb'"type":"batch_sending"(,"batch":"[^"]+").*'


@pytest.mark.parametrize(
    ("true", "forged", "problem"),
    [
        (rb'"cost":(\d+)', rb'"cost":1\1', "its cost does not follow"),
        (rb'("attempt_started".*),"batch":"[^"]+"', rb"\1", "at batch rates, but is in no batch"),
        (ACCEPTED, rb'"type":"batch_sending"\1,"address":""', "a batch that was never accepted"),
        (ACCEPTED, rb'"type":"batch_ended"\1,"ending":"unsent"', "items that are still open"),
        (SENDING, rb'"type":"batch_accepted"\1,"batch_id":"x"}', "had been created already"),
    ],
)
def test_verify_finds_it(batched, true, forged, problem):
    project = batched.setup(cases=1)
    project.run("--batch")
    head, lines = chain.GENESIS.decode(), []
    with Journal(project.journal) as journal:
        for record in journal.records():
            event = msgspec.Raw(re.sub(true, forged, msgspec.json.encode(record.event)))
            sealed, line = chain.seal(head, record.position, record.at, event)
            head, lines = sealed.hash, [*lines, line]
    Writer(project.folder / "forged", lines).close()
    assert problem in " ".join(cli("verify", project.folder / "forged", code=5).stdout.split())
