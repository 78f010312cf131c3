"""Jinja2 as it is set up here, and what is read off, or changed in, a template's syntax tree.

A table's cells are all text, so `level == 3` would never hold, and a cell that says "no" would be
true. Templates are therefore rewritten once they are parsed: the sides of a comparison, and the
parts of a condition, go through a filter that reads text as the type that the template expects.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, cast
from urllib.parse import quote

import jinja2
from jinja2 import nodes

from ....journal.value import digest
from ...files import numbers
from ...files.cells import data_in_cell
from ...files.jsontext import as_dict, field_text
from .limits import LimitedEnvironment, counted, through

_ORDERINGS = ("gt", "gteq", "lt", "lteq")


def _as_number(value: object) -> object:
    if isinstance(value, str):
        return float(numbers.number(value))
    return value


def _as_number_if_it_is_one(value: object) -> object:
    """Text that is not a number can still be unequal to one, though it cannot be more or less."""
    with suppress(ValueError):
        return _as_number(value)
    return value


def _as_bool_if_it_is_one(value: object) -> object:
    if isinstance(value, str):
        with suppress(ValueError):
            return numbers.truth(value)
    return value


def _from_json(value: object) -> object:
    """A table holds a list or an object as text, and other files hold it as it is."""
    return data_in_cell(value) if isinstance(value, str) else value


def _shuffled(items: Iterable[object]) -> list[object]:
    """The order depends on the items alone, so a prompt and a grader get the same one."""
    listed = list(items)
    seed = digest(sorted(map(field_text, listed)))
    return sorted(listed, key=lambda item: digest(seed, field_text(item)))


_CellReader = Callable[[object], object]
_CELL_READERS = (_as_number, _as_number_if_it_is_one, _as_bool_if_it_is_one)


class _Environment(LimitedEnvironment):
    def __init__(self, to_text: Callable[[object], str]) -> None:
        def finalize(value: object) -> str:
            # `order.items`, where there is no such field, must not put a method in a prompt.
            if callable(value) and not isinstance(value, jinja2.Undefined):
                name = getattr(value, "__name__", "")
                raise jinja2.UndefinedError(f'there is no field "{name}"')
            return counted(to_text(value))

        super().__init__(
            undefined=jinja2.StrictUndefined, keep_trailing_newline=True, finalize=finalize
        )
        untyped = cast(Any, self)
        # Anything random would change a call's key each time, and so buy it again.
        untyped.globals = {"range": untyped.globals["range"]}
        del untyped.filters["random"]
        untyped.filters["fromjson"] = _from_json
        untyped.filters["shuffle"] = _shuffled
        for reader in _CELL_READERS:
            untyped.filters[reader.__name__] = reader

    def getattr(self, obj: Any, attribute: str) -> Any:
        """`order.items` is the field of that name, if there is one, and not the method."""
        if attribute in as_dict(obj):
            return obj[attribute]
        return super().getattr(obj, attribute)


def _url_text(value: object) -> str:
    return quote(field_text(value), safe="/:")


TEXT = _Environment(field_text)
URL = _Environment(_url_text)


def read_cells_as_compared(tree: nodes.Template) -> None:
    """Make each comparison with a number, `true` or `false` read its cells as such."""
    for comparison in list(tree.find_all(nodes.Compare)):
        reader = _reader_for(comparison)
        if reader is None:
            continue
        comparison.expr = through(reader, comparison.expr)
        for operand in comparison.ops:
            operand.expr = through(reader, operand.expr)


def with_cells_as_truths(tree: nodes.Template) -> nodes.Template:
    for branch in tree.find_all(nodes.If):
        branch.test = _as_truth(branch.test)
    return tree


def _as_truth(test: nodes.Node) -> nodes.Node:
    """A condition in which a cell that says "no", "FALSE" or "0" is false."""
    if isinstance(test, nodes.And | nodes.Or):
        return type(test)(_as_truth(test.left), _as_truth(test.right))
    if isinstance(test, nodes.Not):
        return nodes.Not(_as_truth(test.node))
    return through(_as_bool_if_it_is_one, test)


def _reader_for(comparison: nodes.Compare) -> _CellReader | None:
    literal_types = _literal_types(comparison.expr)
    for operand in comparison.ops:
        literal_types |= _literal_types(operand.expr)
    if literal_types == {bool}:
        return _as_bool_if_it_is_one
    if not literal_types or not literal_types <= {int, float}:
        return None
    if any(operand.op in _ORDERINGS for operand in comparison.ops):
        return _as_number
    return _as_number_if_it_is_one


def _literal_types(node: nodes.Node) -> set[type]:
    if isinstance(node, nodes.Const):
        return {node.value.__class__}
    if isinstance(node, nodes.Neg):
        return _literal_types(node.node)
    found: set[type] = set()
    if isinstance(node, nodes.List | nodes.Tuple):
        for item in node.items:
            found |= _literal_types(item)
    return found


def variables_always_shown(tree: nodes.Template) -> list[str]:
    """Those that stand alone in braces, outside any condition or loop."""
    names: list[str] = []
    for output in tree.body:
        if isinstance(output, nodes.Output):
            names += [node.name for node in output.nodes if isinstance(node, nodes.Name)]
    return names


def fields_through_case(tree: nodes.Template) -> list[str]:
    """Those written as `case.name`, `case["a name"]` or `case.get("name")`."""
    # Nodes that look alike are equal, so they are told apart by identity.
    call_by_callee = {id(call.node): call for call in tree.find_all(nodes.Call)}
    fields: list[str] = []
    for lookup in tree.find_all((nodes.Getattr, nodes.Getitem)):
        if not (isinstance(lookup.node, nodes.Name) and lookup.node.name == "case"):
            continue
        key = None
        if isinstance(lookup, nodes.Getitem):
            key = lookup.arg
        elif id(lookup) not in call_by_callee:
            key = nodes.Const(lookup.attr)
        elif arguments := call_by_callee[id(lookup)].args:
            key = arguments[0]
        if isinstance(key, nodes.Const):
            fields.append(str(key.value))
    return fields


def literal_texts(source: str) -> Iterator[str]:
    """The text outside expressions and comments. What is in a raw block is meant as it is."""
    is_raw = False
    for _, token, text in TEXT.lex(source):
        if token in ("raw_begin", "raw_end"):
            is_raw = token == "raw_begin"
        elif token == "data" and not is_raw:
            yield text
