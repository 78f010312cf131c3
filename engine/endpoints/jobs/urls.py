"""A job's URL, in which no value may leave the place that the template gives it.

Values are percent-encoded, which keeps `?`, `#`, `@` and `%` from meaning anything. But `/` and `:`
are left as they are, for ids such as `operations/12`, and no encoding disarms `..`: clients and
proxies decode it and climb. So a value that could change the server, or climb out of its part of
the path, or drop that part, is refused.

To see what each value became, the template is rendered a second time with marks around them.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from ...errors import Place
from ...experiment.templates.template import Template

# Every control character in a value is percent-encoded, so no value can imitate these.
_OPEN = "\x02"
_CLOSE = "\x03"
_VALUE = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_SEPARATOR = re.compile(r"[/\\]")  # Servers on Windows take either.
_END_OF_HOST = re.compile(r"[/?#]")
_END_OF_PATH = re.compile(r"[?#]")
_LABEL = re.compile(r"[\w-]*", re.ASCII)
_LABELS = re.compile(r"[\w.-]*", re.ASCII)
_HOST_AND_PORT = re.compile(r"[\w.-]+(:\d+)?", re.ASCII)
_SHOWN_CHARACTERS = 60


class UrlTemplate:
    def __init__(self, place: Place, source: str, *given: str) -> None:
        self._place = place
        self._template = Template(place, source, *given, url=True)
        self._marked = Template(place, source, *given, url=True, rewrite=_with_marks)
        self.fields = self._template.fields

    def render(self, fields: Mapping[str, Any], where: str, **given: str) -> str:
        url = self._template.render(fields, where, **given)
        if problem := self.problem(fields, where, **given):
            raise self._place.error(
                f"in {where}, {problem}. Correct the value or skip the case, "
                "or send the value in the query or in json."
            )
        return url

    def problem(self, fields: Mapping[str, Any], where: str, **given: str) -> str | None:
        marked = self._marked.render(fields, where, **given)
        for value in _VALUE.finditer(marked):
            before = _unmarked(marked[: value.start()])
            after = _unmarked(marked[value.end() :])
            if effect := _effect_of(before, value[1], after):
                return f'"{unquote(value[1])[:_SHOWN_CHARACTERS]}" would {effect}'
        return None


def _with_marks(tree: nodes.Template) -> nodes.Template:
    return _Marker().visit(tree)


class _Marker(NodeTransformer):
    """Puts marks around all that a template writes, apart from its own text."""

    def visit_Output(self, node: nodes.Output) -> nodes.Output:
        parts: list[nodes.Node] = []
        for part in node.nodes:
            if isinstance(part, nodes.TemplateData):
                parts.append(part)
            else:
                parts += [nodes.TemplateData(_OPEN), part, nodes.TemplateData(_CLOSE)]
        return nodes.Output(parts, lineno=node.lineno)

    def visit_FilterBlock(self, node: nodes.Node) -> list[nodes.Node]:
        opening = nodes.Output([nodes.TemplateData(_OPEN)], lineno=node.lineno)
        closing = nodes.Output([nodes.TemplateData(_CLOSE)], lineno=node.lineno)
        return [opening, node, closing]

    def visit_AssignBlock(self, node: nodes.Node) -> nodes.Node:
        """What it captures is marked later, where it is written."""
        return node

    visit_CallBlock = visit_FilterBlock
    visit_Macro = visit_AssignBlock


def _unmarked(text: str) -> str:
    return text.replace(_OPEN, "").replace(_CLOSE, "")


def _effect_of(before: str, value: str, after: str) -> str | None:
    """What harm the value does between those two parts of a URL."""
    if _END_OF_PATH.search(before):
        return None
    before = before.partition("://")[2]
    if "/" not in before:
        rest_of_host = _END_OF_HOST.split(after)[0]
        ends_a_whole_host = before and not before.endswith((".", ":", "-")) and not rest_of_host
        begins_the_path = ends_a_whole_host and value[:1] in ("/", "")
        if not begins_the_path:
            return None if _fits_in_host(before, value, rest_of_host) else "change the server"
    return _effect_in_path(before, value, _END_OF_PATH.split(after)[0])


def _fits_in_host(before: str, value: str, after: str) -> bool:
    if not before and not after:
        return bool(_HOST_AND_PORT.fullmatch(value))  # The template leaves all of it to the case.
    if before.endswith(":"):
        return value.isdigit()
    name_after = after.partition(":")[0]
    if "" in (before + value + name_after.removesuffix(".")).split("."):
        return False
    if "." in name_after or not before or before.endswith("."):
        return bool(_LABELS.fullmatch(value))
    # No domain follows. It may finish a name such as `node-`, but not add to `example.com`.
    is_unfinished = before.endswith("-") or _LABEL.fullmatch(before)
    return bool(is_unfinished and _LABEL.fullmatch(value)) or not value


def _effect_in_path(before: str, value: str, after: str) -> str | None:
    # The value, with whatever shares a segment with either end of it.
    segments = before.rpartition("/")[2] + value + after.partition("/")[0]
    names = _SEPARATOR.split(unquote(segments))
    if "." in names or ".." in names:
        return "lead to another path"
    if not any(names):
        return "leave a part of the path empty"
    return None
