"""A YAML file as a tree whose scalars are still text, with the line of every key.

The type that a key calls for decides how its text is read, so `no`, `007` and `1.10` are never changed
behind the user's back.
"""

import re
from pathlib import Path
from typing import Any, cast

from msgspec import Struct
from ruamel.yaml import YAML
from ruamel.yaml import nodes as raw
from ruamel.yaml.error import YAMLError

from ..errors import InputError, KeyPath
from .jsontext import MOST_DEPTH, storable_text
from .text import read_text

MOST_NODES = 200_000
MOST_BYTES = 16 << 20


class Scalar(Struct, frozen=True):
    text: str
    kind: str
    """What YAML 1.2 makes of it: str, int, float, bool, null or timestamp."""


Node = Scalar | list["Node"] | dict[str, "Node"]


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._folder = path.parent.absolute()
        self._lines: dict[KeyPath, int] = {}
        self._nodes = self._characters = 0
        self.root = self._node(self._compose(read_text(path, MOST_BYTES)), ())

    @property
    def folder(self) -> Path:
        """As the user wrote it, unless their Python has since changed the working folder."""
        return self.path.parent if self.path.parent.absolute() == self._folder else self._folder

    def error(self, place: KeyPath, message: str) -> InputError:
        known = next(
            (place[:end] for end in range(len(place), 0, -1) if place[:end] in self._lines), None
        )
        where = f"{self.path}:{self._lines[known]}" if known else str(self.path)
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)[1:]
        return InputError(f"{where}: {key}: {message}" if key else f"{where}: {message}")

    def _compose(self, text: str) -> Any:
        # The parser takes quadratic time over a long run of brackets, so those are refused first.
        if re.search(rf"(?:[\[{{]\s*+){{{MOST_DEPTH}}}", text):
            raise self._too_deep()
        try:
            try:
                return _compose(text)
            except YAMLError:
                if (spaced := _with_spaces(text)) == text:
                    raise
                return _compose(spaced)
        except RecursionError:
            raise self._too_deep() from None
        except YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or str(error).splitlines()[0]
            if re.search(r"(?m)^ *\t", text):
                problem += "; the file indents with tabs, which are read as 4 spaces"
            raise InputError(
                f"{self.path}{f':{mark.line + 1}' if mark else ''}: this is not valid YAML: {problem}.\n"
                'Check the indentation, and quote text that holds ": " or starts with a bracket.'
            ) from None

    def _too_deep(self) -> InputError:
        return InputError(f"{self.path}: the file is nested more than {MOST_DEPTH} deep.")

    def _node(self, node: Any, place: KeyPath, depth: int = 0) -> Node:
        if node is None:
            raise InputError(f"{self.path}: the file is empty.")
        if depth > MOST_DEPTH:
            raise self._too_deep()
        value: Any = node.value
        self._nodes += 1
        self._characters += len(value)
        if self._nodes > MOST_NODES or self._characters > 4 * MOST_BYTES:
            raise InputError(
                f"{self.path}: its aliases expand past the limit of {MOST_NODES:,} values or 64 MB."
            )
        self._lines.setdefault(place, node.start_mark.line + 1)
        tag = str(node.tag)
        if tag.startswith("!") or "python/" in tag:
            raise self.error(place, f'the tag "{tag}" is not supported. Quote the value.')
        if isinstance(node, raw.ScalarNode):
            # JSON spells an emoji as two escapes, which YAML leaves as two halves.
            text = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            return Scalar(storable_text(text), tag.rpartition(":")[2])
        if isinstance(node, raw.SequenceNode):
            return [
                self._node(item, (*place, index), depth + 1) for index, item in enumerate(value)
            ]
        return self._mapping(value, place, depth + 1)

    def _mapping(self, pairs: list[tuple[Any, Any]], place: KeyPath, depth: int) -> dict[str, Node]:
        own: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        for key, value in pairs:
            name: Any = key.value
            if not isinstance(name, str):
                raise self.error(
                    place, 'a value that starts with {{ needs quotes, as in "{{ question }}".'
                )
            if str(key.tag).endswith(":merge"):
                parent = self._node(value, place, depth)
                for each in parent if isinstance(parent, list) else [parent]:
                    if not isinstance(each, dict):
                        raise self.error(place, "<< can merge only mappings.")
                    merged = each | merged
                continue
            first = self._lines.get((*place, name))
            self._lines[*place, name] = key.start_mark.line + 1
            if name in own:
                raise self.error(
                    (*place, name), f"duplicate key; line {first} has it too. Keep one."
                )
            own[storable_text(name)] = self._node(value, (*place, name), depth)
        return merged | own


def _compose(text: str) -> Any:
    return cast(Any, YAML(typ="safe", pure=True)).compose(text)


def _with_spaces(text: str) -> str:
    """YAML forbids tabs and no-break spaces around keys, but editors and web pages put them there."""
    text = re.sub(
        r"(?m)^[ \t\u00a0]+", lambda found: found[0].replace("\u00a0", " ").expandtabs(4), text
    )
    text = re.sub(r"(?m)^( *(?:-|[^\s:]+:))[\t\u00a0]+", r"\1 ", text)
    return re.sub(r"(?m)\t+(?=#|$)", " ", text)
