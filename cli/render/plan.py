"""The plan."""

from ...engine.runner.plan import Plan
from ...journal.money import dollars
from ...projections.formatting import counted
from . import words
from .blocks import GAP, Block, Line, Table


def plan_blocks(plan: Plan) -> list[Block]:
    left = f"{plan.cases_left:,} of {counted(plan.cases, 'case')} to do"
    blocks: list[Block] = [words.titled(plan.name, left, simulated=plan.simulated)]
    if not plan.groups:
        return [*blocks, Line("No calls are owed."), *words.warning_lines(plan.warnings), GAP]
    rows = [
        [
            g.role,
            g.model,
            f"{g.calls:,}",
            dollars(g.estimate_usd),
            words.cost(g.worst_case_usd),
            g.basis,
        ]
        for g in plan.groups
    ]
    rows.append(
        [
            "total",
            "",
            f"{plan.total_calls:,}",
            dollars(plan.estimate_usd),
            words.cost(plan.worst_case_usd),
            "",
        ]
    )
    blocks.append(
        Table(
            ["role", "model", "calls", "estimate", "worst case", "basis"], rows, numeric=(2, 3, 4)
        )
    )
    if plan.attempts_made and not plan.calls["arm"]:
        blocks.append(Line("Only grading is left."))
    if looked_up := {
        g.model: g.price for g in plan.groups if g.price not in ("file", "simulated", "unpriced")
    }:
        blocks.append(
            Line(
                "; ".join(f"{model} from {price}" for model, price in looked_up.items()),
                "quiet",
                "prices",
            )
        )
    limits = (
        ", ".join(f"{name.removeprefix('limits.')} {value}" for name, value in plan.limits.items())
        or "none"
    )
    blocks.append(
        Line(
            limits + (f"; {dollars(plan.spent_usd)} is spent" if plan.spent_usd else ""),
            "quiet",
            "limits",
        )
    )
    return [*blocks, *words.warning_lines(plan.warnings), GAP]
