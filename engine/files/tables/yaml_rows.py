"""Rows from YAML: a list of them, or a document that holds them, as in JSON."""

import re
from typing import Any

from ...errors import InputError, KeyPath
from ..text import Decoded
from ..typed import untyped
from ..yaml_file import MOST_BYTES, Node, Scalar, YamlFile
from .documents import Item, rows_at_path, rows_in_object, rows_of_list
from .reading import Reading
from .rows import Row

# A number that a prompt would show just as it is written, unlike `007`, `1.10` or `1e3`.
_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_PLAIN_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")


def read_yaml_rows(reading: Reading, decoded: Decoded) -> list[Row]:
    if len(decoded.text) > MOST_BYTES:
        raise InputError(
            f"{reading.path}: the file is larger than the limit of {MOST_BYTES >> 20} MB for "
            "YAML. Save it as JSON Lines or CSV."
        )
    file = YamlFile(reading.path, decoded)
    if reading.rows is not None:
        return rows_at_path(reading, _value(reading, file.root), reading.rows)
    if isinstance(file.root, dict):
        return rows_in_object(reading, _value(reading, file.root), file.line(()))
    if isinstance(file.root, Scalar):
        raise InputError(
            f"{reading.path}: there is no list of rows. Start each with a dash:  - question: ..."
        )
    return rows_listed_at(reading, file, (), file.root)


def rows_listed_at(reading: Reading, file: YamlFile, keys: KeyPath, nodes: list[Node]) -> list[Row]:
    """`nodes` are the items of the list that the file has at `keys`."""
    lines = [file.line((*keys, index)) for index in range(len(nodes))]
    lines_are_shared = len(set(lines)) < len(lines)
    items: list[Item] = []
    for index, node in enumerate(nodes):
        number = index + 1 if lines_are_shared else None
        items.append(Item(lines[index], _value(reading, node), number))
    return rows_of_list(reading, items)


def _value(reading: Reading, node: Node) -> Any:
    if isinstance(node, list):
        return [_value(reading, item) for item in node]
    if isinstance(node, dict):
        return {key: _value(reading, value) for key, value in node.items()}
    text = node.text
    if node.tag == "null":
        return None
    if node.tag == "bool" and text.islower():
        return text == "true"
    if node.tag == "int" and _PLAIN_INTEGER.fullmatch(text):
        return int(text)
    if node.tag == "float" and _PLAIN_DECIMAL.fullmatch(text) and str(float(text)) == text:
        return float(text)
    if not isinstance(untyped(node), str):
        reading.kept_text.add(node)
    return text
