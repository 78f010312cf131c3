"""One line for each event. An event comes as `log --json` has it, without its default fields."""

from typing import Any

from ...journal.money import dollars
from ..output import inert
from . import words

_SUBJECT = ("attempt", "role", "model", "arm", "grader", "case", "part", "member")
_TO_THE_SECOND = slice(len("2026-01-01T00:00:00"))


def event_line(event: dict[str, Any]) -> str:
    parts = [event["type"]]
    parts += [str(event[key]) for key in _SUBJECT if event.get(key) is not None]
    parts.append(_summary(event))
    if event.get("simulated"):
        parts.append("(simulated)")
    # An id or a message may have line breaks of its own.
    text = " ".join(" ".join(parts).split())
    return inert(f"{event['position']:>6} {event['at'][_TO_THE_SECOND]}Z {text}\n")


def _summary(event: dict[str, Any]) -> str:
    match event["type"]:
        case "journal_created":
            return f"{event['name']}, format {event['format']}"
        case "cases_frozen":
            return f"{len(event['cases']):,} cases"
        case "revision_frozen":
            return _revision_summary(event)
        case "endpoint_frozen":
            return _endpoint_summary(event["endpoint"])
        case "run_started":
            in_round = f", round {event['round']}" if event.get("round") else ""
            return f"run {event['run']}, revision {event['revision']}{in_round}"
        case "limits_changed":
            return _limits_summary(event["limits"])
        case "limit_passed":
            return _limits_summary(event["limit"])
        case "attempt_started":
            in_a_batch = f", in batch {event['batch']}" if "batch" in event else ""
            return f"hold {dollars(event['hold_usd'])}{in_a_batch}"
        case "batch_sending" | "batch_unconfirmed" | "batch_accepted" | "batch_ended":
            facts = (event.get(key) for key in ("batch", "batch_id", "ending", "reason"))
            return words.joined(" ", *facts)
        case "attempt_completed":
            return _completion_summary(event)
        case "unit_written":
            return _unit_summary(event["unit"])
        case "stopped_early":
            return _stop_summary(event)
        case "reconciled":
            return f"{dollars(event['cost_usd'])} from {event['source']}"
        case "rechecked":
            return f"{words.pass_or_fail(event['passed'])}: {event['reason']}"
        case "cases_drawn":
            return f"{len(event['cases']):,} cases to label, seed {event['seed']}"
        case "approval_finished":
            return _approval_summary(event)
        case "image_stored":
            return f"{event['digest']} {event['media_type']}, {event['bytes']:,} bytes"
        case "tool_started":
            return event["tool"]
        case "tool_finished":
            ending = "failed" if "error" in event else "returned"
            return f"{event.get('tool', '')} {ending} {event['ms']} ms"
        case "budget_joined":
            return event["file"]
        case "budget_set":
            return words.joined(" a ", dollars(event["usd"]), event.get("per"))
        case "member_joined":
            return f"{event['experiment']}, run {event['run']}"
        case "allowance_changed" | "allowance_granted":
            return f"{dollars(event['usd'])} for {event['day']}"
        case "use_reported":
            return _use_summary(event)
        case "member_left":
            return event["how"]
        case _:
            return event.get("reason") or event.get("note") or event.get("job_id") or ""


def _use_summary(event: dict[str, Any]) -> str:
    parts: list[str] = []
    for day, use in event["days"].items():
        amounts = [f"{dollars(usd)} {name.removesuffix('_usd')}" for name, usd in use.items()]
        parts.append(f"{day}: {', '.join(amounts)}")
    parts.append(f"allowance {dollars(event.get('allowance_usd', 0))}")
    return "; ".join(parts)


def _revision_summary(event: dict[str, Any]) -> str:
    design = event["design"]
    if design is None:
        return f"revision {event['revision']}"
    return f"revision {event['revision']}, {design['kind']}"


def _endpoint_summary(endpoint: dict[str, Any]) -> str:
    text = f"at {endpoint['provider']}, in the format {endpoint['wire']}"
    if endpoint.get("batched"):
        text += ", for batches"
    if "price" in endpoint:
        return f"{text}, with its price"
    return f"{text}, with no price"


def _stop_summary(event: dict[str, Any]) -> str:
    cases = f"{event['cases']:,} of {event['of_cases']:,} cases"
    return f"{event['decision']} at {cases}, seed {event['seed']}"


def _limits_summary(limits: dict[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in limits.items()) or "none"


def _completion_summary(event: dict[str, Any]) -> str:
    outcome = event["outcome"]
    if outcome == "settled":
        outcome += f" {dollars(event.get('cost_usd'))}"
    if "failure" in event:
        ending = event["failure"]["message"]
    else:
        ending = event.get("reply", {}).get("ending", "")
    took = "batched" if "batch" in event else f"{event['ms']} ms"
    return f"{outcome} {took} {ending}"


def _unit_summary(unit: dict[str, Any]) -> str:
    if unit.get("cause"):
        return f"{unit['kind']} {unit['cause']}"
    if unit.get("passed") is not None:
        return f"{unit['kind']} {words.pass_or_fail(unit['passed'])}"
    return unit["kind"]


def _approval_summary(event: dict[str, Any]) -> str:
    if "error" in event:
        return "raised"
    approved = event.get("approved", ())
    refused = event.get("refused", ())
    return f"{len(approved)} approved, {len(refused)} refused"
