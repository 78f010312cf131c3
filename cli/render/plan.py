"""The plan."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from ...engine.runner.plan import Plan, PlanGroup
from ...journal.money import dollars
from ...projections.formatting import counted
from . import words
from .blocks import GAP, Block, Paragraph, TextTable

_NOT_LOOKED_UP = ("file", "simulated", "unpriced", "metered")


def plan_blocks(plan: Plan) -> list[Block]:
    to_do = f"{plan.cases_left:,} of {counted(plan.cases, 'case')} to do"
    blocks: list[Block] = [words.titled(plan.name, to_do, simulated=plan.simulated)]
    if plan.groups:
        blocks.append(_calls_table(plan))
        blocks += _notes(plan)
    else:
        blocks.append(Paragraph("No calls are owed."))
    if plan.early_stopping:
        blocks.append(Paragraph(plan.early_stopping, "quiet", lead="stopping"))
    return [*blocks, *words.warning_paragraphs(plan.warnings), GAP]


def _calls_table(plan: Plan) -> TextTable:
    rows = [
        [
            group.role,
            group.model,
            words.count(group.calls),
            _estimate(group.estimate_usd, [group]),
            words.cost(group.worst_case_usd),
            group.basis,
        ]
        for group in plan.groups
    ]
    total = [
        "total",
        "",
        words.count(plan.total_calls),
        _estimate(plan.estimate_usd, plan.groups),
        words.cost(plan.worst_case_usd),
        "",
    ]
    header = ["role", "model", "calls", "estimate", "worst case", "basis"]
    return TextTable(header, [*rows, total], numeric=(2, 3, 4))


def _estimate(amount: Decimal | None, groups: Sequence[PlanGroup]) -> str:
    if amount is None and all(group.price != "unpriced" for group in groups):
        return "not known"
    return dollars(amount)


def _notes(plan: Plan) -> Iterator[Paragraph]:
    if plan.attempts_made and not plan.calls["arm"]:
        yield Paragraph("Only grading is left.")

    # By model, since one model may have several roles.
    prices = {
        group.model: group.price for group in plan.groups if group.price not in _NOT_LOOKED_UP
    }
    if prices:
        sources = "; ".join(f"{model} from {source}" for model, source in prices.items())
        yield Paragraph(sources, "quiet", lead="prices")

    limits = [f"{name.removeprefix('limits.')} {value}" for name, value in plan.limits.items()]
    text = ", ".join(limits) or "none"
    if plan.spent_usd:
        text += f"; {dollars(plan.spent_usd)} is spent"
    yield Paragraph(text, "quiet", lead="limits")
