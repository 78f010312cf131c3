"""`{{ field }}` in a case's own check. It is data, so it is never given to Jinja.

A slot that names one of the cases' columns is filled in, once. All other text stays as it is.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any, cast

from ....errors import Place
from ....experiment.cases import Case
from ....experiment.templates.template import strings_in
from ....files.jsontext import field_text
from ....files.names import Fields, fold
from .expected import Expected, Templates, spelled_items

_SLOT = re.compile(r"\{\{([^{}]{1,100})\}\}")
_MOST_CHARACTERS_FILLED = 1 << 22


class FieldSlots:
    def __init__(self, columns: Collection[str]) -> None:
        self._by_folded = {fold(name): name for name in columns}
        self.templates = Templates(self._text, self._json)

    def fields_in(self, value: Any) -> list[str]:
        named = map(self._column_of, _slots_in(value))
        return [name for name in named if name is not None]

    def unfilled_in(self, value: Any) -> list[str]:
        return [slot[0] for slot in _slots_in(value) if self._column_of(slot) is None]

    def fill(self, value: Any, fields: Mapping[str, Any]) -> Any:
        """A text that is one whole slot keeps the field's type. Raises ValueError."""
        filled = Fields(fields)
        size = 0
        for name in self.fields_in(value):
            if filled.get(name, self) is self:
                raise ValueError(f'there is no field "{name}"')
            size += len(field_text(filled[name]))
            if size > _MOST_CHARACTERS_FILLED:
                raise ValueError(f"its fields come to over {_MOST_CHARACTERS_FILLED:,} characters")
        return self._filled(value, filled)

    def _filled(self, value: Any, fields: Fields) -> Any:
        def text_for(slot: re.Match[str]) -> str:
            name = self._column_of(slot)
            return slot[0] if name is None else field_text(fields[name])

        if isinstance(value, list):
            return [self._filled(item, fields) for item in cast(list[Any], value)]
        if isinstance(value, dict):
            pairs = cast(dict[str, Any], value).items()
            return {key: self._filled(item, fields) for key, item in pairs}
        if not isinstance(value, str):
            return value
        whole = _SLOT.fullmatch(value)
        if whole and (name := self._column_of(whole)):
            return fields[name]
        return _SLOT.sub(text_for, value)

    def _column_of(self, slot: re.Match[str]) -> str | None:
        return self._by_folded.get(fold(slot[1]))

    def _text(self, _place: Place, source: str) -> "_Text":
        return _Text(self, source)

    def _json(self, _place: Place, value: Any) -> "_Json":
        return _Json(self, value)


def _slots_in(value: Any) -> list[re.Match[str]]:
    return [slot for text in strings_in(value) for slot in _SLOT.finditer(text)]


class _Json:
    def __init__(self, slots: FieldSlots, value: Any) -> None:
        self._slots = slots
        self._value = value
        self.fields = slots.fields_in(value)

    def render(self, fields: Mapping[str, Any], where: str) -> Any:
        return self._slots.fill(self._value, fields) if self.fields else self._value


class _Text:
    def __init__(self, slots: FieldSlots, source: str) -> None:
        self._json = _Json(slots, source)
        self.fields = self._json.fields

    def render(self, case: Case) -> Expected:
        value = self._json.render(case.fields, case.where)
        text = field_text(value)
        if isinstance(value, list):
            return Expected(text, items=cast(list[Any], value))
        return Expected(text, spelled_items=spelled_items(text) if self.fields else None)
