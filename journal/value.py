"""The base of everything that is journaled, and how such things are identified."""

from hashlib import sha256

import msgspec

_canonical = msgspec.json.Encoder(order="deterministic").encode


class Value(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Defaults are not stored, so a released default is part of the format and never changes."""


def digest(*parts: object, length: int = 20) -> str:
    """Identify JSON-like content, whatever the order of its keys."""
    return sha256(_canonical(parts)).hexdigest()[:length]
