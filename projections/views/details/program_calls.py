"""Which attempts belong in a transcript, and in what order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec import Struct

from ....journal.design import Design, FrozenArm
from ....journal.events import Purpose
from ....journal.units import Answer
from ...folds.ledger import Entry
from ...folds.state import State


class Calls(Struct, frozen=True):
    """Those of one transcript."""

    purpose: Purpose
    entries: list[Entry]


class ProgramCalls:
    """Those that a program made for itself, as a metered arm or under `evalledger meter`.

    A case also has those of its answers that had turns, images or tools.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self._by_purpose: defaultdict[Purpose, list[Entry]] = defaultdict(list)
        for entry in state.ledger.entries.values():
            if self._is_a_programs(entry):
                self._by_purpose[entry.purpose].append(entry)
        self._contents = cache(self._contents_in)

    def _is_a_programs(self, entry: Entry) -> bool:
        endpoint = self._state.ledger.endpoints[entry.endpoint]
        return endpoint.relayed or entry.purpose.role == "program"

    def runs(self) -> list[int]:
        """Those that made any."""
        return sorted({entry.run for entries in self._by_purpose.values() for entry in entries})

    def of_run(self, run: int) -> list[Calls]:
        """By purpose, in the order that each first called."""
        found: list[Calls] = []
        for purpose, entries in self._by_purpose.items():
            if in_run := [entry for entry in entries if entry.run == run]:
                found.append(Calls(purpose, in_run))
        return sorted(found, key=lambda calls: calls.entries[0].attempt)

    def of_case(self, case: str) -> Iterator[Calls]:
        """For each answer that has any."""
        revisions = self._state.revisions
        if revisions.design is None or revisions.design_revision is None:
            return
        content = self._contents(revisions.design_revision).get(case)
        if content is None:
            return
        for repeat in range(revisions.design.repeats):
            for arm in revisions.design.arms:
                purpose = Purpose("arm", case, repeat, arm.name, round=revisions.design.round)
                if entries := self._of_answer(purpose, arm, content, repeat):
                    yield Calls(purpose, entries)

    def _of_answer(
        self, purpose: Purpose, arm: FrozenArm, content: str, repeat: int
    ) -> list[Entry]:
        made = self._by_purpose.get(purpose, [])
        current = [entry for entry in made if self._is_current(entry, arm, content)]
        answer = self._state.units.get(Answer, arm.spec, content, repeat)
        if answer is None:
            return current
        entries = self._state.ledger.entries
        used = [entries[attempt] for attempt in answer.attempts]
        if answer.has_transcript:
            return used
        used = list(filter(self._is_a_programs, used))
        written = self._state.units.position(answer)
        before = [entry for entry in current if entry.attempt < written]
        return _merged(used, _beside(used, before))

    def _is_current(self, entry: Entry, arm: FrozenArm, content: str) -> bool:
        """Whether neither the arm nor the case has been edited since."""
        design = self._state.revisions.numbered(entry.revision).design
        if not isinstance(design, Design) or all(each.spec != arm.spec for each in design.arms):
            return False
        return self._contents(entry.revision).get(entry.purpose.case or "") == content

    def _contents_in(self, revision: int) -> dict[str, str]:
        revisions = self._state.revisions
        design = revisions.numbered(revision).design
        contents = design.cases if isinstance(design, Design) else ()
        return {revisions.cases[content].id: content for content in contents}


def _beside(used: Sequence[Entry], made: Sequence[Entry]) -> list[Entry]:
    """An answer lists only the replies that it used, and not the attempts that failed on the way.

    Those are earlier tries at the same calls, and whatever else its last run made for it.
    """
    attempts = {entry.attempt for entry in used}
    calls = {entry.call for entry in used}
    others = [entry for entry in made if entry.attempt not in attempts]
    return [entry for entry in others if entry.call in calls or entry.run == made[-1].run]


def _merged(used: Sequence[Entry], others: Sequence[Entry]) -> list[Entry]:
    """The answer's own order stands, since a program may ask for saved replies in a new order."""
    waiting = list(reversed(others))
    merged: list[Entry] = []
    for entry in used:
        while waiting and waiting[-1].attempt < entry.attempt:
            merged.append(waiting.pop())
        merged.append(entry)
    return merged + waiting[::-1]
