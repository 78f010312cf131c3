"""The apostrophe that keeps a spreadsheet from running a cell of text as a formula."""

import re

# How a formula may start. Text that starts with an apostrophe of its own is guarded too, so that
# taking the guard off gives the same text back.
_FORMULA_START = re.compile(r"\s*[-=+@']|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def guarded(text: str) -> str:
    if _FORMULA_START.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def unguarded(text: str) -> str:
    if text.startswith("'") and _FORMULA_START.match(text, pos=1):
        return text[1:]
    return text
