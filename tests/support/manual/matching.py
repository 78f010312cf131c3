"""Whether output is what a page shows, apart from spacing and what differs from run to run."""

import re

_MOMENT = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
_DATE = r"\b20\d\d-(?:W\d\d|\d\d(?:-\d\d)?)\b"
_TIME = r"\b\d\d:\d\d:\d\d\b"
_DURATION = r"\b\d+(?:\.\d+)? (?:ms|s)\b"
_PORT = r"(?<=127\.0\.0\.1:)\d+"
_BATCH = r"\b(?:msg)?batch_\d\w+"
_ID = r"\b[0-9a-f]{8,64}(?:-\d+)?\b"
# A real id may by chance have only digits, but on a page those are a number, and must be right.
_SHOWN_ID = rf"(?=\d*[a-f]|\d{{8}}-\d){_ID}"

_MASKS = {"moment": _MOMENT, "date": _DATE, "time": _TIME, "duration": _DURATION, "port": _PORT}
_VARYING = re.compile(
    "|".join(f"(?P<{name}>{pattern})" for name, pattern in _MASKS.items())
    + f"|(?P<id>{_BATCH}|{_SHOWN_ID})"
)


def match(shown, printed):
    """None if they differ. Otherwise the real id for each id on the page."""
    ids = []
    stretches = [_pattern(" ".join(each.split()), ids) for each in shown.split("...")]
    pattern = stretches[0]
    for stretch in stretches[1:-1]:
        pattern += f"(?>.*?{stretch})"  # Atomic, or a mismatch would take exponential time.
    if len(stretches) > 1:
        pattern += f".*{stretches[-1]}"
    found = re.fullmatch(pattern, " ".join(printed.split()))
    if found is None:
        return None
    return dict(zip(ids, found.groups(), strict=True))


def _pattern(text, ids):
    pattern = ""
    position = 0
    for found in _VARYING.finditer(text):
        pattern += re.escape(text[position : found.start()])
        position = found.end()
        if found["id"]:
            ids.append(found["id"])
            pattern += f"({_BATCH}|{_ID})"
        else:
            pattern += _MASKS[found.lastgroup]
    pattern += re.escape(text[position:])
    # Or "5 passed" would be found in "15 passed".
    if text[:1].isdigit():
        pattern = rf"(?<!\d){pattern}"
    return pattern


def with_real_ids(command, real_ids):
    return _VARYING.sub(lambda found: real_ids.get(found[0], found[0]), command)
