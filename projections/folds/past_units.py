"""The units as they stood at earlier points of the journal, without reading it again."""

from collections.abc import Collection
from itertools import chain
from operator import attrgetter

from .units import FiledLapse, FiledRuling, FiledUnit, Units


class PastUnits:
    """Starts empty and moves only forwards, so a pass over every run files each unit once."""

    def __init__(self, now: Units, specs: Collection[str]) -> None:
        """It leaves out the units of other specs."""
        self.units = Units()
        self._to_come: list[FiledUnit | FiledRuling | FiledLapse] = []
        self._to_come += [filed for filed in now.superseded if filed.unit.spec in specs]
        for spec in specs:
            self._to_come += now.all_of(spec)
        self._to_come += chain.from_iterable(now.rulings.values())
        self._to_come += [filed for filed in now.all_lapses if filed.lapse.spec in specs]
        self._to_come.sort(key=attrgetter("position"), reverse=True)

    def advance_to(self, position: int) -> set[str]:
        """Returns the contents of the cases whose units or rulings changed on the way."""
        changed: set[str] = set()
        while self._to_come and self._to_come[-1].position <= position:
            filed = self._to_come.pop()
            if isinstance(filed, FiledUnit):
                self.units.file(filed)
                changed.add(filed.unit.content)
            elif isinstance(filed, FiledLapse):
                self.units.set_aside(filed.lapse)
                changed.add(filed.lapse.content)
            else:
                self.units.file_ruling(filed)
                changed.add(filed.ruling.content)
        return changed
