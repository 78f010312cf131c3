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
from ...journal.store import Journal
from ...projections.folds.entries import Entries
from ...projections.folds.ledger import Ledger
from ...projections.folds.state import State
from ...projections.views.spending.joint_spend import Copies, joined, noting_starts, part_by_kind
from ...projections.views.spending.period import Period
from ...projections.views.spending.spend import Spend, fold_spending, spend_of
from ...projections.views.spending.summed_spend import (
    needs_rows,
    real_and_simulated,
    summed,
    summed_spend,
)
from ..checkpoints.folding import read_totals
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
    of_is_original: bool = True
    """False if nothing says which of the two came first."""


class FolderSpend(Spend, frozen=True, kw_only=True):
    """Its own figures and groups are of real spend only."""

    simulated_total: Spend
    journals: list[Counted]
    copies: list[Copy]
    unreadable: list[str]
    """For each journal or folder that could not be read, why not."""


Folding = Callable[[Journal], State]
"""Gives a journal's state, which needs no rows."""


class _Part(Struct, frozen=True):
    """What was spent in one journal, or in one of several copies that cannot be told apart."""

    owners: tuple[Path, ...]
    names: list[str]
    real: Spend
    simulated: Spend


class _Account(Struct, frozen=True):
    """What one journal and its copies have spent."""

    journal: Path
    parts: list[_Part]
    unmetered: list[str]


def spend_under(
    folder: Path, by: Sequence[str], period: Period, fold: Folding = read_totals
) -> FolderSpend:
    reader = _Reader(by, period, fold)
    journals = journals_under(folder, reader.unreadable)
    accounts: list[_Account] = []
    for copies in reader.sets_of_copies(journals):
        if account := reader.account_of(copies):
            accounts.append(account)

    parts = [part for account in accounts for part in account.parts]
    uses = Counter(_plain_name(part.owners[0], name) for part in parts for name in part.names)
    real: list[Spend] = []
    simulated: list[Spend] = []
    counted: list[Counted] = []
    for account in accounts:
        experiments: list[str] = []
        for part in account.parts:
            labels = {name: _label(part.owners, name, folder, uses) for name in part.names}
            real.append(_relabelled(part.real, labels))
            simulated.append(_relabelled(part.simulated, labels))
            experiments += labels.values()
        counted.append(Counted(str(account.journal), experiments, account.unmetered))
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
        if len(paths) == 1 and not needs_rows(self._by):
            return self._account_from_totals(paths[0])
        copies = Copies()
        ledgers: list[tuple[Ledger, dict[int, str]]] = []
        holders: defaultdict[str, list[Path]] = defaultdict(list)
        unmetered: dict[str, None] = {}
        readable: list[Path] = []
        counts: list[tuple[int, int]] = []
        for path in paths:
            starts: dict[int, str] = {}
            try:
                ledger, unseen = self._read(path, starts if len(paths) > 1 else None)
            except JournalError as error:
                self.unreadable.append(str(error))
                continue
            if len(paths) > 1:
                ledger, shared = copies.add(ledger, starts)
                counts.append((shared, len(starts) - shared))
            for start in starts.values():
                holders[start].append(path)
            readable.append(path)
            ledgers.append((ledger, starts))
            unmetered |= dict.fromkeys(unseen)
        if not readable:
            return None

        first = readable[0]
        is_original = _likeliest_originals(readable) == (first,)
        for path, (shared, own) in zip(readable[1:], counts[1:], strict=True):
            self.copies.append(Copy(str(path), str(first), shared, own, is_original))
        by_owners = _split_by_owners(ledgers, holders) if len(readable) > 1 else {}
        by_owners = by_owners or {(first,): [ledgers[0][0]]}
        parts = [self._part(*each, list(unmetered)) for each in by_owners.items()]
        return _Account(first, parts, list(unmetered))

    def _account_from_totals(self, path: Path) -> _Account | None:
        try:
            with Journal(path) as journal:
                state = self._fold(journal)
        except JournalError as error:
            self.unreadable.append(str(error))
            return None
        ledger = state.ledger
        unmetered = self._period.unmetered_in(state)
        sums = summed(state, lambda entry: self._period.includes(entry.at))
        real, simulated = real_and_simulated(ledger, sums)
        part = _Part(
            owners=(path,),
            names=sorted(_names_in(ledger)),
            real=summed_spend(ledger, real, self._by, unmetered),
            simulated=summed_spend(ledger, simulated, self._by),
        )
        return _Account(path, [part], unmetered)

    def _read(self, path: Path, starts: dict[int, str] | None) -> tuple[Ledger, list[str]]:
        with Journal(path) as journal:
            # The rows come first, so that a copy that is damaged anywhere is not listed.
            records = journal.records()
            if starts is not None:
                records = noting_starts(records, starts)
            ledger, _ = fold_spending(records)
            return ledger, self._period.unmetered_in(self._fold(journal))

    def _part(
        self, owners: tuple[Path, ...], ledgers: Sequence[Ledger], unmetered: list[str]
    ) -> _Part:
        names: set[str] = set()
        real: list[Spend] = []
        simulated: list[Spend] = []
        for whole in ledgers:
            names.update(_names_in(whole))
            ledger = self._period.part_of(whole)
            real.append(spend_of(part_by_kind(ledger, simulated=False), self._by, unmetered))
            simulated.append(spend_of(part_by_kind(ledger, simulated=True), self._by))
        return _Part(owners, sorted(names), joined(real, self._by), joined(simulated, self._by))


def _names_in(ledger: Ledger) -> set[str]:
    return set(ledger.experiments.values() or [ledger.journal_name])


def _split_by_owners(
    ledgers: Iterable[tuple[Ledger, dict[int, str]]], holders: dict[str, list[Path]]
) -> dict[tuple[Path, ...], list[Ledger]]:
    """Each ledger comes with the hashes of its starts, and `holders` is by those."""
    split: defaultdict[tuple[Path, ...], list[Ledger]] = defaultdict(list)
    for ledger, starts in ledgers:
        owned: defaultdict[tuple[Path, ...], Entries] = defaultdict(Entries)
        for attempt, entry in ledger.entries.items():
            owned[_likeliest_originals(holders[starts[attempt]])].add(entry)
        for owners, entries in owned.items():
            split[owners].append(replace(ledger, entries=entries))
    return split


def _likeliest_originals(copies: Sequence[Path]) -> tuple[Path, ...]:
    """A journal does not record where it was written, so its place is all there is to go by."""
    return tuple([path for path in copies if path.parent.name == JOURNALS_FOLDER] or copies)


def _usual_place_first(journal: Path) -> tuple[bool, int]:
    return journal.parent.name != JOURNALS_FOLDER, len(journal.parts)


def _plain_name(journal: Path, name: str) -> str:
    return f"{name}.simulated" if is_rehearsal(journal) else name


def _label(owners: Sequence[Path], name: str, top: Path, uses: Counter[str]) -> str:
    """An experiment goes by its name, unless another journal has that name too."""
    name = _plain_name(owners[0], name)
    if uses[name] == 1:
        return name
    return " or ".join(_with_folder(name, owner.relative_to(top)) for owner in owners)


def _with_folder(name: str, journal: Path) -> str:
    if journal.parts[-2:] == (JOURNALS_FOLDER, name):
        return (journal.parent.parent / name).as_posix()
    return f"{name} ({journal.as_posix()})"


def _relabelled(spend: Spend, labels: dict[str, str]) -> Spend:
    if "experiment" not in spend.by:
        return spend
    groups = [replace(group, experiment=labels[str(group.experiment)]) for group in spend.groups]
    return replace(spend, groups=groups)
