"""Jinja2 templates over a case's fields. A field's own text is never rendered as a template."""

from collections.abc import Mapping
from typing import Any

import jinja2
from jinja2 import meta, nodes

from ..errors import InputError, Place, suggest
from ..files.jsontext import as_dict, as_list, field_text, storable_text
from .expressions import (
    TEXT,
    URL,
    as_truth,
    fields_through_case,
    plain_pieces,
    read_cells_as_compared,
)


class Template:
    def __init__(self, place: Place, source: str, *given: str, url: bool = False) -> None:
        """`given` names the variables that come from the engine. `case` holds all the fields."""
        self._place = place
        environment = URL if url else TEXT
        try:
            tree = self._parse(source)
            tree.set_environment(environment)
            self._template = environment.from_string(tree)
        except (jinja2.TemplateSyntaxError, RecursionError) as error:
            cure = "Write a literal {{ or {# inside {% raw %}...{% endraw %}."
            raise place.error(f"the template is not valid: {error}. {cure}") from None
        self.variables = meta.find_undeclared_variables(tree)
        self._pieces = None if url else plain_pieces(tree)
        free = self.variables - {*given, "case"}
        names = [node.name for node in tree.find_all(nodes.Name) if node.name in free]
        self.fields = list(dict.fromkeys([*names, *fields_through_case(tree)]))
        """The fields that it uses, in order of appearance."""

    def _parse(self, source: str) -> nodes.Template:
        read_cells_as_compared(tree := TEXT.parse(source))
        return tree

    def render(self, fields: Mapping[str, Any], where: str, **given: object) -> str:
        """`where` names the row, for the error."""
        values = {"case": fields, **fields, **given}
        if self._pieces is not None and self.variables <= values.keys():
            return "".join(
                [field_text(values[text]) if is_name else text for is_name, text in self._pieces]
            )
        try:
            return storable_text(self._template.render(values))
        except Exception as error:  # An expression can raise whatever Python can.
            missing = next((name for name in self.fields if name not in fields), None)
            if missing and isinstance(error, jinja2.UndefinedError):
                raise self.error(
                    f'{where} has no field "{missing}". {suggest(missing, fields)}'
                ) from None
            raise self.error(f"the template fails on {where}: {error}.") from None

    def error(self, message: str) -> InputError:
        return self._place.error(message)


class Condition(Template):
    """A Jinja2 expression that is true or false of a case."""

    def __init__(self, place: Place, source: str) -> None:
        bare = source.strip().removeprefix("{{").removesuffix("}}")
        super().__init__(place, f"{{% if {bare} %}}1{{% endif %}}")

    def _parse(self, source: str) -> nodes.Template:
        tree = super()._parse(source)
        for branch in tree.find_all(nodes.If):
            branch.test = as_truth(branch.test)
        return tree

    def holds(self, fields: Mapping[str, Any], where: str) -> bool:
        return bool(self.render(fields, where))


class JsonTemplate:
    """JSON whose strings are templates. A string that is one whole field keeps that field's type."""

    def __init__(self, place: Place, value: Any, *given: str) -> None:
        self._value = value
        self._templates = {text: Template(place, text, *given) for text in _strings(value)}
        self.fields = [name for template in self._templates.values() for name in template.fields]

    def render(self, fields: Mapping[str, Any], where: str, **given: object) -> Any:
        def fill(value: Any) -> Any:
            if isinstance(value, str):
                name = value.removeprefix("{{").removesuffix("}}").strip()
                if value.startswith("{{") and name in fields and name not in given:
                    return fields[name]
                return self._templates[value].render(fields, where, **given)
            if items := as_list(value):
                return [fill(item) for item in items]
            return {key: fill(item) for key, item in as_dict(value).items()} or value

        return fill(self._value)


def _strings(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    return [text for item in (*as_list(value), *as_dict(value).values()) for text in _strings(item)]
