"""The hash chain. A record is one line of JSON, the same in the store as in an export:

    {"hash":"<64 hex digits>","position":7,"at":1767225600000,"event":{...}}
                              |------------------ the body ----------------|

Its hash is the SHA-256 of the previous record's hash, as hex digits, followed by its own body. The
first record follows `GENESIS`. So a record's hash vouches for every record up to it: none can be
changed, dropped or moved without changing all the hashes after it. What a chain cannot show is that
its end was cut off, which the store's length file and `verify --head` are for.

The bytes are hashed as stored, so no later change to an encoder can invalidate a journal. And since
the hash is at a fixed place in its line, a line can be checked without being decoded.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

import msgspec

from .errors import JournalError
from .events import FORMAT, Event, JournalCreated, Mark, Record

_HASH_DIGITS = 64
_HASH_START = len(b'{"hash":"')
GENESIS = b"0" * _HASH_DIGITS
HASH = slice(_HASH_START, _HASH_START + _HASH_DIGITS)
"""Where a line has its hash."""
_BODY_START = HASH.stop + len(b'",')

# Finds the format without decoding, since a newer format's events may not decode at all.
_STATED_FORMAT = re.compile(rb'"type": ?"journal_created", ?"format": ?(\d{1,9})')

_encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Record).decode


class BrokenChainError(Exception):
    """A line is not the one that belongs at its position."""


def seal(previous: str, position: int, at: int, event: Event) -> tuple[Record, bytes]:
    """The record that follows the hash `previous`, and its line."""
    body = b'"position":%d,"at":%d,"event":%b}' % (position, at, _encode(event))
    own_hash = sha256(previous.encode() + body).hexdigest()
    line = b'{"hash":"%b",%b' % (own_hash.encode(), body)
    return Record(own_hash, position, at, event), line


def seal_after(head: Record | None, at: int, event: Event) -> tuple[Record, bytes]:
    """With no `head`, it is the first."""
    if head is None:
        return seal(GENESIS.decode(), 1, at, event)
    return seal(head.hash, head.position + 1, at, event)


def mark_of(record: Record | None) -> Mark:
    assert record is not None
    return Mark(record.position, record.hash)


def follows(previous: bytes, line: bytes) -> bool:
    """Whether the line was sealed after the hash `previous`, and is unchanged."""
    expected = sha256(previous + line[_BODY_START:]).hexdigest().encode()
    return line[:_BODY_START] == b'{"hash":"%b",' % expected


def check(
    blocks: Iterable[Sequence[bytes]],
    source: object,
    after: Record | None = None,
    rehash: bool = True,
) -> Iterator[list[Record]]:
    """Decode blocks of lines, and raise at the first block that does not continue the chain.

    `source` names the journal in errors. `after` is the record before the first line, if any is.
    """
    last_hash = after.hash.encode() if after else GENESIS
    last_position = after.position if after else 0
    for lines in blocks:
        if not lines:
            continue
        if last_position == 0:
            _require_known_format(lines[0], source)
        if rehash:
            _require_hashes(lines, last_hash, last_position)
        try:
            records = list(map(decode, lines))
        except msgspec.DecodeError as error:
            raise JournalError(
                f"{source}: an event after {last_position} is from a newer release ({error}). "
                "Upgrade evalledger."
            ) from None
        if not _in_place(records, last_position):
            raise BrokenChainError(f"an event after {last_position} is out of place")
        last_hash = lines[-1][HASH]
        last_position += len(lines)
        yield records
    if last_position == 0:
        raise BrokenChainError("it holds no events")


def _require_known_format(first_line: bytes, source: object) -> None:
    found = _STATED_FORMAT.search(first_line)
    if found and int(found[1]) > FORMAT:
        raise JournalError(
            f"{source}: the journal has format {int(found[1])}, from a newer release. "
            f"This one reads up to format {FORMAT}. Upgrade evalledger."
        )


def _require_hashes(lines: Sequence[bytes], last_hash: bytes, last_position: int) -> None:
    for position, line in enumerate(lines, last_position + 1):
        if not follows(last_hash, line):
            raise BrokenChainError(f"event {position} does not match its hash")
        last_hash = line[HASH]


def _in_place(records: Sequence[Record], last_position: int) -> bool:
    first = last_position + 1
    if first == 1 and not isinstance(records[0].event, JournalCreated):
        return False
    positions = [record.position for record in records]
    return positions == list(range(first, first + len(records)))
