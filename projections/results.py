"""The latest unit for each piece of work, and people's rulings on them."""

from collections.abc import Sequence
from typing import TypeVar

from ..journal.events import Rechecked, Record, UnitWritten
from ..journal.revision import FrozenGrader
from ..journal.units import Answer, Cause, Grade, Pair, Reading, Unit, Vote

U = TypeVar("U", bound=Unit)
_Key = tuple[str, int]
_NONE: dict[_Key, tuple[Unit, int]] = {}


class Results:
    def __init__(self) -> None:
        self._units: dict[str, dict[_Key, tuple[Unit, int]]] = {}
        self.rulings: dict[tuple[str, str, str, int], list[Rechecked]] = {}
        """By arm, grader, case and repeat."""

    def apply(self, record: Record) -> None:
        match event := record.event:
            case UnitWritten(unit=unit):
                self._units.setdefault(unit.spec, {})[unit.content, unit.repeat] = unit, record.position
            case Rechecked():
                self.rulings.setdefault((event.arm, event.grader, event.case, event.repeat), []).append(event)
            case _:
                pass

    def get(self, kind: type[U], spec: str, content: str, repeat: int) -> U | None:
        found = self._units.get(spec, _NONE).get((content, repeat))
        return found[0] if found and isinstance(found[0], kind) else None

    def done(self, spec: str, content: str, repeat: int) -> bool:
        found = self._units.get(spec, _NONE).get((content, repeat))
        return found is not None and not found[0].retry

    def position(self, unit: Unit) -> int:
        """Of the event that holds the unit's texts."""
        return self._units[unit.spec][unit.content, unit.repeat][1]

    def ruling(self, arm: str, grader: FrozenGrader, answer: Answer) -> Rechecked | None:
        for ruling in reversed(self.rulings.get((arm, grader.name, answer.case, answer.repeat), ())):
            if (ruling.answer, ruling.content, ruling.grader_spec) == (answer.digest, answer.content, grader.spec):
                return ruling
        return None


def parts_of(unit: Unit) -> Sequence[Vote | Reading]:
    return unit.votes if isinstance(unit, Grade) else unit.readings if isinstance(unit, Pair) else ()


def attempts_of(unit: Unit) -> list[int]:
    """Every attempt whose reply the unit used."""
    return [*unit.attempts, *(attempt for part in parts_of(unit) for attempt in part.attempts)]


def cause_of(unit: Unit) -> Cause | None:
    """Why the unit, or the first part of it that has no result, has none."""
    return unit.cause or next((part.cause for part in parts_of(unit) if part.cause), None)
