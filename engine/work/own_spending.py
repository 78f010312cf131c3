"""Warns, as early as it is known, of users' code whose spending we will not see.

Much is known before the run: a function that does not take `llm`, a command with no path to its
cost, an SDK that the code imports. An SDK that some library loads later is noticed when the
function returns. The report works from the journal, in `projections/folds/unmetered.py`.
"""

from collections.abc import Iterator

from ...projections.folds.state import State
from ...projections.folds.unmetered import Unmetered
from ...projections.views.warnings.unmetered import unmetered_notice
from ..diagnostics import log
from ..experiment.settings import ArmSettings, GraderSettings, Settings, ToolSettings
from ..usercode.loading import UserFunction
from ..usercode.sdks import SdkWatch, sdks_imported_by
from .workload import Workload


class OwnSpending:
    """What one function may spend by itself."""

    def __init__(self, known: Unmetered, takes_llm: bool, is_free: bool) -> None:
        self.known = known
        self._takes_llm = takes_llm
        self._is_free = is_free

    @property
    def sdk(self) -> str | None:
        return self.known.sdk

    @property
    def is_unmetered(self) -> bool:
        if self._is_free:
            return False
        # Most Python graders only compare, and nobody expects a call of them.
        makes_no_call = self.known.section == "arms" and not self._takes_llm
        if self.known.kind == "tools":
            makes_no_call = False
        return makes_no_call or self.sdk is not None

    def note_sdks(self, loaded: set[str]) -> None:
        """These were loaded while the function ran.

        Functions share a process, so one that ran beside it may have loaded them. All are warned
        of, since to pick one could leave the real spender out.
        """
        if not loaded or self.sdk is not None:
            return
        was_warned_of = self.is_unmetered
        self.known.sdk = min(loaded)
        if self.is_unmetered and not was_warned_of:
            log.warning(unmetered_notice(self.known).message, code="unmetered")


class OwnSpendings:
    """For all the functions of an experiment. It must be made before any of them is imported."""

    def __init__(self) -> None:
        self._watch = SdkWatch()
        self._all: list[OwnSpending] = []
        self._sdks_by_source: dict[bytes, set[str]] = {}

    def of(
        self,
        name: str,
        settings: ArmSettings | GraderSettings | ToolSettings,
        function: UserFunction,
        takes_llm: bool,
    ) -> OwnSpending:
        """For a function that has just been imported."""
        loaded = self._watch.newly_loaded()
        # A module that an earlier function imported has loaded its SDKs already.
        sources = b"".join(function.sources.values())
        sdks = self._sdks_by_source.setdefault(sources, set())
        sdks |= loaded | sdks_imported_by(function.sources)
        section = "graders" if isinstance(settings, GraderSettings) else "arms"
        kind = "tools" if isinstance(settings, ToolSettings) else "python"
        known = Unmetered(section, name, kind, min(sdks, default=None))
        spending = OwnSpending(known, takes_llm, is_free=settings.max_usd == 0)
        self._all.append(spending)
        return spending

    def unmetered(self) -> list[Unmetered]:
        return [spending.known for spending in self._all if spending.is_unmetered]


def unreported_commands(settings: Settings) -> Iterator[Unmetered]:
    for name, arm in settings.arms.items():
        if arm.command and arm.max_usd != 0 and not arm.given("cost", "usage", "meter"):
            yield Unmetered("arms", name, "command")


def known_to_be_unmetered(settings: Settings, workload: Workload, state: State) -> list[Unmetered]:
    """From the code itself, and from what the same code has done in earlier runs."""
    known = list(workload.unmetered)
    if workload.design == state.revisions.design:
        for code in state.own_code.unmetered():
            section = settings.arms if code.section == "arms" else settings.graders
            if section[code.name].max_usd != 0:
                known.append(code)
    return list({(code.section, code.name): code for code in known}.values())
