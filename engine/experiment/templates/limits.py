"""The limits on one template for one case: its steps, its time, and the size of what it makes.

Jinja2's sandbox keeps a template from reaching out, but not from running for ever or filling the
memory. So each turn of a loop, call, filter and operator is counted here, and the size of what it
gives is checked. The few that can make much from little, such as `*` and `center`, are sized before
they run, by `growth`.
"""

import inspect
import time
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

from jinja2 import nodes
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from . import growth

T = TypeVar("T")

MOST_STEPS = 1_000_000
MOST_SECONDS = 2
MOST_CHARACTERS = 32_000_000
MOST_DIGITS = 4_000

_CHARACTERS_IN_A_STEP = 256
_STEPS_BETWEEN_CLOCK_READINGS = 16


class LimitError(Exception):
    """Its message names the limit."""


class _Allowance:
    """What one rendering has left."""

    def __init__(self) -> None:
        self._steps = 0
        self._next_clock_reading = _STEPS_BETWEEN_CLOCK_READINGS
        self._deadline: float | None = None

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps < self._next_clock_reading:
            return
        if self._steps > MOST_STEPS:
            raise LimitError(f"it takes more than the limit of {MOST_STEPS:,} steps")
        self._next_clock_reading = self._steps + _STEPS_BETWEEN_CLOCK_READINGS
        # The thread's own time, so that a busy or suspended machine refuses nothing.
        now = time.thread_time()
        if self._deadline is None:
            self._deadline = now + MOST_SECONDS
        if now > self._deadline:
            raise LimitError(f"it takes more than the limit of {MOST_SECONDS} seconds")


# It is unset while a template is compiled. Jinja2 tries constant expressions then, and leaves
# those that raise until the template is rendered.
_allowance: ContextVar[_Allowance] = ContextVar("allowance")


def within_limits(render: Callable[[dict[str, Any]], str], values: dict[str, Any]) -> str:
    token = _allowance.set(_Allowance())
    try:
        return render(values)
    finally:
        _allowance.reset(token)


def counted(value: T) -> T:
    """Count the step that gave this value, and its text."""
    length = len(value) if isinstance(value, str) else 0
    _require_room(length)
    _allowance.get().spend(1 + length // _CHARACTERS_IN_A_STEP)
    return value


def _measured(value: T) -> T:
    """For a list that may hold another many times over, and so be far larger than it looks."""
    if not isinstance(value, str):
        size = growth.size_of(value)
        _require_room(size)
        _allowance.get().spend(size // _CHARACTERS_IN_A_STEP)
    return counted(value)


def _turns(items: Iterable[T]) -> Iterator[T]:
    spend = _allowance.get().spend
    for item in items:
        spend(1)
        yield item


def _require_room(characters: int, digits: float = 0) -> None:
    if characters > MOST_CHARACTERS:
        raise LimitError(f"it makes more than the limit of {MOST_CHARACTERS:,} characters")
    if digits > MOST_DIGITS:
        raise LimitError(f"it makes a number of more than the limit of {MOST_DIGITS:,} digits")


def _limited_filter(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    # Some filters are passed the environment or the context before their value.
    skipped = 1 if hasattr(function, "jinja_pass_arg") else 0

    @wraps(function)
    def limited(*arguments: Any, **named: Any) -> Any:
        counted(None)
        if name in growth.GROWING:
            arguments = tuple(map(_listed, arguments))
            subject, *options = arguments[skipped:]
            options += named.values()
            digits = growth.digits_in_filter(name, options)
            _require_room(growth.size_after(name, subject, options), digits)
        return counted(function(*arguments, **named))

    return limited


def _listed(value: Any) -> Any:
    """What `map` and `select` give can be gone through only once, and has to be sized first."""
    return list(value) if inspect.isgenerator(value) else value


def _joined(pieces: Iterable[str]) -> str:
    kept: list[str] = []
    length = 0
    for piece in pieces:
        length += len(piece)
        _require_room(length)
        kept.append(piece)
    return counted("".join(kept))


class LimitedEnvironment(ImmutableSandboxedEnvironment):
    """Its templates must go through `count_steps`, and be rendered by `within_limits`."""

    intercepted_binops = frozenset(("+", "*", "**", "%"))

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        untyped = cast(Any, self)
        untyped.concat = _joined
        filters = untyped.filters
        for name, function in filters.items():
            filters[name] = _limited_filter(name, function)
        for function in (_measured, _turns):
            filters[function.__name__] = function

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        size = growth.size_after_operator(operator, left, right)
        _require_room(size, growth.digits_after_operator(operator, left, right))
        return _measured(super().call_binop(context, operator, left, right))

    def call(self, context: Context, function: Any, /, *arguments: Any, **named: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        counted(None)
        name = getattr(function, "__name__", None)
        if name in growth.GROWING:
            arguments = tuple(map(_listed, arguments))
            # The sandbox wraps `str.format` in a function of its own.
            method = getattr(function, "__wrapped__", function)
            subject = getattr(method, "__self__", None)
            options = [value for key, value in named.items() if key not in _JINJA_ARGUMENTS]
            _require_room(growth.size_after_method(name, subject, [*arguments, *options]))
        return counted(super().call(context, function, *arguments, **named))


_JINJA_ARGUMENTS = ("_loop_vars", "_block_vars")


def count_steps(tree: nodes.Template) -> None:
    """Send what the sandbox has no hook for through a filter that counts it."""
    _Counting().visit(tree)


class _Counting(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = through(_turns, node.iter)
        is_unpacking = isinstance(node, nodes.Tuple) and node.ctx != "load"
        if isinstance(node, _BUILDERS) and not is_unpacking:
            return through(_measured, node)
        return node


_BUILDERS = (nodes.Concat, nodes.List, nodes.Tuple, nodes.Dict)


def through(function: Callable[..., Any], node: nodes.Node) -> nodes.Filter:
    """The node, passed through the filter that has this function's name."""
    # The empty fields are the filter's four kinds of argument. Jinja2 takes them by position only.
    return nodes.Filter(node, function.__name__, [], [], None, None, lineno=node.lineno)
