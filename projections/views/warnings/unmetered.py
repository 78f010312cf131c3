"""The warning for spending that cannot be seen, which the plan, the run and the report share."""

from ...folds.unmetered import Unmetered
from ...formatting import Notice

_OUTSIDE = "outside the ledger and its limits"


def unmetered_notice(code: Unmetered, is_rehearsal: bool = False) -> Notice:
    message = f'The cost of "{code.name}" is not measured: {_cause(code)}.'
    if is_rehearsal:
        message += " --simulate does not replace such calls: they are real, and are billed."
    free = "the tool" if code.kind == "tools" else "it"
    cure = f"{_cure(code)}, or give {free} max_usd: 0 if it is free."
    return Notice("unmetered", f"{message} {cure}")


def _cause(code: Unmetered) -> str:
    if code.sdk and code.kind == "tools":
        return f"one of its tools loads {code.sdk}, whose calls are {_OUTSIDE}"
    if code.sdk:
        return f"its code loads {code.sdk}, whose calls are {_OUTSIDE}"
    match code.kind:
        case "metered":
            return f"no call of its came through the meter, and any other is {_OUTSIDE}"
        case "python" | "tools":
            return f"it makes no call through llm, and any other is {_OUTSIDE}"
        case "command":
            return "the command reports no cost, so no limit can see what it really spends"


def _cure(code: Unmetered) -> str:
    if code.kind == "metered":
        return (
            "Have it call OpenAI's, Anthropic's or Gemini's API with the address and key that are "
            "in its environment"
        )
    if code.kind == "tools":
        return "Run the loop in a Python arm with meter: true"
    if code.section == "graders":
        return "Make its calls through llm"
    if code.kind == "python":
        return "Give it meter: true, or make its calls through llm"
    return "Give it meter: true, or a path for cost or usage"
