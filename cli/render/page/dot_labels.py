"""Places the labels of a chart's dots so that none covers another, or a dot."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .chart_text import LINE_HEIGHT, text_width

_DOT_RADIUS = 6
_DISTANCES = (9, 20, 32, 46, 62, 80, 100)
"""From a dot's centre to its label's edge."""
_DIRECTIONS = (0, 180, -45, 45, -135, 135, -90, 90, -20, 20, -160, 160, -70, 70, -110, 110)
"""In degrees clockwise from the right, the most readable first."""


class Box(NamedTuple):
    x: float
    """With `y`, its centre."""
    y: float
    width: float
    height: float

    def overlaps(self, other: "Box") -> bool:
        across = 2 * abs(self.x - other.x) < self.width + other.width
        return across and 2 * abs(self.y - other.y) < self.height + other.height

    def holds(self, other: "Box") -> bool:
        across = 2 * abs(self.x - other.x) <= self.width - other.width
        return across and 2 * abs(self.y - other.y) <= self.height - other.height

    def nearest_to(self, x: float, y: float) -> tuple[float, float]:
        across = min(max(x, self.x - self.width / 2), self.x + self.width / 2)
        down = min(max(y, self.y - self.height / 2), self.y + self.height / 2)
        return round(across, 1), round(down, 1)


class Label(NamedTuple):
    x: float
    """With `y`, the centre of its text."""
    y: float
    text: str
    edge: tuple[float, float]
    """Its nearest point to the dot, where the line that joins them ends."""


def placed(dots: Sequence[tuple[float, float, str]], area: Box) -> list[Label | None]:
    """Each dot is its x, its y and its text. One with no text or no room has no label."""
    taken = [Box(x, y, 2 * _DOT_RADIUS, 2 * _DOT_RADIUS) for x, y, _ in dots]
    labels: list[Label | None] = []
    for x, y, text in dots:
        label = None
        for box in _places(x, y, text_width(text) + 2) if text else ():
            if area.holds(box) and not any(map(box.overlaps, taken)):
                taken.append(box)
                label = Label(round(box.x, 1), round(box.y, 1), text, box.nearest_to(x, y))
                break
        labels.append(label)
    return labels


def _places(x: float, y: float, width: float) -> Iterator[Box]:
    for distance in _DISTANCES:
        for angle in map(math.radians, _DIRECTIONS):
            across = math.cos(angle) * (distance + width / 2)
            down = math.sin(angle) * (distance + LINE_HEIGHT / 2)
            yield Box(x + across, y + down, width, LINE_HEIGHT)
