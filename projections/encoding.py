"""Figures as JSON: dollars are decimal strings, and times are ISO 8601 in UTC."""

from datetime import UTC, datetime

import msgspec

_encode = msgspec.json.Encoder(enc_hook=str).encode


def to_json(value: object, indent: int = 2) -> str:
    """A spend, a report, a plan or any part of one, as `--json` prints it."""
    encoded = _encode(value)
    return (msgspec.json.format(encoded, indent=indent) if indent else encoded).decode()


def timestamp(at: int) -> str:
    return datetime.fromtimestamp(at // 1000, UTC).strftime("%Y-%m-%dT%H:%M:%S") + f".{at % 1000:03d}Z"
