"""The apostrophe that keeps a spreadsheet from running a cell of text as a formula."""

import re

_FORMULA = re.compile(r"\s*[-=+@']|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def guarded(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text
