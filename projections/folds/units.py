"""The latest unit for each piece of work, and people's rulings on them."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from sys import intern
from typing import ClassVar, Self, TypeVar

import msgspec
from msgspec import Struct

from ...journal.design import FrozenGrader
from ...journal.events import EDITION, AnswerLapsed, Rechecked, RunStarted, UnitWritten
from ...journal.units import Answer, Cause, Grade, Pair, Reading, Unit, Vote
from .fold import EventContext, Fold, Handlers

U = TypeVar("U", bound=Unit)


_encode = msgspec.json.Encoder().encode
# A unit is mostly asked for several times in a row.
_decode: Callable[[bytes], Unit] = lru_cache(maxsize=1024)(msgspec.json.Decoder(Unit).decode)


class FiledUnit(Struct, frozen=True, gc=False):
    packed: bytes
    """The unit's JSON, which takes a third of the memory that the unit does."""
    position: int
    """Of the event that holds the unit's texts."""
    edition: int

    @classmethod
    def of(cls, unit: Unit, position: int, edition: int) -> Self:
        # Copied, since the encoder leaves spare room at the end.
        return cls(bytes(memoryview(_encode(unit))), position, edition)

    @property
    def unit(self) -> Unit:
        return _decode(self.packed)


class FiledRuling(Struct, frozen=True, gc=False):
    ruling: Rechecked
    position: int


class FiledLapse(Struct, frozen=True, gc=False):
    lapse: AnswerLapsed
    position: int


class Units(Fold):
    latest: dict[str, dict[int, dict[str, FiledUnit]]] = {}
    """By spec, then repeat, then the content of the case."""
    superseded: list[FiledUnit] = []
    """Those whose place a later unit took. They tell what an earlier run ended with."""
    rulings: dict[str, list[FiledRuling]] = {}
    """Those on each grade, oldest first."""
    lapses: dict[str, int] = {}
    """Where each answer last lapsed."""
    all_lapses: list[FiledLapse] = []
    """Oldest first."""
    irregular: set[str] = set()
    """The contents of the cases that have had a unit which a later run might make again."""
    edition: int = EDITION
    """That of the last run to start."""

    def get(self, kind: type[U], spec: str, content: str, repeat: int) -> U | None:
        unit = self.find(spec, content, repeat)
        return unit if isinstance(unit, kind) else None

    def find(self, spec: str, content: str, repeat: int) -> Unit | None:
        """Of whatever kind."""
        filed = self.filed(spec, content, repeat)
        return filed.unit if filed else None

    def plainly_done(self, specs: Sequence[str], repeats: range) -> set[str]:
        """The contents of the regular cases that have all these units. None is unpacked."""
        first, *others = [
            self.latest.get(spec, {}).get(repeat, {}) for spec in specs for repeat in repeats
        ]
        return (first.keys() - self.irregular).intersection(*others)

    def all_of(self, spec: str) -> Iterator[FiledUnit]:
        for by_content in self.latest.get(spec, {}).values():
            yield from by_content.values()

    def lapsed_at(self, arm: str | None, case: str | None, repeat: int | None) -> int:
        """0 if that answer never has."""
        return self.lapses.get(ascii((arm, case, repeat)), 0)

    def is_outdated(self, unit: Unit) -> bool:
        """Whether it was read by rules that have since been corrected."""
        return self.latest[unit.spec][unit.repeat][unit.content].edition < EDITION

    def position(self, unit: Unit) -> int:
        """Of the event that holds the unit's texts."""
        return self.latest[unit.spec][unit.repeat][unit.content].position

    def ruling(
        self, arm: str, grader: FrozenGrader, answer: Answer, grade: Grade | None = None
    ) -> Rechecked | None:
        """The last ruling that was made on this very answer, case and grader."""
        if not self.rulings:
            return None
        made = self.rulings.get(_grade_key(arm, grader.name, answer.case, answer.repeat), [])
        tool_calls = grade.tool_calls if grade else ""
        for filed in reversed(made):
            ruling = filed.ruling
            same_answer = ruling.answer == answer.digest and ruling.content == answer.content
            same_answer &= ruling.images == answer.images
            if same_answer and (ruling.grader_spec, ruling.tool_calls) == (grader.spec, tool_calls):
                return ruling
        return None

    def last_rulings(self) -> list[Rechecked]:
        """The last on each grade, whether or not it still stands."""
        return [made[-1].ruling for made in self.rulings.values()]

    def file(self, filed: FiledUnit) -> None:
        self._file(filed, filed.unit)

    def _file(self, filed: FiledUnit, unit: Unit) -> None:
        by_content = self.latest.setdefault(unit.spec, {}).setdefault(unit.repeat, {})
        has_images = isinstance(unit, Answer) and bool(unit.images)
        if unit.cause or unit.retry or has_images or filed.edition < EDITION:
            self.irregular.add(intern(unit.content))
        if unit.content in by_content:
            self.superseded.append(by_content[unit.content])
        # All of a case's units, and its place in `Revisions`, then share one string.
        by_content[intern(unit.content)] = filed

    def file_ruling(self, filed: FiledRuling) -> None:
        ruling = filed.ruling
        key = _grade_key(ruling.arm, ruling.grader, ruling.case, ruling.repeat)
        self.rulings.setdefault(key, []).append(filed)

    def set_aside(self, event: AnswerLapsed) -> None:
        # The spec of a grade or a pair holds those of its arms.
        for spec, by_repeat in self.latest.items():
            by_content = by_repeat.get(event.repeat, {})
            if event.content in by_content and event.spec in spec.split("."):
                self.superseded.append(by_content.pop(event.content))

    def filed(self, spec: str, content: str, repeat: int) -> FiledUnit | None:
        by_repeat = self.latest.get(spec)
        if by_repeat is None or repeat not in by_repeat:
            return None
        return by_repeat[repeat].get(content)

    def _run_started(self, event: RunStarted, _: EventContext) -> None:
        self.edition = event.edition

    def _unit_written(self, event: UnitWritten, context: EventContext) -> None:
        self._file(FiledUnit.of(event.unit, context.record.position, self.edition), event.unit)

    def _answer_lapsed(self, event: AnswerLapsed, context: EventContext) -> None:
        self.lapses[ascii((event.arm, event.case, event.repeat))] = context.record.position
        self.all_lapses.append(FiledLapse(event, context.record.position))
        self.set_aside(event)

    def _rechecked(self, event: Rechecked, context: EventContext) -> None:
        self.file_ruling(FiledRuling(event, context.record.position))

    HANDLERS: ClassVar[Handlers] = {
        RunStarted: _run_started,
        UnitWritten: _unit_written,
        AnswerLapsed: _answer_lapsed,
        Rechecked: _rechecked,
    }


def _grade_key(arm: str, grader: str, case: str, repeat: int) -> str:
    """Text and not a tuple, so that the fold can be saved as JSON."""
    return ascii((arm, grader, case, repeat))


def parts_of(unit: Unit) -> Sequence[Vote | Reading]:
    """What judges or seats gave towards a unit."""
    if isinstance(unit, Grade):
        return unit.votes
    if isinstance(unit, Pair):
        return unit.readings
    return ()


def attempts_of(unit: Unit) -> list[int]:
    """Every attempt whose reply the unit used."""
    attempts = list(unit.attempts)
    for part in parts_of(unit):
        attempts += part.attempts
    return attempts


def cause_of(unit: Unit) -> Cause | None:
    """Why the unit, or the first part of it that has no result, has none."""
    if unit.cause:
        return unit.cause
    for part in parts_of(unit):
        if part.cause:
            return part.cause
    return None
