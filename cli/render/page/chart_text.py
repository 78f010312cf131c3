"""How much room a chart's text takes, and which of its ticks and marks there is room to name."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

LINE_HEIGHT = 17
_FONT_SIZE = 13
"""As in `assets/charts.css`."""
_GAP = 6


class Tick(NamedTuple):
    at: float
    label: str


def text_width(text: str) -> float:
    """At least that of bold text in the widest of the usual fonts, since we cannot measure it."""
    return _FONT_SIZE * sum(map(_ems, text))


def _ems(character: str) -> float:
    if character in "fijlrt.,:;-/'() ":
        return 0.5
    if character in "mwMW@%&" or not character.isascii():
        return 1.3 if unicodedata.category(character) == "So" else 1.11
    return 0.72 if character.islower() or character in "0123456789$_" else 0.86


def spaced(ticks: Sequence[Tick], right: float) -> list[Tick]:
    """Every tick, or every second and so on, so that none touches the next or passes `right`."""
    inside = [Tick(min(at, right - text_width(label) / 2), label) for at, label in ticks]
    for stride in range(1, len(inside)):
        kept = inside[::stride]
        if not any(map(_touch, kept, kept[1:])):
            return kept
    return inside[:1]


def _touch(left: Tick, right: Tick) -> bool:
    return right.at - left.at < (text_width(left.label) + text_width(right.label)) / 2 + _GAP


def numbered(places: Sequence[float], left: float, right: float) -> list[Tick]:
    """Numbers the places, which ascend, from 1. Those that are too close share a label."""
    labels: list[Tick] = []
    firsts: list[int] = []
    for number, place in enumerate(places, 1):
        first = number
        label = _between(place, str(number), left, right)
        while labels and _touch(labels[-1], label):
            labels.pop()
            first = firsts.pop()
            middle = (places[first - 1] + place) / 2
            label = _between(middle, f"{first}-{number}", left, right)
        labels.append(label)
        firsts.append(first)
    return labels


def _between(place: float, text: str, left: float, right: float) -> Tick:
    half = text_width(text) / 2
    return Tick(round(min(max(place, left + half), right - half), 1), text)


def ranges(numbers: Sequence[int]) -> str:
    """Such as "1-4, 7", of numbers that ascend."""
    starts = [number for number in numbers if number - 1 not in numbers]
    ends = [number for number in numbers if number + 1 not in numbers]
    parts: list[str] = []
    for start, end in zip(starts, ends, strict=True):
        parts.append(str(start) if start == end else f"{start}-{end}")
    return ", ".join(parts)
