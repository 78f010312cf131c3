"""A round is a revision whose arms' specs end in a mark of its name, which makes new answers."""

import re

from .value import digest


def in_round(spec: str, round_name: str | None) -> str:
    """An arm's spec for the answers of that round."""
    return spec if round_name is None else f"{spec}@{digest(round_name, length=12)}"


def without_round(spec: str) -> str:
    """Of an arm, or of a unit that rests on arms."""
    return re.sub(r"@\w+", "", spec)


def round_mark(spec: str) -> str:
    """Of an arm. It is empty outside a round."""
    return spec.partition("@")[2]
