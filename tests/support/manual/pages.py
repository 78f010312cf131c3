"""A page's comments and fenced blocks, in order."""

import re
import textwrap
from dataclasses import dataclass

_WHERE_THEY_STAND = ("start", "run", "reply", "batches")
_ABOUT_A_BLOCK = (
    *("exit", "file", "append", "merge", "replace", "shows"),
    *("serves", "needs", "outside", "under", "not settings"),
)
_PART = re.compile(
    r"^ *<!--(?P<comment>[^\n]*)--> *$"
    r"|^ *(?P<fence>```+|~~~+) *(?P<language>\w*)[^\n]*\n(?P<text>.*?)^ *(?P=fence) *$",
    re.MULTILINE | re.DOTALL,
)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


class PageError(AssertionError):
    def __init__(self, line, problem):
        super().__init__(f"line {line}: {problem}")


@dataclass
class Comment:
    line: int
    name: str
    value: str


@dataclass
class Command:
    line: int
    text: str
    shown: str
    exit_code: int


@dataclass
class Block:
    line: int
    language: str
    text: str
    notes: dict  # The comments about it.

    def commands(self):
        before, *pieces = _COMMAND.split(self.text)
        if before.strip() or not pieces:
            raise PageError(self.line, "a console block must start with a $ line.")
        texts, outputs = pieces[::2], pieces[1::2]
        codes = self.notes.get("exit", "0 " * len(texts)).split()
        if len(codes) != len(texts):
            raise PageError(self.line, f"give an exit code for each of the {len(texts)} commands.")
        line = self.line + 1
        for text, shown, code in zip(texts, outputs, codes, strict=True):
            yield Command(line, text, shown, int(code))
            line += 1 + text.count("\n") + shown.count("\n")


def parts_of(text):
    notes = {}
    for found in _PART.finditer(text):
        line = text.count("\n", 0, found.start()) + 1
        if found["fence"]:
            yield Block(line, found["language"], textwrap.dedent(found["text"]), notes)
            notes = {}
            continue
        name, _, value = (each.strip() for each in found["comment"].partition(":"))
        if name not in _WHERE_THEY_STAND + _ABOUT_A_BLOCK or not value:
            raise PageError(line, f"{found[0]} is none of the comments that the tests know.")
        if name in _WHERE_THEY_STAND:
            yield Comment(line, name, value)
        else:
            notes[name] = value


def blocks_of(text):
    return [part for part in parts_of(text) if isinstance(part, Block)]
