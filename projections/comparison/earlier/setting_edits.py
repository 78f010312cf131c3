"""The differences between two revisions' settings, key by key."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, cast

from msgspec import Struct

from ...formatting import counted, to_json

_NAMED_SECTIONS = ("arms", "graders", "models")
_LONGEST_SHOWN_WHOLE = 60
_MOST_DIFF_LINES = 12
_LONGEST_DIFF_LINE = 200
_CHARACTERS_BEFORE_A_CHANGE = 40


class Edit(Struct, frozen=True):
    key: str
    """A setting, such as arms.new.prompt, or else what changed, such as "cases"."""
    old: Any = None
    """None if it was not set."""
    new: Any = None
    diff: list[str] = []
    """For a long text, the lines that went and came, each after "- " or "+ ". It may be cut."""
    note: str | None = None
    """For an edit that has no old and new value."""


def setting_edits(old: Any, new: Any, key: str = "") -> Iterator[Edit]:
    if old == new:
        return
    if _is_a_section(old) and _is_a_section(new):
        yield from _edits_in_section(old, new, key)
    elif _are_parallel_lists(old, new):
        for index, (one, other) in enumerate(zip(old, new, strict=True)):
            yield from setting_edits(one, other, f"{key}[{index}]")
    else:
        yield Edit(key, old, new)


def _is_a_section(value: object) -> bool:
    """Or one that is not given."""
    return value is None or isinstance(value, dict)


def _edits_in_section(
    old: dict[str, Any] | None, new: dict[str, Any] | None, key: str
) -> Iterator[Edit]:
    old = old or {}
    new = new or {}
    for name in new | old:
        inner = f"{key}.{name}" if key else name
        if key in _NAMED_SECTIONS and (name not in old or name not in new):
            yield Edit(inner, note="added" if name in new else "removed")
        else:
            yield from setting_edits(old.get(name), new.get(name), inner)


def _are_parallel_lists(old: object, new: object) -> bool:
    """Such as turns or tools. A list of plain values reads better whole."""
    if not isinstance(old, list | tuple) or not isinstance(new, list | tuple):
        return False
    one, other = cast(Sequence[object], old), cast(Sequence[object], new)
    return len(one) == len(other) and any(isinstance(item, dict) for item in one)


def with_diff(edit: Edit) -> Edit:
    """Unless both values are short."""
    old = _as_text(edit.old)
    new = _as_text(edit.new)
    has_lines = any(isinstance(each, str) and "\n" in each for each in (edit.old, edit.new))
    longest = max(len(to_json(each, indent=0)) for each in (edit.old, edit.new))
    if longest <= _LONGEST_SHOWN_WHOLE and not has_lines:
        return edit
    lines = list(_changed_lines(old, new))
    if len(lines) > _MOST_DIFF_LINES + 1:
        more = counted(len(lines) - _MOST_DIFF_LINES, "more line")
        lines = [*lines[:_MOST_DIFF_LINES], f"and {more}"]
    return Edit(edit.key, edit.old, edit.new, lines)


def _as_text(value: object) -> list[str]:
    if value is None:
        return []
    return (value if isinstance(value, str) else to_json(value)).split("\n")


def _changed_lines(old: list[str], new: list[str]) -> Iterator[str]:
    for change, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            continue
        gone = old[old_from:old_to]
        come = new[new_from:new_to]
        starts = [_first_difference(*pair) for pair in zip(gone, come, strict=False)]
        for sign, lines in (("-", gone), ("+", come)):
            for number, line in enumerate(lines):
                yield f"{sign} {_around(line, starts[number] if number < len(starts) else 0)}"


def _first_difference(one: str, other: str) -> int:
    for index, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return index
    return min(len(one), len(other))


def _around(line: str, change: int) -> str:
    """A prompt is often one long line, with its edit anywhere in it."""
    start = 0
    if change > _LONGEST_DIFF_LINE // 2:
        start = change - _CHARACTERS_BEFORE_A_CHANGE
    end = start + _LONGEST_DIFF_LINE
    before = "..." if start else ""
    after = "..." if end < len(line) else ""
    return f"{before}{line[start:end]}{after}"
