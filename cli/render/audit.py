"""The results of verify and reconcile."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

from ...projections.formatting import counted, counts
from . import words
from .blocks import GAP, Block, Paragraph, TextTable

if TYPE_CHECKING:
    from ...engine.audit.reconciling import ComparedCharge, ComparedTotal, Reconciliation
    from ...engine.audit.verifying import Verification


def verification_blocks(found: "Verification") -> list[Block]:
    blocks: list[Block] = [Paragraph(problem, "bad", lead="problem") for problem in found.problems]
    checked = [
        counted(found.events, "event"),
        counted(found.admissions, "admission"),
        counted(found.costs, "cost"),
        counted(found.units, "unit"),
    ]
    summary = f"checked {', '.join(checked)}"
    if found.ok:
        blocks.append(Paragraph(summary, "good", lead="OK"))
    else:
        blocks.append(Paragraph(summary, "bad", lead="FAILED"))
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
    }
    sizes = {heading: len(charges) for heading, charges in sections.items()}
    summary = counts({"matched": found.matched, **sizes}) or "by totals"
    blocks: list[Block] = []
    if found.agrees:
        blocks.append(Paragraph(summary, "good", lead="AGREES"))
    else:
        blocks.append(Paragraph(summary, "bad", lead="DIFFERS"))

    for heading, charges in sections.items():
        if charges:
            blocks += [GAP, _charges_table(heading, charges)]
    if found.totals:
        blocks += [GAP, _totals_table(found.totals)]

    if found.settled:
        settled = f"Settled {counted(found.settled, 'attempt')} at the provider's figures."
        blocks += [GAP, Paragraph(settled)]
    elif found.unknown:
        advice = "Add --settle to book the provider's figures for the attempts of unknown cost."
        blocks += [GAP, Paragraph(advice)]
    return blocks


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
            "agrees" if total.agrees else "differs",
        ]
        for total in totals
    ]
    return TextTable(header, rows, numeric=(2, 3, 4))


def _provider_figure(total: "ComparedTotal") -> str:
    """Some exports give tokens and no cost."""
    if total.provider_tokens is not None and not total.provider_usd:
        return f"{total.provider_tokens:,} tokens"
    return _exact(total.provider_usd)


def _exact(amount: Decimal | None) -> str:
    """Not rounded, since the difference may be in the last digit."""
    return words.NONE if amount is None else f"${amount}"
