"""The results of verify and reconcile."""

from typing import TYPE_CHECKING

from ...projections.formatting import counted
from . import words
from .blocks import GAP, Block, Line, Table

if TYPE_CHECKING:
    from ...engine.audit.reconciling import Reconciliation
    from ...engine.audit.verifying import Verification


def verification_blocks(found: "Verification") -> list[Block]:
    checked = {
        "event": found.events,
        "admission": found.admissions,
        "cost": found.costs,
        "unit": found.units,
    }
    summary = ", ".join(counted(number, noun) for noun, number in checked.items())
    blocks: list[Block] = [Line(problem, "bad", "problem") for problem in found.problems]
    blocks.append(
        Line(f"checked {summary}", "good" if found.ok else "bad", "OK" if found.ok else "FAILED")
    )
    if found.given_head_at:
        blocks.append(Line(f"The given head is event {found.given_head_at:,}."))
    return [*blocks, Line(found.head, "title", "head")]


def reconciliation_blocks(found: "Reconciliation") -> list[Block]:
    sections = {
        "differs": found.differs,
        "only in the ledger": found.only_ledger,
        "only at the provider": found.only_provider,
        "of unknown cost here": found.unknown,
    }
    summary = words.counts(
        {"matched": found.matched, **{name: len(lines) for name, lines in sections.items()}}
    )
    lead = "AGREES" if found.agrees else "DIFFERS"
    blocks: list[Block] = [Line(summary or "by totals", "good" if found.agrees else "bad", lead)]
    for name, lines in sections.items():
        rows = [
            [
                x.attempt or "",
                x.request_id or "",
                *map(_exact, (x.ledger_usd, x.provider_usd)),
                x.note or x.outcome or "",
            ]
            for x in lines
        ]
        blocks += (
            [GAP, Table([name, "request", "ledger", "provider", ""], rows, numeric=(2, 3))]
            if rows
            else []
        )
    if found.totals:
        rows = [
            [
                t.model or "all",
                t.day or "all",
                *map(_exact, (t.settled_usd, t.at_most_usd)),
                _exact(t.provider_usd)
                if t.provider_tokens is None or t.provider_usd
                else f"{t.provider_tokens:,} tokens",
                "agrees" if t.agrees else "differs",
            ]
            for t in found.totals
        ]
        blocks += [
            GAP,
            Table(["model", "day", "settled", "at most", "provider", ""], rows, numeric=(2, 3, 4)),
        ]
    if found.settled:
        blocks += [
            GAP,
            Line(f"Settled {counted(found.settled, 'attempt')} at the provider's figures."),
        ]
    elif found.unknown:
        blocks += [
            GAP,
            Line("Add --settle to book the provider's figures for the attempts of unknown cost."),
        ]
    return blocks


def _exact(amount: object) -> str:
    return words.NONE if amount is None else f"${amount}"
