"""What a program is told when there is no room for its call."""

from ...journal.money import dollars
from ...projections.folds.budget import describe, wanted
from ..endpoints.endpoint import Call
from ..paying.admission import Shortfall
from .booking import Wording
from .case_limit import CaseLimit, Used


def about_limit(shortfall: Shortfall, call: Call, wording: Wording) -> str:
    limit = shortfall.limit
    name = wording.limits.get(limit.name, limit.name)
    value = describe(limit, limit.value)
    if limit.measure not in ("usd", "tokens"):
        return f"{name} is {value}, and has been reached. Raise it and {wording.how_to_go_on}."
    needed = wanted(limit, shortfall.demand)
    used = None if needed > limit.value else describe(limit, shortfall.used)
    return _no_room(f"{name} is {value}", used, describe(limit, needed), call, wording)


def about_case_limit(
    case_limit: CaseLimit, used: Used, needed: int, call: Call, wording: Wording
) -> str:
    limit = f"the arm's max_usd for this case is {dollars(case_limit.usd)}"
    spent = None if needed > case_limit.usd else dollars(used.ended)
    message = _no_room(limit, spent, dollars(needed), call, wording)
    if spent and used.unknown:
        return (
            f"{message} {dollars(used.unknown)} of what is used is held for calls whose cost is "
            "unknown, which `reconcile` can settle."
        )
    return message


def _no_room(limit: str, used: str | None, needed: str, call: Call, wording: Wording) -> str:
    """`used` is None if the call would not fit even with nothing used."""
    if used is None:
        finding = f"{limit}, which is too small for even one call: this one may take {needed}."
    else:
        finding = f"{limit}, and {used} is used, which leaves no room for a call of up to {needed}."
    message = f"{finding} Raise the limit and {wording.how_to_go_on}."
    if doubts := call.endpoint.usd_doubts:
        return (
            f"{message} Or, since {doubts[0]} has no known bound, give "
            f'"{call.endpoint.frozen.model}" a max_usd under models: the most that one call costs.'
        )
    if cap := call.request.output_cap:
        return f"{message} Or lower its output cap of {cap:,} tokens with {wording.max_tokens}."
    return message
