"""The random order in which an experiment that may stop early takes its cases."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from ....journal.design import Design
from ...stats.stopping import shuffled


class CaseOrder:
    """A case's number counts in the file, and its place counts in this order. Both start at 0."""

    def __init__(self, design: Design, ids: Sequence[str]) -> None:
        assert design.decide is not None
        members: defaultdict[str, list[int]] = defaultdict(list)
        for case, name in enumerate(design.clusters or ids):
            members[name].append(case)
        self.units = [members[name] for name in shuffled(members, design.decide.seed)]
        """The numbers of the cases in each. A cluster's cases stay together."""
        self.cases = list(chain.from_iterable(self.units))
        """Each case's number, by its place."""
        self.ends: list[int] = []
        """For each unit, the place after its last case."""
        place = 0
        for unit in self.units:
            place += len(unit)
            self.ends.append(place)
