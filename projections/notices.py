"""Something that a reader of the figures should know."""

from collections.abc import Mapping

from msgspec import Struct


class Notice(Struct, frozen=True):
    code: str
    message: str


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in by_name.items() if number)
