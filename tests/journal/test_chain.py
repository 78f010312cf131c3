from hashlib import sha256

import pytest

from evalledger.journal import JournalError, chain
from evalledger.journal.chain import BrokenChainError
from evalledger.journal.events import FORMAT, RunStarted

CREATED = '{"type":"journal_created","format":1,"id":"id","name":"name"}'
FINISHED = '{"type":"run_finished"}'


def by_the_manual(*events, positions=None):
    """Lines made as docs/journal.md describes them, without the code under test."""
    head, lines = "0" * 64, []
    for position, event in zip(positions or range(1, len(events) + 1), events, strict=True):
        body = f'"position":{position},"at":1234,"event":{event}}}'
        head = sha256((head + body).encode()).hexdigest()
        lines.append(f'{{"hash":"{head}",{body}'.encode())
    return lines


def checked(*blocks, **options):
    return [record for block in chain.check(blocks, "source", **options) for record in block]


LINES = by_the_manual(CREATED, FINISHED, FINISHED, FINISHED)


def test_a_line_is_sealed_as_the_manual_says_with_its_defaults_left_out():
    first, second = by_the_manual(CREATED, '{"type":"run_started","run":3,"revision":2}')
    record, line = chain.seal(first[9:73].decode(), 2, 1234, RunStarted(run=3, revision=2))
    assert line == second
    assert record == chain.decode(second)


def test_a_chain_is_the_same_however_it_is_cut_into_blocks():
    records = checked(LINES)
    assert [record.position for record in records] == [1, 2, 3, 4]
    assert checked([], LINES[:3], [], LINES[3:]) == records


def test_checking_can_go_on_from_a_record():
    records = checked(LINES)
    assert checked(LINES[2:], after=records[1]) == records[2:]
    assert checked(after=records[3]) == []
    with pytest.raises(BrokenChainError, match="event 2 does not match"):
        checked(LINES[2:], after=records[0])


def test_no_byte_of_a_line_can_change_unnoticed():
    line = LINES[2]
    for index in range(len(line)):
        changed = line[:index] + bytes([line[index] ^ 1]) + line[index + 1 :]
        with pytest.raises(BrokenChainError, match="event 3 does not match its hash"):
            checked(LINES[:1], [LINES[1], changed, LINES[3]])


@pytest.mark.parametrize("order", [(0, 2, 3), (0, 2, 1, 3), (0, 1, 1, 2), (1, 2, 3)])
@pytest.mark.parametrize("rehash", [True, False])
def test_a_line_that_is_dropped_moved_or_repeated_is_noticed(order, rehash):
    with pytest.raises(BrokenChainError):
        checked([LINES[index] for index in order], rehash=rehash)


def test_without_rehashing_the_hashes_are_not_looked_at():
    changed = LINES[1].replace(b'"at":1234', b'"at":4321')
    assert checked([LINES[0], changed], rehash=False)[1].at == 4321


@pytest.mark.parametrize(
    "lines", [by_the_manual(CREATED, FINISHED, positions=(1, 3)), by_the_manual(FINISHED)]
)
def test_sound_hashes_do_not_excuse_a_gap_or_a_missing_first_event(lines):
    with pytest.raises(BrokenChainError, match="out of place"):
        checked(lines)


def test_a_chain_with_no_events_is_broken():
    with pytest.raises(BrokenChainError, match="no events"):
        checked([])


def test_a_newer_format_is_named_even_if_its_hashes_are_made_another_way():
    line = b'{"event":{"type":"journal_created","format":%d}}' % (FORMAT + 1)
    with pytest.raises(JournalError, match=f"source: the journal has format {FORMAT + 1}"):
        checked([line])


def test_an_unknown_event_with_a_sound_hash_is_from_a_newer_release_and_is_not_damage():
    first, second = by_the_manual(CREATED, '{"type":"not_invented_yet"}')
    with pytest.raises(JournalError, match="an event after 1 is from a newer release"):
        checked([first], [second])
