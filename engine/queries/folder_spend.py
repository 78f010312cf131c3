"""The ledger of every journal under a folder.

Journals are read one at a time, and only their groups are kept. Copies of a journal have the same
first record, and are read one after another, so that what they share can be counted once.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from ...journal.errors import JournalError
from ...journal.events import Record
from ...journal.store import Journal
from ...projections.folds.ledger import Ledger
from ...projections.views.joint_spend import Copies, joined, noting_starts, part_by_kind
from ...projections.views.period import Period, WorkInPeriod
from ...projections.views.spend import Spend, fold_spending, spend_of
from .folders import JOURNALS_FOLDER, is_rehearsal
from .searching import journals_under


class Counted(Struct, frozen=True):
    """A journal that is in the figures, with any copies of it."""

    journal: str
    experiments: list[str]
    """As `--by experiment` names them."""
    unmetered: list[str]


class Copy(Struct, frozen=True):
    journal: str
    of: str
    shared_attempts: int
    """Those that a copy before it has too. This and the next are of its whole life."""
    own_attempts: int


class FolderSpend(Spend, frozen=True, kw_only=True):
    """Its own figures and groups are of real spend only."""

    simulated_total: Spend
    journals: list[Counted]
    copies: list[Copy]
    unreadable: list[str]
    """For each journal or folder that could not be read, why not."""


Folding = Callable[[Journal, Iterable[Record]], tuple[Ledger, list[str]]]
"""Gives a journal's ledger, and the names of its unmetered arms and graders."""


def _fold_only_spending(_: Journal, records: Iterable[Record]) -> tuple[Ledger, list[str]]:
    return fold_spending(records)


class _Account(Struct, frozen=True):
    """What one journal and its copies have spent."""

    journal: Path
    names: list[str]
    real: Spend
    simulated: Spend


def spend_under(
    folder: Path, by: Sequence[str], period: Period, fold: Folding = _fold_only_spending
) -> FolderSpend:
    reader = _Reader(by, period, fold)
    journals = journals_under(folder, reader.unreadable)
    accounts: list[_Account] = []
    for copies in reader.sets_of_copies(journals):
        if account := reader.account_of(copies):
            accounts.append(account)

    uses = Counter(_plain_name(each.journal, name) for each in accounts for name in each.names)
    real: list[Spend] = []
    simulated: list[Spend] = []
    counted: list[Counted] = []
    for account in accounts:
        labels = {name: _label(account.journal, name, folder, uses) for name in account.names}
        real.append(_relabelled(account.real, labels))
        simulated.append(_relabelled(account.simulated, labels))
        counted.append(Counted(str(account.journal), [*labels.values()], account.real.unmetered))
    found = FolderSpend(
        **asdict(joined(real, by)),
        simulated_total=joined(simulated, by),
        journals=counted,
        copies=reader.copies,
        unreadable=reader.unreadable,
    )
    return period.noted_in(found)


class _Reader:
    def __init__(self, by: Sequence[str], period: Period, fold: Folding) -> None:
        self._by = by
        self._period = period
        self._fold = fold
        self.copies: list[Copy] = []
        self.unreadable: list[str] = []

    def sets_of_copies(self, journals: Iterable[Path]) -> list[list[Path]]:
        """In each, the likeliest original comes first."""
        by_first_hash: defaultdict[str, list[Path]] = defaultdict(list)
        for path in journals:
            try:
                with Journal(path) as journal:
                    if journal.is_budget:
                        continue  # What it records is on the runs' own ledgers.
                    first = next(journal.records())
            except JournalError as error:
                self.unreadable.append(str(error))
                continue
            by_first_hash[first.hash].append(path)
        return [sorted(paths, key=_usual_place_first) for paths in by_first_hash.values()]

    def account_of(self, paths: Sequence[Path]) -> _Account | None:
        """None if no copy can be read."""
        copies = Copies()
        ledgers: list[Ledger] = []
        unmetered: dict[str, None] = {}
        original: Path | None = None
        for path in paths:
            starts: dict[int, str] = {}
            try:
                ledger, unseen = self._read(path, starts if len(paths) > 1 else None)
            except JournalError as error:
                self.unreadable.append(str(error))
                continue
            if len(paths) > 1:
                ledger, shared = copies.add(ledger, starts)
                if original:
                    own = len(starts) - shared
                    self.copies.append(Copy(str(path), str(original), shared, own))
            original = original or path
            ledgers.append(ledger)
            unmetered |= dict.fromkeys(unseen)
        return self._account(original, ledgers, list(unmetered)) if original else None

    def _read(self, path: Path, starts: dict[int, str] | None) -> tuple[Ledger, list[str]]:
        work = WorkInPeriod(self._period)
        with Journal(path) as journal:
            records = work.watching(journal.records())
            if starts is not None:
                records = noting_starts(records, starts)
            ledger, unmetered = self._fold(journal, records)
        return ledger, unmetered if work.was_seen else []

    def _account(self, journal: Path, ledgers: Sequence[Ledger], unmetered: list[str]) -> _Account:
        names: set[str] = set()
        real: list[Spend] = []
        simulated: list[Spend] = []
        for whole in ledgers:
            names.update(whole.experiments.values() or [whole.journal_name])
            ledger = self._period.part_of(whole)
            real.append(spend_of(part_by_kind(ledger, simulated=False), self._by, unmetered))
            simulated.append(spend_of(part_by_kind(ledger, simulated=True), self._by))
        return _Account(journal, sorted(names), joined(real, self._by), joined(simulated, self._by))


def _usual_place_first(journal: Path) -> tuple[bool, int]:
    return journal.parent.name != JOURNALS_FOLDER, len(journal.parts)


def _plain_name(journal: Path, name: str) -> str:
    return f"{name}.simulated" if is_rehearsal(journal) else name


def _label(journal: Path, name: str, top: Path, uses: Counter[str]) -> str:
    """An experiment goes by its name, unless another journal has that name too."""
    name = _plain_name(journal, name)
    if uses[name] == 1:
        return name
    path = journal.relative_to(top)
    if path.parts[-2:] == (JOURNALS_FOLDER, name):
        return (path.parent.parent / name).as_posix()
    return f"{name} ({path.as_posix()})"


def _relabelled(spend: Spend, labels: dict[str, str]) -> Spend:
    if "experiment" not in spend.by:
        return spend
    groups = [replace(group, experiment=labels[str(group.experiment)]) for group in spend.groups]
    return replace(spend, groups=groups)
