"""Jinja2 templates over a case's fields. A field's own text is never rendered as a template."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from ...errors import InputError, Place, suggest
from ...files.cells import data_in_cell
from ...files.jsontext import as_dict, as_list, field_text
from .plain import plain_pieces

if TYPE_CHECKING:
    from .compiled import CompiledTemplate, Rewrite

_OPENS_A_LIST = re.compile(r"""\[\s*["'{\]]""")


class Template:
    def __init__(
        self,
        place: Place,
        source: str,
        *given: str,
        url: bool = False,
        rewrite: "Rewrite | None" = None,
    ) -> None:
        """`given` names the variables that come from the engine. `case` holds all the fields."""
        self._place = place
        self._source = source
        self._url = url
        self._rewrite = rewrite
        # A URL's values have to be escaped.
        self._pieces = None if url or rewrite else plain_pieces(source)
        if self._pieces is None:
            names = self._compiled.variables
            always_shown = self._compiled.always_shown
            through_case = self._compiled.through_case
        else:
            names = always_shown = [piece.text for piece in self._pieces if piece.is_variable]
            through_case = []
        self.variables = set(names)
        from_case = self.variables - {*given, "case"}
        bare_names = [name for name in names if name in from_case]
        self.fields = list(dict.fromkeys([*bare_names, *through_case]))
        """The fields that it uses, in order of appearance."""
        self.always_shown = [name for name in always_shown if name in from_case]
        """Those of them that no case can do without."""

    @cached_property
    def _compiled(self) -> "CompiledTemplate":
        from .compiled import compiled

        try:
            return compiled(self._source, self._url, self._rewrite)
        except ValueError as error:
            raise self.error(str(error)) from None

    def render(self, fields: Mapping[str, Any], where: str, **given: object) -> str:
        """`where` names the row, for the error."""
        values = {"case": fields, **fields, **given}
        if self._pieces is not None and self.variables <= values.keys():
            texts: list[str] = []
            for text, is_variable in self._pieces:
                texts.append(field_text(values[text]) if is_variable else text)
            return "".join(texts)
        template = self._compiled
        try:
            return template.render(values)
        except Exception as error:  # An expression can raise whatever Python can.
            raise self._failure(error, fields, where) from None

    def error(self, message: str) -> InputError:
        return self._place.error(message)

    def _failure(self, error: Exception, fields: Mapping[str, Any], where: str) -> InputError:
        from .compiled import as_sentence, is_about_a_missing_name

        missing = next((name for name in self.fields if name not in fields), None)
        if missing and is_about_a_missing_name(error):
            return self.error(f'{where} has no field "{missing}". {suggest(missing, fields)}')
        return self.error(f"the template fails on {where}: {as_sentence(error)}")


class Condition(Template):
    """A Jinja2 expression that is true or false of a case."""

    def __init__(self, place: Place, source: str) -> None:
        from .expressions import with_cells_as_truths

        expression = source.strip().removeprefix("{{").removesuffix("}}")
        branch = "{% if " + expression + " %}1{% endif %}"
        super().__init__(place, branch, rewrite=with_cells_as_truths)

    def holds(self, fields: Mapping[str, Any], where: str) -> bool:
        return bool(self.render(fields, where))


class JsonTemplate:
    """JSON whose strings are templates. A string that is one whole field keeps the field's type."""

    def __init__(self, place: Place, value: Any, *given: str) -> None:
        self._value = value
        self._templates = {source: Template(place, source, *given) for source in strings_in(value)}
        self.fields: list[str] = []
        for template in self._templates.values():
            self.fields += template.fields

    def render(self, fields: Mapping[str, Any], where: str, **given: object) -> Any:
        def fill(value: Any) -> Any:
            if isinstance(value, list):
                return [fill(item) for item in cast(list[Any], value)]
            if isinstance(value, dict):
                return {key: fill(item) for key, item in cast(dict[str, Any], value).items()}
            if not isinstance(value, str):
                return value
            name = value.removeprefix("{{").removesuffix("}}").strip()
            if value.startswith("{{") and name in fields and name not in given:
                return fields[name]
            return self._templates[value].render(fields, where, **given)

        return fill(self._value)


class DataTemplate:
    """A template that may stand for a list: a field that is one, or text that spells one out."""

    def __init__(self, place: Place, source: str) -> None:
        self._template = JsonTemplate(place, source.strip())
        self.fields = self._template.fields

    @classmethod
    def of_column(cls, place: Place, source: str) -> "DataTemplate":
        """A column may also be given by its bare name."""
        if "{" not in source:
            source = "{{ case[" + repr(source.strip()) + "] }}"
        return cls(place, source)

    def render(self, fields: Mapping[str, Any], where: str) -> Any:
        """Raises ValueError for text that only begins as a list does."""
        value = self._template.render(fields, where)
        if not isinstance(value, str):
            return value
        text = value.strip()
        return data_in_cell(text) if _OPENS_A_LIST.match(text) else text


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in (*as_list(value), *as_dict(value).values()):
        yield from strings_in(item)


def optional_template(place: Place, source: str | None, *given: str) -> Template | None:
    """For a key that a section may leave out, such as a system prompt."""
    return None if source is None else Template(place, source, *given)


def fields_of(*templates: Template | None) -> list[str]:
    """The fields of a case that the templates use, in order."""
    fields: list[str] = []
    for template in templates:
        if template:
            fields += template.fields
    return fields
