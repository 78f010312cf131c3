"""Wording that only the page has room for."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from ...journal.money import dollars
from ...projections.comparison.comparison_row import Comparison
from ...projections.comparison.figures import gap_text
from ...projections.views.dearest import by_role
from ...projections.views.show import AttemptDetail
from ...projections.views.spend import Group, Spend, Totals
from . import details, values, words
from .spend import spend_table
from .transcripts import charge

_LONGEST_TEXT_OF_AN_ATTEMPT = 20_000


def gap(row: Comparison) -> str:
    return words.NONE if row.difference is None else gap_text(row.difference, row.measure)


def p_values(row: Comparison, arms_compared: int) -> list[str]:
    if row.p_value is None:
        return []
    unadjusted = f"{words.p_value(row.p_value)} unadjusted"
    if arms_compared == 1:
        return [unadjusted]
    return [f"{words.p_value(row.p_adjusted)} adjusted for {arms_compared} arms", unadjusted]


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
