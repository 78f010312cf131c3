"""The plan."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from ...engine.runner.planning.batch_plan import BatchPlan
from ...engine.runner.planning.plan import Plan
from ...engine.runner.planning.plan_groups import PlanGroup
from ...journal.money import dollars
from ...projections.formatting import counted
from . import words
from .layout.blocks import GAP, Block, Paragraph, TextTable
from .shared_budget import room_left

_NOT_LOOKED_UP = ("file", "simulated", "unpriced", "metered")


def plan_blocks(plan: Plan) -> list[Block]:
    to_do = f"{plan.cases_left:,} of {counted(plan.cases, 'case')} to do"
    facts = [f"round {plan.round}", to_do] if plan.round else [to_do]
    blocks: list[Block] = [words.titled(plan.name, *facts, simulated=plan.simulated)]
    first = [notice for notice in plan.warnings if notice.code == "many_rounds"]
    others = [notice for notice in plan.warnings if notice not in first]
    blocks += words.warning_paragraphs(first)
    if plan.groups:
        blocks.append(_calls_table(plan))
        blocks += _notes(plan)
    else:
        blocks.append(Paragraph("No calls are owed."))
    if plan.batches:
        blocks += _batch_notes(plan.batches)
    if plan.early_stopping:
        blocks.append(Paragraph(plan.early_stopping, "quiet", lead="stopping"))
    return [*blocks, *words.warning_paragraphs(others), GAP]


def _calls_table(plan: Plan) -> TextTable:
    rows = [
        [
            group.role,
            _model_of(group),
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
    text = ", ".join(limits) or ("none of its own" if plan.shared else "none")
    if spent := plan.spent_usd - plan.held_usd:
        text += f"; {dollars(spent)} is spent"
    if plan.held_usd:
        text += f"; {dollars(plan.held_usd)} is held"
    yield Paragraph(text, "quiet", lead="limits")
    if plan.shared:
        yield Paragraph(room_left(plan.shared), "quiet", lead="shared")


def _batch_notes(batches: BatchPlan) -> Iterator[Paragraph]:
    sentences: list[str] = []
    if batches.direct_usd != batches.batched_usd:
        batched, direct = dollars(batches.batched_usd), dollars(batches.direct_usd)
        sentences.append(f"about {batched} with --batch, and {direct} with no batches")
    if batches.rounds is not None:
        sentences.append(_rounds(batches.rounds))
    if sentences:
        yield Paragraph("; ".join(sentences), "quiet", lead="batches")
    if batches.not_batched:
        reasons = [f'"{each.model}", since {each.reason}' for each in batches.not_batched]
        yield Paragraph("; ".join(reasons), "quiet", lead="not batched")


def _rounds(rounds: int) -> str:
    each = "" if rounds == 1 else " each"
    return f"about {counted(rounds, 'batch round')}, of up to a day{each}"


def _model_of(group: PlanGroup) -> str:
    if not group.batched:
        return group.model
    share = "batched" if group.batched == group.calls else f"{group.batched:,} batched"
    return f"{group.model} ({share})"
