"""The numbers and booleans of a YAML table that its rows hold as text, such as `10.50`.

A prompt must show those as they are written, and a case's digest is of that text. But where a field
stands for JSON or for settings, they mean what they would in the experiment file.
"""

from typing import Any, cast

from ..typed import node_of
from ..yaml_file import Node, Scalar


class KeptText:
    def __init__(self) -> None:
        # By the text's identity, since it goes through JMESPath, which takes no subclass of str.
        self._scalars: dict[int, Scalar] = {}

    def add(self, scalar: Scalar) -> None:
        self._scalars[id(scalar.text)] = scalar

    def nodes_in(self, fields: dict[str, Any]) -> dict[str, Node] | None:
        """The fields that hold any, as they were written. None if there is no such field."""
        if not self._scalars:
            return None
        nodes = {name: self._node(value) for name, value in fields.items()}
        return {name: node for name, node in nodes.items() if node != node_of(fields[name])} or None

    def _node(self, value: Any) -> Node:
        if isinstance(value, list):
            return [self._node(item) for item in cast(list[Any], value)]
        if isinstance(value, dict):
            return {key: self._node(item) for key, item in cast(dict[str, Any], value).items()}
        return self._scalars.get(id(value)) or node_of(value)
