"""Printing a command's result, as JSON or for people."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from .. import output
from ..render.layout.blocks import Block

T = TypeVar("T")


def print_result(result: T, to_blocks: Callable[[T], Iterable[Block]], as_json: bool) -> None:
    if as_json:
        output.print_json(result)
        return
    # Imported here, so that JSON does not wait for rich to load.
    from ..render.layout.terminal import show

    show(to_blocks(result))
