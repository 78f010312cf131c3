"""A file's text, in whichever encoding and line ending it was saved."""

import codecs
import re
from pathlib import Path

from ..errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UTF8_LETTER = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


def read_bytes(path: Path, most_bytes: int) -> bytes:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(
                f"{path}: the file is larger than the limit of {most_bytes >> 20} MB. Split it."
            )
        with path.open("rb") as file:
            return file.read(path.stat().st_size or most_bytes)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: the file cannot be read: {error}") from None


def read_text(path: Path, most_bytes: int = 16 << 20) -> str:
    return decode(path, read_bytes(path, most_bytes))


def decode(path: Path, data: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None) or _unmarked(
        data
    )
    try:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            # Reading a file that is partly UTF-8 as Windows-1252 would garble that part.
            if encoding != "utf-8" or _UTF8_LETTER.search(data):
                raise
            text = data.decode("cp1252")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}:{line}: this is not text in one encoding. Save it as UTF-8."
        ) from None
    if text.count("\0", 0, 4096) > 16:
        raise InputError(f"{path}: this is not a text file. Save it as CSV, JSON Lines or xlsx.")
    text = text.replace("\r\n", "\n").lstrip("\ufeff").removesuffix("\x1a")
    return text if "\n" in text else text.replace("\r", "\n")


def _unmarked(data: bytes) -> str:
    even, odd = data[0:200:2].count(0), data[1:200:2].count(0)
    if 4 * max(even, odd) > len(data[:200]):
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"
