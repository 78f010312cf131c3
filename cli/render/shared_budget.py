"""A shared budget: its status, its spend, and what `settle` did."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ...engine.queries.shell import command_line
from ...journal.money import dollars, dollars_left
from ...projections.views.shared_budget import BudgetGroup, BudgetSpend, BudgetStatus, BudgetUse
from . import words
from .layout.blocks import GAP, Block, Paragraph, TextTable
from .layout.spreadsheet import csv_lines

if TYPE_CHECKING:
    from ...engine.audit.budget_settling import Settlement

_AMOUNTS = ("settled", "unknown", "running", "crashed", "awaited", "total")
_ALWAYS_SHOWN = ("settled", "total")
_NO_JOURNAL = (
    "No journal was found for this budget, in .evalledger beside its file. If any run has used "
    "it, restore that journal: what was spent is not counted here."
)


def room_left(status: BudgetStatus) -> str:
    left = dollars_left(status.remaining_usd)
    period = f" for {status.period}" if status.period else ""
    return f"{left} of {dollars(status.limit_usd)} is left in {status.budget}{period}"


def budget_status_blocks(status: BudgetStatus) -> list[Block]:
    amount = words.joined(" a ", dollars(status.limit_usd), status.per)
    blocks: list[Block] = [words.titled(status.budget, "shared budget", amount, simulated=False)]
    if status.experiments:
        blocks += [GAP, _table(["experiment"], status.experiments, status.used)]
    blocks += [GAP, Paragraph(room_left(status), "title", lead="left")]
    if not status.has_journal:
        blocks.append(Paragraph(_NO_JOURNAL, "warn", lead="warning"))
    return [*blocks, *_excess(status), *_holders(status)]


def budget_in_status(status: BudgetStatus) -> list[Block]:
    """As part of an experiment's status."""
    left = Paragraph(room_left(status), "title", lead="shared")
    return [left, *_excess(status), *_holders(status)]


def _excess(status: BudgetStatus) -> Iterator[Paragraph]:
    if status.over_usd:
        text = f"{dollars(status.over_usd)} more than the budget is used or held"
        yield Paragraph(text, "bad", lead="passed")


def _holders(status: BudgetStatus) -> Iterator[Paragraph]:
    for lead, holders in (("running", status.running), ("crashed", status.crashed)):
        for holder in holders:
            text = f"run {holder.run} of {holder.journal} holds {dollars(holder.held_usd)}"
            if not holder.day.startswith(status.period or ""):
                text += f" of {holder.day}"
            yield Paragraph(text, "quiet" if lead == "running" else "warn", lead=lead)
    if status.crashed:
        command = command_line(["evalledger", "settle", status.budget])
        yield Paragraph(f"To free what they did not spend: {command}")


def budget_spend_blocks(spend: BudgetSpend) -> list[Block]:
    title = words.titled(spend.budget, "shared budget", simulated=False)
    if not spend.groups:
        return [title, Paragraph("Nothing was used.")]
    return [title, GAP, _table(spend.by, spend.groups, spend.total)]


def budget_spend_csv(spend: BudgetSpend) -> Iterator[bytes]:
    names = _columns(spend.by)
    if "experiment" in names:
        names.insert(names.index("experiment") + 1, "journal")
    header = [*names, *(f"{amount}_usd" for amount in _AMOUNTS)]
    return csv_lines(header, ([getattr(group, name) for name in header] for group in spend.groups))


def _columns(by: Sequence[str]) -> list[str]:
    """A run is known by its experiment and its number."""
    names = list(by)
    if "run" in names and "experiment" not in names:
        names.insert(names.index("run"), "experiment")
    return names


def _table(by: Sequence[str], groups: Sequence[BudgetGroup], total: BudgetUse) -> TextTable:
    names = _columns(by)
    journals = {group.journal for group in groups}
    if len(journals) > len({group.experiment for group in groups}):
        names[names.index("experiment")] = "journal"
    amounts = [name for name in _AMOUNTS if name in _ALWAYS_SHOWN or getattr(total, f"{name}_usd")]

    def figures(use: BudgetUse) -> list[str]:
        return [dollars(getattr(use, f"{amount}_usd")) for amount in amounts]

    rows = [[*(str(getattr(group, name)) for name in names), *figures(group)] for group in groups]
    blanks = [""] * (len(names) - 1)
    rows.append(["total", *blanks, *figures(total)])
    header = [*names, *amounts]
    return TextTable(header, rows, numeric=range(len(names), len(header)), names=0)


def settlement_blocks(settlement: "Settlement") -> Iterator[Block]:
    for each in settlement.runs:
        run = f"run {each.run} of {each.journal}"
        used = dollars(each.used_usd)
        if each.outcome == "settled":
            text = f"{run} counts for {used}, which frees {dollars(each.freed_usd)}"
            yield Paragraph(text, "good", lead="settled")
        elif each.outcome == "written_off":
            yield Paragraph(f"{run} counts for {used}", "warn", lead="written off")
        elif each.outcome == "running":
            yield Paragraph(f"{run} will settle by itself", "quiet", lead="running")
        else:
            yield Paragraph(f"{run} still counts for {used}: {each.problem}", "bad", "not settled")
    if not settlement.runs:
        yield Paragraph("There was nothing to settle.")
    yield Paragraph(room_left(settlement.status), "title", lead="left")
