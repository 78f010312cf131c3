"""The hash chain. A record is one line of JSON, the same in the store as in an export:

    {"hash":"<64 hex digits>","position":7,"at":1767225600000,"event":{...}}

Its hash is the SHA-256 of the previous hash's digits followed by the line from `"position"` on. The
bytes are hashed as stored, so no later change to an encoder can invalidate a journal.
"""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256

import msgspec

from .errors import JournalError
from .events import FORMAT, Event, JournalCreated, Record

GENESIS = b"0" * 64
HASH = slice(9, 73)
_BODY = 75
_FORMAT = re.compile(rb'"type": ?"journal_created", ?"format": ?(\d{1,9})')
_encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Record).decode


class BrokenChainError(Exception):
    """A line is not the one that belongs at its position."""


def follows(previous: bytes, line: bytes) -> bool:
    return line[:_BODY] == b'{"hash":"%b",' % sha256(previous + line[_BODY:]).hexdigest().encode()


def seal(previous: str, position: int, at: int, event: Event) -> tuple[Record, bytes]:
    body = b'"position":%d,"at":%d,"event":%b}' % (position, at, _encode(event))
    own = sha256(previous.encode() + body).hexdigest()
    return Record(own, position, at, event), b'{"hash":"%b",%b' % (own.encode(), body)


def check(lines: Iterable[bytes], source: object, after: Record | None = None) -> Iterator[Record]:
    """Decode lines, and raise at the first that does not follow from those before it."""
    previous, position = (after.hash.encode(), after.position) if after else (GENESIS, 0)
    for line in lines:
        position += 1
        if position == 1:
            _require_known_format(line, source)
        if not follows(previous, line):
            raise BrokenChainError(f"event {position} does not match its hash")
        previous = line[HASH]
        try:
            record = decode(line)
        except msgspec.DecodeError as error:
            raise JournalError(
                f"{source}: event {position} is from a newer release ({error}). Upgrade evalledger."
            ) from None
        if record.position != position or (position == 1) != isinstance(record.event, JournalCreated):
            raise BrokenChainError(f"event {position} is out of place")
        yield record
    if position == 0:
        raise BrokenChainError("it holds no events")


def _require_known_format(first_line: bytes, source: object) -> None:
    found = _FORMAT.search(first_line)
    if found and int(found[1]) > FORMAT:
        raise JournalError(
            f"{source}: the journal has format {int(found[1])}, from a newer release. "
            f"This one reads up to format {FORMAT}. Upgrade evalledger."
        )
