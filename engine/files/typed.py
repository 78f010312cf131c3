"""From a YAML tree to typed settings. An error names the key, its line and the nearest valid key.

`msgspec.convert` cannot do this: it takes values whose types are settled already, and here the
type that a key calls for decides how its text is read.
"""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from msgspec import inspect as types

from ..errors import Place, as_sentence, suggest
from . import numbers
from .jsontext import as_dict, as_list, dump
from .yaml_file import Node, Scalar, YamlFile

T = TypeVar("T")

_MAPPINGS = (types.StructType, types.DictType)
_BLANK = Scalar("", "null")
"""What follows a key that has nothing after its colon."""
_LARGEST_NUMBER = 10**15
_MOST_CHARACTERS_QUOTED = 60
OTHER_CURRENCY = re.compile("[€£¥₹]|EUR|GBP")


def convert(file: YamlFile, target: type[T]) -> T:
    return convert_node(file.root, target, Place(file))


def convert_node(node: Node, target: type[T], place: Place) -> T:
    return _convert(node, _type_info(target), place)


def node_of(value: object) -> Node:
    """For settings that came as JSON, so that they are read as those in a file are."""
    if isinstance(value, list):
        return [node_of(item) for item in as_list(cast(object, value))]
    if isinstance(value, dict):
        return {key: node_of(item) for key, item in as_dict(cast(object, value)).items()}
    if value is None or isinstance(value, bool | int | float):
        return Scalar(dump(value), "null" if value is None else type(value).__name__)
    return Scalar(str(value), "str")


_type_info = cache(types.type_info)


def _convert(node: Node, target: types.Type, place: Place) -> Any:
    if isinstance(target, types.AnyType):
        return untyped(node)
    # Of the types that a key allows, the first is the usual one, and the one that errors describe.
    allowed = target.types if isinstance(target, types.UnionType) else (target,)
    if isinstance(node, Scalar):
        return _from_scalar(node, allowed, place)
    if isinstance(node, list):
        return _from_list(node, allowed, place)
    return _from_mapping(node, allowed, place)


def _from_scalar(node: Scalar, allowed: tuple[types.Type, ...], place: Place) -> Any:
    usual = allowed[0]
    is_null = node.tag == "null"
    if node == _BLANK:
        # `usd:` left blank must not quietly mean no limit. Null has to be spelled out.
        if not isinstance(usual, _MAPPINGS):
            raise place.error(f"it has no value. Give {_described(usual)}, or remove the key.")
    elif is_null and types.NoneType() in allowed:
        return None

    for target in allowed:
        if not isinstance(target, (*_MAPPINGS, types.ListType, types.NoneType)):
            try:
                return _read_as(node.text, target)
            except ValueError as error:
                raise place.error(as_sentence(str(error))) from None
    if is_null and isinstance(usual, _MAPPINGS):
        return _convert({}, usual, place)
    if not is_null and isinstance(usual, types.ListType):
        return _convert([node], usual, place)  # One item needs no brackets.
    found = f'"{node.text[:_MOST_CHARACTERS_QUOTED]}"' if node.text else "nothing"
    raise place.error(f"expected {_described(usual)}, but found {found}.")


def _from_list(items: list[Node], allowed: tuple[types.Type, ...], place: Place) -> list[Any]:
    for target in allowed:
        if isinstance(target, types.ListType):
            return [
                _convert(item, target.item_type, place.at(index))
                for index, item in enumerate(items)
            ]
    raise place.error(f"expected {_described(allowed[0])}, but found a list.")


def _from_mapping(mapping: dict[str, Node], allowed: tuple[types.Type, ...], place: Place) -> Any:
    for target in allowed:
        if isinstance(target, types.StructType):
            return _struct(mapping, target, place)
        if isinstance(target, types.DictType):
            return {
                key: _convert(value, target.value_type, place.at(key))
                for key, value in mapping.items()
            }
    raise place.error(f"expected {_described(allowed[0])}, but found keys and values.")


def _struct(mapping: dict[str, Node], target: types.StructType, place: Place) -> Any:
    fields = {field.encode_name: field for field in target.fields}
    for key in mapping:
        if key not in fields:
            raise place.at(key).error(f'unknown key "{key}". {suggest(key, fields)}')
    for key, field in fields.items():
        if field.required and key not in mapping:
            raise place.error(f'the key "{key}" is missing. Add it, with {_described(field.type)}.')

    arguments: dict[str, Any] = {}
    for key, value in mapping.items():
        field = fields[key]
        arguments[field.name] = _convert(value, field.type, place.at(key))
    return target.cls(**arguments)


def _read_as(text: str, target: types.Type) -> Any:
    match target:
        case types.BoolType():
            return numbers.truth(text)
        case types.LiteralType():
            word = text.strip().lower()
            if word not in target.values:
                choices = map(str, target.values)
                raise ValueError(f'"{text}" is not allowed here. {suggest(text, choices)}')
            return word
        case types.DecimalType():
            if OTHER_CURRENCY.search(text):
                raise ValueError(
                    f'"{text}" is not in US dollars, the currency of every price and limit'
                )
            value = numbers.number(text)
            _check_range(value, least=0)
            return value
        case types.FloatType():
            value = numbers.proportion(text)
            _check_range(value, least=target.ge, above=target.gt, most=target.le)
            return float(value)
        case types.IntType():
            value = numbers.number(text)
            _check_range(value, least=target.ge, above=target.gt, most=target.le)
            if value != int(value):
                raise ValueError(f'"{text}" is not a whole number')
            return int(value)
        case _:
            return text


def _check_range(
    value: Decimal, *, least: float | None, above: float | None = None, most: float | None = None
) -> None:
    if most is None:
        most = _LARGEST_NUMBER
    if least is not None and value < least:
        raise ValueError(f"{value} is too small; the least is {least:g}")
    if above is not None and value <= above:
        raise ValueError(f"{value} is too small; it must be above {above:g}")
    if value > most:
        raise ValueError(f"{value} is too large; the most is {most:g}")


def untyped(node: Node) -> Any:
    """Where any JSON may stand, as in `params`, a value is what YAML makes of it."""
    if isinstance(node, list):
        return [untyped(item) for item in node]
    if isinstance(node, dict):
        return {key: untyped(value) for key, value in node.items()}
    match node.tag:
        case "null":
            return None
        case "bool":
            return node.text.lower() == "true"
        case "int" | "float":
            return _untyped_number(node.text)
        case _:
            return node.text


def _untyped_number(text: str) -> Any:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text.replace("_", "").removeprefix("+"))
    # Of what JSON does not take, `.5` and `5.` are numbers; `007` and `.inf` stay as written.
    if "." in text and text.lstrip("-.").rstrip(".").isdecimal():
        return float(text)
    return text


def _described(target: types.Type) -> str:
    match target:
        case types.UnionType():
            return _described(target.types[0])
        case types.StructType() | types.DictType():
            return "keys and values"
        case types.ListType():
            return "a list"
        case types.IntType() | types.FloatType() | types.DecimalType():
            return "a number"
        case types.BoolType():
            return "true or false"
        case _:
            return "text"
