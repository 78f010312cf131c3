"""Which of the experiment's arms and graders may have spent money that the ledger has not seen.

That is a Python or command arm that has answered with no call and no reported cost, and any Python
that had a provider's SDK loaded, unless the meter serves that one.
`max_usd: 0` is the user's word that one is free.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, ClassVar, Literal

from msgspec import Struct, field

from ...journal.design import Design, FrozenArm, FrozenGrader
from ...journal.events import RevisionFrozen, RunStarted, UnitWritten
from ...journal.units import Answer
from .fold import EventContext, Fold, Handlers
from .ledger import Entry

Section = Literal["arms", "graders"]
CodeKind = Literal["python", "command", "metered", "tools"]


class Unmetered(Struct):
    section: Section
    name: str
    kind: CodeKind
    sdk: str | None = None


class _Code(Struct, frozen=True):
    """An arm or a grader that is users' own code, and is not said to be free."""

    section: Section
    name: str
    kind: CodeKind
    spec: str


class _Revision(Struct, frozen=True):
    codes: list[_Code] = []
    free_arms: list[str] = []


class _Work(Struct):
    """What the units of one spec have shown."""

    answered: bool = False
    metered: bool = False
    sdk: str | None = None


class OwnCode(Fold):
    by_revision: dict[int, _Revision] = {}
    """For each revision of an experiment."""
    last_run: _Revision = field(default_factory=_Revision)
    work: dict[str, _Work] = {}
    """By the spec of an arm or a grader that has ever been users' code."""

    def unmetered(self) -> list[Unmetered]:
        """In the experiment as it was last run."""
        found: list[Unmetered] = []
        for code in self.last_run.codes:
            work = self.work[code.spec]
            if work.sdk or (work.answered and not work.metered):
                found.append(Unmetered(code.section, code.name, code.kind, work.sdk))
        return found

    def names(self) -> list[str]:
        return [code.name for code in self.unmetered()]

    def is_unmetered_arm(self, name: str) -> bool:
        return any(code.section == "arms" and code.name == name for code in self.unmetered())

    def is_free_arm(self, name: str) -> bool:
        return name in self.last_run.free_arms

    def _revision_frozen(self, event: RevisionFrozen, _: EventContext) -> None:
        if not isinstance(event.design, Design):
            return
        codes = [
            *_codes("arms", event.design.arms, event.settings),
            *_codes("graders", event.design.graders, event.settings),
        ]
        for code in codes:
            self.work.setdefault(code.spec, _Work())
        arms = event.settings.get("arms", {})
        free_arms = [name for name, settings in arms.items() if _is_free(settings)]
        self.by_revision[event.revision] = _Revision(codes, free_arms)

    def _run_started(self, event: RunStarted, _: EventContext) -> None:
        self.last_run = self.by_revision.get(event.revision, self.last_run)

    def _unit_written(self, event: UnitWritten, context: EventContext) -> None:
        unit = event.unit
        # A grade's spec ends with that of its grader.
        work = self.work.get(unit.spec.rpartition(".")[2])
        if work is None:
            return
        work.sdk = work.sdk or unit.sdk
        if isinstance(unit, Answer) and not unit.retry:
            work.answered = True
            if work.metered:
                return  # So the totals of a checkpoint need none of its attempts' rows.
            entries = context.ledger.entries
            work.metered = any(_is_metered(entries[each], context) for each in unit.attempts)
            # Such an answer's calls came to the meter too, though none gave it a reply.
            work.metered |= bool(unit.also_called) or unit.cause == "limit"

    HANDLERS: ClassVar[Handlers] = {
        RevisionFrozen: _revision_frozen,
        RunStarted: _run_started,
        UnitWritten: _unit_written,
    }


def _codes(
    section: Section, members: Sequence[FrozenArm | FrozenGrader], settings: dict[str, Any]
) -> Iterator[_Code]:
    for member in members:
        if kind := _kind_of(settings.get(section, {}).get(member.name, {})):
            yield _Code(section, member.name, kind, member.spec)


def _is_free(settings: dict[str, Any]) -> bool:
    return "max_usd" in settings and not Decimal(settings["max_usd"])


def _kind_of(settings: dict[str, Any]) -> CodeKind | None:
    """From the settings and not the design, since the first release's designs do not say."""
    if _is_free(settings):
        return None
    if settings.get("meter"):
        return "metered"
    if "python" in settings:
        return "python"
    tools: list[Any] | str = settings.get("tools", [])
    if isinstance(tools, list) and any("python" in tool for tool in tools):
        return "tools"
    return "command" if "command" in settings else None


def _is_metered(entry: Entry, context: EventContext) -> bool:
    """A command's own attempt counts only if it said what it spent."""
    if context.ledger.endpoints[entry.endpoint].wire != "command":
        return True
    return entry.cost is not None or entry.usage is not None or entry.credits is not None
