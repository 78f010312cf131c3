"""Templates that are only text and `{{ name }}`, which most are.

They are filled without Jinja2, which takes longer to import than a thousand of them take to fill.
Whatever Jinja2 might read in another way is not plain.
"""

import re
from keyword import iskeyword
from typing import NamedTuple

_VARIABLE = re.compile(r"\{\{ *([A-Za-z_][A-Za-z0-9_]*) *\}\}")
# Jinja2 rewrites a carriage return, and a last brace would join the braces of the next variable.
_NOT_PLAIN_TEXT = re.compile(r"\{[{%#]|\{\Z|\r")
_JINJA_NAMES = ("true", "false", "none", "range", "self")


class Piece(NamedTuple):
    text: str
    is_variable: bool


def plain_pieces(source: str) -> list[Piece] | None:
    """None if the template is not plain."""
    pieces: list[Piece] = []
    for place, text in enumerate(_VARIABLE.split(source)):
        is_variable = place % 2 == 1
        if is_variable and (iskeyword(text) or text in _JINJA_NAMES):
            return None
        if not is_variable and _NOT_PLAIN_TEXT.search(text):
            return None
        if text:
            pieces.append(Piece(text, is_variable))
    return pieces
