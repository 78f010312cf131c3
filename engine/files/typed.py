"""From a YAML tree to typed settings, with errors that name the key, its line and the nearest valid key."""

import re
from decimal import Decimal
from typing import Any, TypeVar

import msgspec
from msgspec import inspect as types

from ..errors import KeyPath, suggest
from . import numbers
from .yaml_file import Node, Scalar, YamlFile

T = TypeVar("T")
_MAPPINGS = (types.StructType, types.DictType)


def convert(file: YamlFile, target: type[T]) -> T:
    return _convert(file, file.root, types.type_info(target), ())


def _convert(file: YamlFile, node: Node, target: types.Type, place: KeyPath) -> Any:
    if isinstance(target, types.AnyType):
        return _untyped(node)
    options = target.types if isinstance(target, types.UnionType) else (target,)
    empty = isinstance(node, Scalar) and node.kind == "null"
    # `usd:` left blank must not quietly mean no limit. Null has to be spelled out.
    if node == Scalar("", "null") and not isinstance(options[0], _MAPPINGS):
        raise file.error(
            place, f"it has no value. Give {_described(options[0])}, or remove the key."
        )
    if (
        empty
        and node != Scalar("", "null")
        and any(isinstance(option, types.NoneType) for option in options)
    ):
        return None
    chosen = next((option for option in options if _suits(node, option)), None)
    if chosen is None:
        if empty and isinstance(options[0], _MAPPINGS):
            return _convert(file, {}, options[0], place)
        if isinstance(node, Scalar) and not empty and isinstance(options[0], types.ListType):
            return _convert(file, [node], options[0], place)
        raise file.error(place, f"expected {_described(options[0])}, but found {_found(node)}.")
    if isinstance(node, Scalar):
        try:
            return _scalar(node.text, chosen)
        except ValueError as error:
            raise file.error(
                place, str(error).removesuffix(".") + ("" if str(error)[-1] == "?" else ".")
            ) from None
    if isinstance(node, list):
        assert isinstance(chosen, types.ListType)
        return [
            _convert(file, item, chosen.item_type, (*place, index))
            for index, item in enumerate(node)
        ]
    if isinstance(chosen, types.DictType):
        return {
            key: _convert(file, item, chosen.value_type, (*place, key))
            for key, item in node.items()
        }
    assert isinstance(chosen, types.StructType)
    return _struct(file, node, chosen, place)


def _suits(node: Node, target: types.Type) -> bool:
    if isinstance(node, Scalar):
        return not isinstance(target, (*_MAPPINGS, types.ListType, types.NoneType))
    return isinstance(target, types.ListType if isinstance(node, list) else _MAPPINGS)


def _struct(file: YamlFile, node: dict[str, Node], target: types.StructType, place: KeyPath) -> Any:
    fields = {field.encode_name: field for field in target.fields}
    for key in node:
        if key not in fields:
            raise file.error((*place, key), f'unknown key "{key}". {suggest(key, fields)}')
    for key, field in fields.items():
        if field.required and key not in node:
            raise file.error(
                place, f'the key "{key}" is missing. Add it, with {_described(field.type)}.'
            )
    cls: Any = target.cls
    return cls(
        **{fields[k].name: _convert(file, v, fields[k].type, (*place, k)) for k, v in node.items()}
    )


def _scalar(text: str, target: types.Type) -> Any:
    match target:
        case types.BoolType():
            return numbers.truth(text)
        case types.LiteralType():
            if text.strip().lower() not in target.values:
                raise ValueError(
                    f'"{text}" is not allowed here. {suggest(text, map(str, target.values))}'
                )
            return text.strip().lower()
        case types.DecimalType():
            if re.search("[€£¥₹]|EUR|GBP", text):
                raise ValueError(
                    f'"{text}" is not in US dollars, the currency of every price and limit'
                )
            return _within(numbers.number(text), 0, None, None)
        case types.FloatType():
            return float(_within(numbers.proportion(text), target.ge, target.gt, target.le))
        case types.IntType():
            value = _within(numbers.number(text), target.ge, target.gt, target.le)
            if value != int(value):
                raise ValueError(f'"{text}" is not a whole number')
            return int(value)
        case _:
            return text


def _within(
    value: Decimal, least: float | None, above: float | None, most: float | None
) -> Decimal:
    most = 10**15 if most is None else most
    if least is not None and value < least:
        raise ValueError(f"{value} is too small; the least is {least:g}")
    if above is not None and value <= above:
        raise ValueError(f"{value} is too small; it must be above {above:g}")
    if value > most:
        raise ValueError(f"{value} is too large; the most is {most:g}")
    return value


def _untyped(node: Node) -> Any:
    if isinstance(node, list):
        return [_untyped(item) for item in node]
    if isinstance(node, dict):
        return {key: _untyped(item) for key, item in node.items()}
    if node.kind == "null":
        return None
    if node.kind == "bool":
        return node.text.lower() == "true"
    if node.kind in ("int", "float"):
        try:
            return msgspec.json.decode(node.text.replace("_", "").removeprefix("+"))
        except msgspec.DecodeError:
            # `.5` is a number; `007` and `.inf` stay as written.
            return (
                float(node.text)
                if node.text.lstrip("-.").rstrip(".").isdecimal() and "." in node.text
                else node.text
            )
    return node.text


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


def _found(node: Node) -> str:
    if isinstance(node, Scalar):
        return f'"{node.text[:60]}"' if node.text else "nothing"
    return "a list" if isinstance(node, list) else "keys and values"
