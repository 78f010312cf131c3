"""The output of a command or a job, read by the paths that the user gave."""

from typing import Any

import jmespath

from ...journal.design import Paths
from ...journal.events import Failure, Reply
from ...journal.usage import Usage
from ..files import jsontext
from ..files.jsontext import field_text
from .wire import Parsed, amount, count


def search(path: str | None, document: Any) -> Any:
    try:
        return jsontext.parse(jsontext.dump(jmespath.search(path, document))) if path else None
    except (
        TypeError,
        ValueError,
        ArithmeticError,
        RecursionError,
    ):  # Such as comparing text with a number.
        return None


def status_of(path: str | None, document: Any) -> str:
    return field_text(search(path, document)).casefold()


def parse(paths: Paths, output: str) -> Parsed:
    document = _document(output) if paths != Paths() else None
    parsed = Parsed(
        usage=_usage(paths.usage, document),
        reported_cost=amount(search(paths.cost, document)),
        credits=amount(search(paths.usage.get("credits"), document)),
        served_model=jsontext.as_str(search(paths.model, document)),
        stop_reason=field_text(search(paths.stop_reason, document)) or None,
        kept={name: search(path, document) for name, path in paths.keep.items()},
    )
    if paths.status and (status := status_of(paths.status, document)) not in paths.done:
        why = f" ({parsed.stop_reason})" if parsed.stop_reason else ""
        parsed.failure = Failure("server", f'the job ended as "{status}"{why}')
    else:
        # Work that is done counts as a reply even if the answer path is wrong: a corrected path re-reads it.
        reply = answer_in(paths, output) or Reply("")
        parsed.text, parsed.ending, parsed.is_json = reply.text, reply.ending, reply.is_json
    return parsed


def answer_in(paths: Paths, output: str) -> Reply | None:
    answer = search(paths.answer, _document(output)) if paths.answer else output.strip()
    if answer is None:
        return None
    return Reply(answer) if isinstance(answer, str) else Reply(jsontext.dump(answer), is_json=True)


def _document(output: str) -> Any:
    """All of the output as JSON, or else its last line, since many programs log before their result."""
    whole = jsontext.parse_or_none(output)
    return (
        whole if whole is not None else jsontext.parse_or_none(output.strip().rpartition("\n")[2])
    )


def _usage(paths: dict[str, str], document: Any) -> Usage | None:
    found = {
        name: amount(search(path, document)) for name, path in paths.items() if name != "credits"
    }
    counts = {name: None if value is None else count(float(value)) for name, value in found.items()}
    required = [counts[name] for name in ("input", "output") if name in counts]
    if not required or None in required:
        return None
    return Usage(**{name: value or 0 for name, value in counts.items()})
