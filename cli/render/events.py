"""One line for each event."""

from typing import Any

from ...journal.money import dollars
from ..output import inert

_SUBJECT = ("attempt", "role", "model", "arm", "grader", "case", "part")


def event_line(event: dict[str, Any]) -> str:
    subject = [str(event[key]) for key in _SUBJECT if event.get(key) is not None]
    simulated = ["(simulated)"] if event.get("simulated") else []
    text = " ".join(" ".join([event["type"], *subject, _summary(event), *simulated]).split())
    return inert(f"{event['position']:>6} {event['at'][:19]}Z {text}\n")


def _summary(event: dict[str, Any]) -> str:
    match event["type"]:
        case "journal_created":
            return f"{event['name']}, format {event['format']}"
        case "cases_frozen":
            return f"{len(event['cases']):,} cases"
        case "revision_frozen":
            return f"revision {event['revision']}, {event['design']['kind']}"
        case "run_started":
            return f"run {event['run']}, revision {event['revision']}"
        case "limits_changed" | "limit_passed":
            limits: dict[str, object] = event.get("limits") or event.get("limit") or {}
            return ", ".join(f"{name} {value}" for name, value in limits.items()) or "none"
        case "attempt_started":
            return f"hold {dollars(event['hold_usd'])}"
        case "attempt_completed":
            cost = dollars(event.get("cost_usd")) if event["outcome"] == "settled" else ""
            ending = (
                event["failure"]["message"]
                if "failure" in event
                else event["reply"].get("ending", "")
            )
            return f"{event['outcome']} {cost} {event['ms']} ms {ending}"
        case "unit_written":
            unit = event["unit"]
            return f"{unit['kind']} {unit.get('cause') or {True: 'pass', False: 'fail'}.get(unit.get('passed'), '')}"
        case "reconciled":
            return f"{dollars(event['cost_usd'])} from {event['source']}"
        case "rechecked":
            return f"{'pass' if event['passed'] else 'fail'}: {event['reason']}"
        case "approval_finished":
            refused = len(event.get("refused", ()))
            return (
                "raised"
                if "error" in event
                else f"{len(event.get('approved', ()))} approved, {refused} refused"
            )
        case _:
            return event.get("reason") or event.get("note") or event.get("job_id") or ""
