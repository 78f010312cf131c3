"""Something that a reader of the figures should know."""

from msgspec import Struct


class Notice(Struct, frozen=True):
    code: str
    message: str


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
