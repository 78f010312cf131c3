"""The steps of going through every block without decoding any. Each takes the next few."""

from itertools import chain, islice
from zlib import crc32

import lmdb

from .trial_read import KEY_BYTES

_BLOCKS_AT_ONCE = 64


def digest_some(cursor: lmdb.Cursor, after: int, until: int, digest: int) -> tuple[int, int]:
    """Add the next few blocks that end after one position, and by another, to a CRC-32.

    Returns the position that it reached, and the digest. A CRC can be carried on from its value.
    """
    if not cursor.set_range((after + 1).to_bytes(KEY_BYTES)):
        return until, digest
    blocks = list(islice(cursor.iternext(), _BLOCKS_AT_ONCE))
    reached = int.from_bytes(blocks[-1][0])
    if not after < reached <= until:
        blocks = [block for block in blocks if int.from_bytes(block[0]) <= until]
        reached = until
    return reached, crc32(b"".join(chain.from_iterable(blocks)), digest)


def keys_after(cursor: lmdb.Cursor, position: int) -> list[int]:
    if not cursor.set_range((position + 1).to_bytes(KEY_BYTES)):
        return []
    keys = cursor.iternext(keys=True, values=False)
    return [int.from_bytes(key) for key in islice(keys, _BLOCKS_AT_ONCE)]


def first_lost(transaction: lmdb.Transaction, after: int, keys: list[int]) -> int | None:
    """A position in these blocks for which a search from the root finds some other block."""
    for key in keys:
        for position in (after + 1, key):
            # A new one, since a cursor that is on the right page does not go by the branches.
            cursor = transaction.cursor()
            cursor.set_range(position.to_bytes(KEY_BYTES))
            if not position <= int.from_bytes(cursor.key()) == key:
                return position
        after = key
    return None
