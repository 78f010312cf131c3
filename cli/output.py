"""Writing results and notes. Users' text cannot act on the terminal, and a closed pipe is no error."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from ..engine.errors import InputError
from ..projections.formatting import to_json

STDOUT = Path("-")
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    """Control characters and text-direction overrides, spelled out."""
    return _ACTIVE.sub(
        lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n")
    )


def stream_of(err: bool) -> TextIO:
    return sys.stderr if err else sys.stdout


def write(data: str | bytes, err: bool = False, flush: bool = True) -> bool:
    """False once nobody is reading. Bytes are for machines, and text follows the terminal's encoding."""
    stream = stream_of(err)
    try:
        stream.buffer.write(
            data if isinstance(data, bytes) else data.encode(stream.encoding, "replace")
        )
        if flush:
            stream.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if isinstance(error, BrokenPipeError) or err:
            return False
        raise InputError(f"The output cannot be written: {error.strerror}.") from None
    return True


def note(text: str) -> None:
    write(inert(text) + "\n", err=True)


def json_line(value: object, indent: int = 0) -> bytes:
    return (
        _ACTIVE.sub(lambda found: f"\\u{ord(found[0]):04x}", to_json(value, indent)) + "\n"
    ).encode()


def print_json(value: object) -> None:
    write(json_line(value, indent=2))


def save(path: Path, chunks: Iterable[bytes]) -> None:
    """A file that is already there is replaced only by a complete new one. `-` is standard output."""
    if path == STDOUT:
        if all(write(chunk, flush=False) for chunk in chunks):
            write(b"")
        return
    direct = path.exists() and not path.is_file()
    draft = path if direct else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.writelines(chunks)
            if not direct:
                draft.replace(path.resolve())
        finally:
            if not direct:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: the file cannot be written: {error.strerror}.") from None
