"""Wording that only the page has room for."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from ....journal.money import dollars
from ....projections.comparison.comparison_row import Comparison
from ....projections.comparison.figures import gap_text
from ....projections.grades.arm_costs import ArmSummary
from ....projections.stats.intervals import ALPHA
from ....projections.views.details.show import AttemptDetail
from ....projections.views.report import Report
from ....projections.views.spending.dearest import by_role
from ....projections.views.spending.spend import Group, Spend, Totals
from .. import details, values, words
from ..layout.blocks import Paragraph, Tone
from ..report.decision import decision_paragraphs
from ..spend import spend_table
from ..transcripts import charge

_LONGEST_TEXT_OF_AN_ATTEMPT = 20_000
_OVERALL: dict[str, tuple[Tone, str]] = {
    "pass": ("good", "every decision below is a pass"),
    "fail": ("bad", "at least one decision below is a fail"),
    "inconclusive": ("warn", "no decision below is a fail, but not all are passes"),
}


def verdicts(report: Report) -> list[Paragraph]:
    """With several decisions, the one that they add up to comes first."""
    paragraphs = decision_paragraphs(report)
    decided = [row for row in (*report.gates, *report.comparisons) if row.decision]
    if report.decision is None or len(decided) < 2:
        return paragraphs
    tone, why = _OVERALL[report.decision]
    return [Paragraph(f"Overall: {why}.", tone, lead=report.decision.upper()), *paragraphs]


def gap(row: Comparison) -> str:
    return words.NONE if row.difference is None else gap_text(row.difference, row.measure)


def p_values(row: Comparison, arms_compared: int) -> list[str]:
    if row.p_value is None:
        return []
    unadjusted = f"{words.p_value(row.p_value)} unadjusted"
    if arms_compared == 1:
        return [unadjusted]
    return [f"{words.p_value(row.p_adjusted)} adjusted for {arms_compared} arms", unadjusted]


def disagreement(row: Comparison) -> str:
    """Empty unless only one of the interval and the p value shows a difference."""
    if row.interval is None or row.p_adjusted is None:
        return ""
    low, high = row.interval
    if (low > 0 or high < 0) == (row.p_adjusted < ALPHA):
        return ""
    return "The interval and the p value disagree. Go by the interval, as a decision does."


def arm_cost(arm: ArmSummary, amount: Decimal | None) -> str:
    """With a known cost per case and no passes, the cost per pass is undefined, not unknown."""
    if arm.compared_per_case is None and not arm.unmetered:
        return words.UNKNOWN
    return words.arm_cost(arm, amount)


def why_not_drawn(arm: ArmSummary) -> str:
    """Of an arm that the chart of cost against quality leaves out."""
    if arm.unmetered:
        return f"its cost was {words.NOT_MEASURED}"
    return f"its cost is {words.UNKNOWN}" if arm.compared_per_case is None else "it has no result"


def short_cost(totals: Totals) -> str:
    """Empty if there were no attempts."""
    attempts = totals.attempts
    if not attempts.total:
        return ""
    text = words.settled(totals)
    if totals.settled_usd and (totals.unmetered or attempts.unpriced):
        text = f"at least {text}"
    if attempts.unknown:
        text += f" + {dollars(totals.unknown_usd)} unknown"
    if attempts.open:
        text += f" + {dollars(totals.held_usd)} held"
    return text


class SpendRow(NamedTuple):
    name: str
    kind: Literal["subtotal", "model", "total"]
    figures: Sequence[str]
    only_model: str = ""


def spend_rows(spend: Spend) -> tuple[Sequence[str], list[SpendRow]]:
    """The headings of the figures, and each role's subtotal with its models under it."""

    def figures(group: Group) -> Sequence[str]:
        return spend_table(replace(spend, groups=[group])).rows[0][len(spend.by) :]

    rows: list[SpendRow] = []
    for role in by_role(spend):
        row = SpendRow(str(role.subtotal.role), "subtotal", figures(role.subtotal))
        if len(role.models) == 1:
            rows.append(row._replace(only_model=str(role.models[0].model)))
        else:
            rows.append(row)
            rows += [SpendRow(str(each.model), "model", figures(each)) for each in role.models]
    whole = spend_table(spend)
    rows.append(SpendRow("total", "total", whole.rows[-1][len(spend.by) :]))
    return whole.header[len(spend.by) :], rows


def label_rows(fields: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A label's fields, with its answer last."""
    names = sorted(fields, key=lambda name: name == "answer")
    return [(name, values.field_text(fields[name])) for name in names if name != "id"]


class OpenedAttempt(NamedTuple):
    attempt: AttemptDetail
    cost: str
    facts: dict[str, str]
    texts: dict[str, str]


def opened(attempt: AttemptDetail) -> OpenedAttempt:
    texts = details.attempt_texts(attempt)
    for heading, text in texts.items():
        if len(text) > _LONGEST_TEXT_OF_AN_ATTEMPT:
            rest = f"{len(text) - _LONGEST_TEXT_OF_AN_ATTEMPT:,} more characters"
            kept = text[:_LONGEST_TEXT_OF_AN_ATTEMPT]
            texts[heading] = f"{kept}\n[{rest}, which `evalledger show` gives]"
    return OpenedAttempt(attempt, charge(attempt), details.attempt_facts(attempt), texts)
