"""What a check's template expects of one case: a text, or a list.

A template that is a single `{{ ... }}` keeps its value's type, so a list stays a list. A table's
cell is always text, even if it is spelled like a list, since `[1, 2]` may be the very answer.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from msgspec import Struct

from ....errors import Place
from ....experiment.cases import Case
from ....experiment.templates.template import Condition, JsonTemplate, Template
from ....files import jsontext

# One {{ ... }} and nothing else, with any of Jinja's marks for trimming whitespace.
_ONE_EXPRESSION = re.compile(r"\s*\{\{[-+]?(?P<expression>(?:(?!\}\}).)*?)-?\}\}\s*", re.DOTALL)
_QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
# As pandas saves a list of texts in a cell.
_PYTHON_LIST = re.compile(rf"\s*+\[\s*+{_QUOTED}(?:\s*+,\s*+{_QUOTED})*+\s*+\]\s*+")


class Expected(Struct, frozen=True):
    text: str
    """For a list, its JSON."""
    items: list[Any] | None = None
    """None unless it is a list."""
    spelled_items: list[str] | None = None
    """What the items would be, if it is a cell's text that is spelled like a list of texts."""

    @property
    def texts(self) -> list[str]:
        """Each item of a list, or else the one text. Raises ValueError for an empty list."""
        if self.items is None:
            return [self.text]
        if not self.items:
            raise ValueError("the list is empty, so there is nothing to compare an answer with")
        return [jsontext.field_text(item) for item in self.items]


class ExpectedTemplate:
    def __init__(self, place: Place, source: str) -> None:
        self._template = Template(place, source)
        self.fields = self._template.fields
        self._is_text = None
        if whole := _ONE_EXPRESSION.fullmatch(source):
            self._is_text = Condition(place, f"({whole['expression']}) is string")

    def render(self, case: Case) -> Expected:
        text = self._template.render(case.fields, case.where)
        if self._is_text is None or not text.lstrip().startswith("["):
            return Expected(text)
        if self._is_text.holds(case.fields, case.where):
            return Expected(text, spelled_items=spelled_items(text))
        return Expected(text, items=jsontext.parse(text))  # A list renders as JSON.


class MakesExpected(Protocol):
    @property
    def fields(self) -> Sequence[str]: ...

    def render(self, case: Case) -> Expected: ...


class MakesJson(Protocol):
    @property
    def fields(self) -> Sequence[str]: ...

    def render(self, fields: Mapping[str, Any], where: str) -> Any: ...


class Templates(Struct, frozen=True):
    """How the texts in a check's settings are filled in from a case."""

    expected: Callable[[Place, str], MakesExpected]
    json: Callable[[Place, Any], MakesJson]


JINJA = Templates(ExpectedTemplate, JsonTemplate)


def spelled_items(text: str) -> list[str] | None:
    items = jsontext.as_list(jsontext.parse_or_none(text))
    if items and all(isinstance(item, str) for item in items):
        return items
    if _PYTHON_LIST.fullmatch(text):
        return [quoted[1:-1] for quoted in re.findall(_QUOTED, text)]
    return None
