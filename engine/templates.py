"""Jinja2 templates over a case's fields. A field's own text is never rendered as a template."""

from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from .errors import InputError, suggest
from .files.jsontext import as_dict, as_list, dump, storable_text
from .files.yaml_file import Place, YamlFile


def field_text(value: object) -> str:
    """A value as it appears in a prompt: text as it is, nothing for null, and the rest as JSON."""
    if isinstance(value, str) or value is None:
        return value or ""
    if isinstance(value, bool | dict | list):
        return dump(value)  # pyright: ignore[reportUnknownArgumentType]
    return str(value)


def _url_text(value: object) -> str:
    return quote(field_text(value), safe="/:")


def _environment(finalize: Callable[[object], str]) -> jinja2.Environment:
    environment = ImmutableSandboxedEnvironment(
        undefined=jinja2.StrictUndefined, finalize=finalize, keep_trailing_newline=True
    )
    # Anything random would change a call's key each time, and so buy it again.
    environment.globals = {"range": environment.globals["range"]}  # pyright: ignore[reportUnknownMemberType]
    del environment.filters["random"]  # pyright: ignore[reportUnknownMemberType]
    return environment


_TEXT, _URL = _environment(field_text), _environment(_url_text)


class Template:
    """`given` names the variables that come from the engine. `case` always holds all of the fields."""

    def __init__(self, file: YamlFile, place: Place, source: str, *given: str, url: bool = False) -> None:
        self._file, self._place = file, place
        try:
            tree = _TEXT.parse(source)
            self._template = (_URL if url else _TEXT).from_string(source)
        except (jinja2.TemplateSyntaxError, RecursionError) as error:
            cure = "Write a literal {{ or {# inside {% raw %}...{% endraw %}."
            raise file.error(place, f"the template is not valid: {error}. {cure}") from None
        self.variables = meta.find_undeclared_variables(tree)
        self._pieces = None if url else _plain_pieces(tree)
        free = self.variables - {*given, "case"}
        names = [node.name for node in tree.find_all(nodes.Name) if node.name in free]
        self.fields = list(dict.fromkeys([*names, *_through_case(tree)]))
        """The fields that it uses, in order of appearance."""

    def render(self, fields: Mapping[str, Any], where: str, **given: object) -> str:
        """`where` names the row, for the error."""
        values = {"case": fields, **fields, **given}
        if self._pieces is not None and self.variables <= values.keys():
            return "".join([field_text(values[text]) if is_name else text for is_name, text in self._pieces])
        try:
            return storable_text(self._template.render(values))
        except Exception as error:  # An expression can raise whatever Python can.
            missing = next((name for name in self.fields if name not in fields), None)
            if missing and isinstance(error, jinja2.UndefinedError):
                raise self.error(f'{where} has no field "{missing}". {suggest(missing, fields)}') from None
            raise self.error(f"the template fails on {where}: {error}.") from None

    def error(self, message: str) -> InputError:
        return self._file.error(self._place, message)


class Condition(Template):
    """A Jinja2 expression that is true or false of a case."""

    def __init__(self, file: YamlFile, place: Place, source: str) -> None:
        bare = source.strip().removeprefix("{{").removesuffix("}}")
        super().__init__(file, place, f"{{% if {bare} %}}1{{% endif %}}")

    def holds(self, fields: Mapping[str, Any], where: str) -> bool:
        return bool(self.render(fields, where))


class JsonTemplate:
    """JSON whose strings are templates. A string that is one whole field keeps that field's type."""

    def __init__(self, file: YamlFile, place: Place, value: Any, *given: str) -> None:
        self._value = value
        self._templates = {text: Template(file, place, text, *given) for text in _strings(value)}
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


def _plain_pieces(tree: nodes.Template) -> list[tuple[bool, str]] | None:
    """Most templates are only text and names, and joining those is ten times as quick as rendering."""
    pieces: list[tuple[bool, str]] = []
    for node in tree.find_all(nodes.Node):
        if isinstance(node, nodes.Name) and node.name not in ("range", "self"):
            pieces.append((True, node.name))
        elif isinstance(node, nodes.TemplateData):
            pieces.append((False, node.data))
        elif not isinstance(node, nodes.Output):
            return None
    return pieces


def _through_case(tree: nodes.Template) -> list[str]:
    """Fields written as `case.name` or `case["a name"]`."""
    found: list[str] = []
    for node in tree.find_all((nodes.Getattr, nodes.Getitem)):
        if isinstance(node.node, nodes.Name) and node.node.name == "case":
            if isinstance(node, nodes.Getattr):
                found.append(node.attr)
            elif isinstance(node.arg, nodes.Const):
                found.append(str(node.arg.value))
    return found
