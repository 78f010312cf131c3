"""The `tool_call` check."""

from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any, cast

from msgspec.structs import replace

from .....journal.value import digest
from ....experiment.cases import Case
from ....experiment.settings import ToolCallSettings
from ....files import numbers
from ....files.jsontext import as_dict, as_list, dump, field_text, parse, parse_or_none
from ....files.numbers import DecimalMark
from ...tools.tool_calls import CalledTool, tools_called
from .check import Check, Checked, CheckResult, CheckSetup, Test, short, unreadable
from .field_data import as_data

UNSEEN = (
    "no model's reply lies behind this answer, so its tool calls cannot be seen. "
    "Give the arm  meter: true,  or have it call through llm"
)


class ToolCall(Check):
    takes_json = True

    def __init__(self, setup: CheckSetup) -> None:
        place = setup.place.at("tool_call")
        given = setup.settings.tool_call or ""
        self._any_will_do = isinstance(given, str) and given.casefold() == "true"
        if isinstance(given, str):
            given = ToolCallSettings(name=given)
        self._name = setup.templates.expected(place.at("name"), given.name)
        self._arguments = setup.templates.json(place.at("arguments"), given.arguments)
        self._arguments_source = given.arguments
        self._ignore_case = setup.settings.ignore_case
        self.fields = [*self._name.fields, *self._arguments.fields]

    def name_for(self, case: Case) -> str | None:
        """None if a call to any tool will do. Raises ValueError."""
        if self._any_will_do:
            return None
        name = self._name.render(case)
        if name.items is not None or not name.text.strip():
            raise ValueError("give the name of one tool. Use skip for a case that expects none")
        return name.text.strip()

    def test_for(self, case: Case, decimal_mark: DecimalMark) -> Test:
        name = self.name_for(case)
        rendered = self._arguments.render(case.fields, case.where)
        arguments = as_data(self._arguments_source, rendered, case)
        subset = _Subset(self._ignore_case, decimal_mark)
        return partial(_was_called, name, _as_arguments(arguments), subset)


def _as_arguments(given: Any) -> dict[str, Any]:
    """A table's cell holds them as JSON."""
    arguments = parse_or_none(given) if isinstance(given, str) else given
    if not isinstance(arguments, dict):
        shown = short(field_text(given))
        raise ValueError(f'the arguments "{shown}" are not a JSON object. For any, give {{}}')
    return cast(dict[str, Any], arguments)


class _Subset:
    """An object may have more keys than are expected, at any depth. A list has just its items."""

    def __init__(self, ignore_case: bool, decimal_mark: DecimalMark) -> None:
        self._ignore_case = ignore_case
        self._decimal_mark: DecimalMark = decimal_mark

    def difference(self, expected: Any, found: Any, path: str = "") -> str | None:
        if isinstance(expected, str) and not isinstance(found, str):
            expected = self._typed(expected)
        if type(expected) is type(found) is dict:
            return self._of_objects(as_dict(expected), as_dict(found), path)
        if as_list(expected) and len(as_list(expected)) == len(as_list(found)):
            return self._of_lists(as_list(expected), as_list(found), path)
        if self._plain(expected) == self._plain(found):
            return None
        return f"{path or 'its input'} is {short(dump(found))}, not {short(dump(expected))}"

    def _of_objects(self, expected: dict[str, Any], found: dict[str, Any], path: str) -> str | None:
        for key, value in expected.items():
            inner_path = f"{path}.{key}" if path else key
            if key not in found:
                return f"{inner_path} is missing"
            if difference := self.difference(value, found[key], inner_path):
                return difference
        return None

    def _of_lists(self, expected: list[Any], found: list[Any], path: str) -> str | None:
        for index, (value, item) in enumerate(zip(expected, found, strict=True)):
            if difference := self.difference(value, item, f"{path}[{index}]"):
                return difference
        return None

    def _typed(self, text: str) -> Any:
        """A table's cell is text, which may stand for a number, TRUE or other JSON."""
        word = text.strip().casefold()
        if word in ("true", "false"):
            return word == "true"
        with suppress(ValueError):
            if self._decimal_mark == "," and not word.startswith(("[", "{")):
                return _as_json_number(numbers.number(text, ","))
        with suppress(ValueError):
            return parse(text)
        return text

    def _plain(self, value: Any) -> tuple[bool, Any]:
        """True is not 1."""
        if isinstance(value, str) and self._ignore_case:
            value = value.casefold()
        return isinstance(value, bool), value


def _as_json_number(number: Decimal) -> float:
    return int(number) if number == int(number) else float(number)


async def _was_called(
    name: str | None, arguments: dict[str, Any], subset: _Subset, checked: Checked
) -> CheckResult:
    called = tools_called(checked.context, checked.answer.unit)
    if called is None:
        return unreadable(UNSEEN)
    return replace(_compare(name, arguments, subset, called), tool_calls=digest(called, length=12))


def _compare(
    name: str | None, arguments: dict[str, Any], subset: _Subset, called: list[CalledTool]
) -> CheckResult:
    if not called:
        return CheckResult(False, "called no tool")
    names = short(", ".join(dict.fromkeys(call.name for call in called)))
    if name is None:
        return CheckResult(True, f"called {names}")
    its_calls = [call for call in called if call.name == name]
    if not its_calls:
        return CheckResult(False, f"called {names}, but not {name}")
    if not arguments:
        return CheckResult(True, f"called {name}")
    readable = [call for call in its_calls if call.arguments is not None]
    differences = [subset.difference(arguments, call.arguments) for call in readable]
    if None in differences:
        return CheckResult(True, f"called {name} with {short(dump(arguments))}")
    if len(readable) < len(its_calls):
        reason = f"called {name} with arguments that are not JSON"
        return CheckResult(False, reason, when_negated="unreadable")
    if len(differences) == 1:
        return CheckResult(False, f"called {name}, but {differences[0]}")
    times = f"{len(differences)} times"
    return CheckResult(False, f"called {name} {times}, but in the last {differences[-1]}")
