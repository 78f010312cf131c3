"""The hash chain. A record is one line of JSON, the same in the store as in an export:

    {"hash":"<64 hex digits>","position":7,"at":1767225600000,"event":{...}}

Its hash is the SHA-256 of the previous hash's digits followed by the line from `"position"` on. The
bytes are hashed as stored, so no later change to an encoder can invalidate a journal.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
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


def check(
    blocks: Iterable[Sequence[bytes]],
    source: object,
    after: Record | None = None,
    rehash: bool = True,
) -> Iterator[list[Record]]:
    """Decode blocks of lines, and raise at the first line that does not follow from those before it."""
    previous, position = (after.hash.encode(), after.position) if after else (GENESIS, 0)
    for lines in filter(None, blocks):
        if position == 0:
            _require_known_format(lines[0], source)
        sound = (
            list(map(follows, [previous, *[line[HASH] for line in lines]], lines)) if rehash else []
        )
        if False in sound:
            raise BrokenChainError(
                f"event {position + 1 + sound.index(False)} does not match its hash"
            )
        try:
            records = list(map(decode, lines))
        except msgspec.DecodeError as error:
            raise JournalError(
                f"{source}: an event after {position} is from a newer release ({error}). Upgrade evalledger."
            ) from None
        in_order = [record.position for record in records] == list(
            range(position + 1, position + 1 + len(lines))
        )
        if not in_order or (position == 0 and not isinstance(records[0].event, JournalCreated)):
            raise BrokenChainError(f"an event after {position} is out of place")
        previous, position = lines[-1][HASH], position + len(lines)
        yield records
    if position == 0:
        raise BrokenChainError("it holds no events")


def _require_known_format(first_line: bytes, source: object) -> None:
    found = _FORMAT.search(first_line)
    if found and int(found[1]) > FORMAT:
        raise JournalError(
            f"{source}: the journal has format {int(found[1])}, from a newer release. "
            f"This one reads up to format {FORMAT}. Upgrade evalledger."
        )
