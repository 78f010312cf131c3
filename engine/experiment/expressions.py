"""Jinja2 as it is set up here, and what is read off, or changed in, a template's syntax tree."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import jinja2
from jinja2 import nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ..files import numbers
from ..files.jsontext import as_dict, field_text


class _Environment(ImmutableSandboxedEnvironment):
    def __init__(self, show: Callable[[object], str]) -> None:
        def finalize(value: object) -> str:
            if callable(value) and not isinstance(value, jinja2.Undefined):
                raise jinja2.UndefinedError(f'there is no field "{getattr(value, "__name__", "")}"')
            return show(value)

        super().__init__(
            undefined=jinja2.StrictUndefined, keep_trailing_newline=True, finalize=finalize
        )
        # Anything random would change a call's key each time, and so buy it again.
        self.globals = {"range": self.globals["range"]}  # pyright: ignore[reportUnknownMemberType]
        del self.filters["random"]  # pyright: ignore[reportUnknownMemberType]
        self.filters.update(_number=_number, _quantity=_quantity, _truth=_truth)  # pyright: ignore[reportUnknownMemberType]

    def getattr(self, obj: Any, attribute: str) -> Any:
        """`order.items` is the field of that name, if there is one, and not the method."""
        return obj[attribute] if attribute in as_dict(obj) else super().getattr(obj, attribute)


def _quantity(value: object) -> object:
    return float(numbers.number(value)) if isinstance(value, str) else value


def _number(value: object) -> object:
    """Text that is not a number can still be unequal to one, though it cannot be more or less."""
    with suppress(ValueError):
        return _quantity(value)
    return value


def _truth(value: object) -> object:
    with suppress(ValueError):
        return numbers.truth(value) if isinstance(value, str) else value
    return value


TEXT = _Environment(field_text)
URL = _Environment(lambda value: quote(field_text(value), safe="/:"))


def read_cells_as_compared(tree: nodes.Template) -> None:
    """A table's cells are text, so `level == 3` would never hold. Read them as what they are compared with."""
    for compare in list(tree.find_all(nodes.Compare)):
        sides = [compare.expr, *(operand.expr for operand in compare.ops)]
        kinds = {kind for side in sides for kind in _literal_types(side)}
        if kinds == {bool} or (kinds and kinds <= {int, float}):
            ordered = any(operand.op in ("gt", "gteq", "lt", "lteq") for operand in compare.ops)
            name = "_truth" if kinds == {bool} else "_quantity" if ordered else "_number"
            compare.expr = _filtered(compare.expr, name)
            for operand in compare.ops:
                operand.expr = _filtered(operand.expr, name)


def as_truth(test: nodes.Node) -> nodes.Node:
    """A condition in which a cell that says "no", "FALSE" or "0" is false."""
    if isinstance(test, nodes.And | nodes.Or):
        return type(test)(as_truth(test.left), as_truth(test.right))
    return (
        nodes.Not(as_truth(test.node)) if isinstance(test, nodes.Not) else _filtered(test, "_truth")
    )


def _filtered(node: nodes.Node, name: str) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _literal_types(node: nodes.Node) -> list[type]:
    if isinstance(node, nodes.List | nodes.Tuple):
        return [kind for item in node.items for kind in _literal_types(item)]
    if isinstance(node, nodes.Neg):
        return _literal_types(node.node)
    return [node.value.__class__] if isinstance(node, nodes.Const) else []


def plain_pieces(tree: nodes.Template) -> list[tuple[bool, str]] | None:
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


def fields_through_case(tree: nodes.Template) -> list[str]:
    """Those written as `case.name`, `case["a name"]` or `case.get("name")`."""
    calls = {id(call.node): call for call in tree.find_all(nodes.Call)}
    found: list[str] = []
    for node in tree.find_all((nodes.Getattr, nodes.Getitem)):
        if not (isinstance(node.node, nodes.Name) and node.node.name == "case"):
            continue
        if isinstance(node, nodes.Getitem):
            keys = [node.arg]
        elif call := calls.get(id(node)):
            keys = call.args[:1]
        else:
            keys = [nodes.Const(node.attr)]
        found += [str(key.value) for key in keys if isinstance(key, nodes.Const)]
    return found
