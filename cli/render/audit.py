"""The results of verify and reconcile."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from ...projections.formatting import counted, counts
from . import words
from .layout.blocks import GAP, Block, Paragraph, TextTable

if TYPE_CHECKING:
    from ...engine.audit.reconciling.export_scope import NotCompared
    from ...engine.audit.reconciling.export_totals import ComparedTotal
    from ...engine.audit.reconciling.reconciliation import ComparedCharge, Reconciliation
    from ...engine.audit.verifying.verify import Verification


def verification_blocks(found: "Verification") -> list[Block]:
    blocks: list[Block] = [Paragraph(problem, "bad", lead="problem") for problem in found.problems]
    checked = [
        counted(found.events, "event"),
        counted(found.admissions, "admission"),
        counted(found.costs, "cost"),
        counted(found.units, "unit"),
    ]
    if found.grants:
        checked[1:] = [counted(found.grants, "grant")]
    summary = f"checked {', '.join(checked)}"
    if found.ok:
        blocks.append(Paragraph(summary, "good", lead="OK"))
    else:
        blocks.append(Paragraph(summary, "bad", lead="FAILED"))
    if misread := found.misread_costs:
        message = (
            f"An earlier version booked {counted(misread.attempts, 'attempt')} at "
            f"{words.cost(misread.booked_usd)} in all. Today's rules read the same replies as "
            f"{words.cost(misread.today_usd)}. The ledger keeps what was booked."
        )
        blocks.append(Paragraph(message, "warn", lead="note"))
    if found.given_head_at:
        blocks.append(Paragraph(f"The given head is event {found.given_head_at:,}."))
    blocks.append(Paragraph(found.head, "title", lead="head"))
    return blocks


def reconciliation_blocks(found: "Reconciliation") -> list[Block]:
    sections = {
        "differs": found.differs,
        "only in the ledger": found.only_ledger,
        "only at the provider": found.only_provider,
        "of unknown cost here": found.unknown,
        "unchecked": found.unchecked,
    }
    sizes = {heading: len(charges) for heading, charges in sections.items()}
    summary = counts({"matched": found.matched, **sizes}) or "by totals"
    blocks: list[Block] = [_verdict(found, summary)]
    if found.provider or found.idle_rows or found.in_cents:
        blocks.append(Paragraph(_how_it_was_read(found), "quiet"))

    for heading, charges in sections.items():
        if charges:
            blocks += [GAP, _charges_table(heading, charges)]
    if found.totals:
        blocks += [GAP, _totals_table(found.totals)]
    if found.not_compared:
        blocks += [GAP, _not_compared_table(found.not_compared)]

    if found.settled:
        settled = f"Settled {counted(found.settled, 'attempt')} at the provider's figures."
        blocks += [GAP, Paragraph(settled)]
    elif any(not charge.note for charge in found.unknown):
        advice = "Add --settle to book the provider's figures for the attempts of unknown cost."
        blocks += [GAP, Paragraph(advice)]
    if found.warnings:
        blocks += [GAP, *words.warning_paragraphs(found.warnings)]
    return blocks


def _verdict(found: "Reconciliation", summary: str) -> Paragraph:
    if found.agrees_in_part:
        left_out = counted(sum(part.attempts for part in found.not_compared), "attempt")
        return Paragraph(f"{summary}, with {left_out} not compared", "warn", lead="AGREES IN PART")
    if found.unsure:
        return Paragraph(summary, "warn", lead="UNSURE")
    if not found.agrees:
        return Paragraph(summary, "bad", lead="DIFFERS")
    return Paragraph(summary, "good", lead="AGREES")


def _how_it_was_read(found: "Reconciliation") -> str:
    text = f"Read {counted(found.rows, 'row')}"
    if found.provider:
        text += f" as {found.provider}'s export"
    if found.in_cents:
        text += ", with amounts in cents"
    if found.idle_rows:
        text += f"; {found.idle_rows:,} idle"
    return f"{text}."


def _charges_table(heading: str, charges: Sequence["ComparedCharge"]) -> TextTable:
    rows = [
        [
            charge.attempt or "",
            charge.request_id or "",
            _exact(charge.ledger_usd),
            _exact(charge.provider_usd),
            charge.note or charge.outcome or "",
        ]
        for charge in charges
    ]
    return TextTable([heading, "request", "ledger", "provider", ""], rows, numeric=(2, 3))


def _totals_table(totals: Sequence["ComparedTotal"]) -> TextTable:
    header = ["model", "day", "settled", "at most", "provider", ""]
    rows = [
        [
            total.model or "all",
            total.day or "all",
            _exact(total.settled_usd),
            _exact(total.at_most_usd),
            _provider_figure(total),
            _finding(total),
        ]
        for total in totals
    ]
    return TextTable(header, rows, numeric=(2, 3, 4))


def _finding(total: "ComparedTotal") -> str:
    if total.unsure:
        word = "unsure"
    elif total.agrees:
        word = "agrees"
    else:
        word = "differs"
    return f"{word}: {total.note}" if total.note else word


def _not_compared_table(parts: Sequence["NotCompared"]) -> TextTable:
    rows: list[list[str]] = []
    for part in parts:
        days = part.first_day
        if part.last_day != part.first_day:
            days += f" to {part.last_day}"
        rows.append([part.model, days, f"{part.attempts:,}", _exact(part.settled_usd), part.reason])
    return TextTable(["not compared", "day", "attempts", "settled", ""], rows, numeric=(2, 3))


def _provider_figure(total: "ComparedTotal") -> str:
    """Some exports give tokens and no cost."""
    if total.provider_tokens is not None and total.provider_usd is None:
        return f"{total.provider_tokens:,} tokens"
    return _exact(total.provider_usd)


def _exact(amount: Decimal | None) -> str:
    """Not rounded, since the difference may be in the last digit."""
    return words.NONE if amount is None else f"${amount}"
