"""The tools that an arm offers its model, and the running of those that are Python.

A tool may act on the world. So its start is on disk before it runs, and its result before the model
is told of it. One that has finished never runs again for the same call. One that only started does.
"""

import inspect
from collections.abc import Callable, Sequence

from msgspec import Struct, to_builtins

from ....journal.events import Purpose, ToolFinished, ToolStarted
from ....journal.value import digest
from ....projections.folds.texts import as_text
from ....projections.formatting import Notice
from ...endpoints.deadline import Deadline, running_clock
from ...endpoints.endpoint import DEFAULT_TIMEOUT
from ...endpoints.secrets.secrets import Secrets
from ...errors import Place, suggest
from ...experiment.cases import Case
from ...experiment.rehearsal import RehearsedArm
from ...experiment.settings import ArmSettings, ToolSettings
from ...experiment.templates.template import DataTemplate
from ...experiment.tools import read_tool, read_tools
from ...files.jsontext import as_dict
from ...providers.conversation import Tool, ToolCall, ToolResult
from ...usercode.executor import Returned, run_by_name
from ...usercode.loading import UserFunction
from ...usercode.sdks import SdkWatch
from ..context import Context, Owed, RunContext
from ..own_spending import OwnSpending

_MOST_CHARACTERS = 1_000_000
_REHEARSED = "(The tool was not run, since this is a rehearsal.)"


class PythonTool(Struct, frozen=True):
    function: UserFunction
    spending: OwnSpending
    identity: str


class ToolOutcome(Struct, frozen=True):
    result: ToolResult
    run: str | None = None
    """The key of the tool's run, if the call came as far as one."""
    ms: int = 0


class ToolTimeoutError(Exception):
    """What a tool would have said is not known, so the answer cannot go on."""


LoadTool = Callable[[Place, ToolSettings], tuple[UserFunction, OwnSpending]]


class Toolbox:
    def __init__(self, place: Place, settings: ArmSettings, load: LoadTool) -> None:
        self._place = place.at("tools")
        self._timeout = settings.timeout or DEFAULT_TIMEOUT
        self.is_rehearsed = isinstance(settings, RehearsedArm)
        self._column: DataTemplate | None = None
        self.notices: list[Notice] = []
        self._listed: list[Tool] = []
        self._python: dict[str, PythonTool] = {}
        if isinstance(settings.tools, str):
            self._column = DataTemplate.of_column(self._place, settings.tools)
        else:
            for index, tool in enumerate(settings.tools):
                self._add(self._place.at(index), tool, load)
        self.fields = self._column.fields if self._column else []
        code = {name: tool.identity for name, tool in self._python.items()}
        self.identity = settings.tools, code, self.is_rehearsed

    def _add(self, place: Place, given: ToolSettings, load: LoadTool) -> None:
        declared = to_builtins(given)
        declared.pop("python", None)
        try:
            tool = read_tool(declared)
        except ValueError as error:
            raise place.error(f"{error}.") from None
        if any(each.name == tool.name for each in self._listed):
            raise place.error(f'two tools are named "{tool.name}". Rename one.')
        self._listed.append(tool)
        if given.python is not None:
            function, spending = load(place.at("python"), given)
            self._check_arguments(place, tool, function)
            identity = digest(function.reference, function.sources, given.version)
            self._python[tool.name] = PythonTool(function, spending, identity)

    def _check_arguments(self, place: Place, tool: Tool, function: UserFunction) -> None:
        names = as_dict(tool.parameters.get("properties"))
        mismatch = _mismatch(function, ToolCall("", tool.name, names))
        if mismatch and names:
            raise place.at("python").error(
                f'"{function.reference}" cannot be called with the tool\'s parameters '
                f"({', '.join(names)}): {mismatch}."
            )
        if mismatch:  # The tool's description may say what it takes.
            message = (
                f'The tool "{tool.name}" lists no properties under parameters, so the model is not '
                f'told what "{function.reference}" needs. With none, it is {mismatch}.'
            )
            self.notices.append(Notice("tool_arguments", message))

    @property
    def loops(self) -> bool:
        return bool(self._python)

    @property
    def sdk(self) -> str | None:
        """A provider's SDK that some tool has loaded, unless that tool is said to be free."""
        spendings = [tool.spending for tool in self._python.values()]
        return next((each.sdk for each in spendings if each.is_unmetered), None)

    def offered(self, case: Case) -> list[Tool]:
        if self._column is None:
            return self._listed
        try:
            value = self._column.render(case.fields, case.where)
            return [] if value in (None, "") else read_tools(value)
        except ValueError as error:
            raise self._place.error(f"on {case.where}, {error}.") from None

    def ends_the_answer(self, calls: Sequence[ToolCall]) -> bool:
        """Whether any is to a tool that we do not run."""
        unrun = {tool.name for tool in self._listed} - self._python.keys()
        return not self.loops or any(call.name in unrun for call in calls)

    async def outcome(
        self,
        context: Context,
        purpose: Purpose,
        call: ToolCall,
        asked_at: tuple[int, int],
        likely_calls: Sequence[Owed],
    ) -> ToolOutcome:
        """`asked_at` is the attempt whose reply made the call, and the call's place in that reply.

        Raises ToolTimeoutError.
        """
        tool = self._python.get(call.name)
        if tool is None:
            hint = suggest(call.name, [each.name for each in self._listed])
            return _failed(call, f'There is no tool "{call.name}". {hint}')
        if isinstance(call.arguments, str):
            return _failed(call, "The arguments are not a JSON object.")
        if self.is_rehearsed:
            return ToolOutcome(ToolResult(call, _REHEARSED))
        if mismatch := _mismatch(tool.function, call):
            return _failed(call, f"The arguments do not fit the tool: {mismatch}.")

        key = digest(asked_at, tool.identity)
        finished = context.texts.tool_result(key)
        if finished is None:
            started = ToolStarted(key, call.name, purpose.arm, purpose.case, purpose.repeat)
            finished = await self._run(context.require_run(likely_calls), tool, call, started)
        result = ToolResult(call, finished.result, failed=finished.error is not None)
        return ToolOutcome(result, key, finished.ms)

    async def _run(
        self, context: RunContext, tool: PythonTool, call: ToolCall, started: ToolStarted
    ) -> ToolFinished:
        paid_path = context.paid_path
        paid_path.admission.raise_if_stopped()
        await paid_path.recorder.commit(started)
        now = running_clock().now
        began = now()
        sdks = SdkWatch()
        try:
            async with Deadline(self._timeout):
                returned = await run_by_name(tool.function, call.arguments)
        except TimeoutError:
            message = f'The tool "{call.name}" did not return within {self._timeout:g} s.'
            raise ToolTimeoutError(message) from None
        finally:
            tool.spending.note_sdks(sdks.newly_loaded())
        ms = round((now() - began) * 1000)
        finished = _finished(started.key, returned, ms, paid_path.secrets)
        await paid_path.recorder.commit(finished)
        return finished


def _finished(key: str, returned: Returned, ms: int, secrets: Secrets) -> ToolFinished:
    """The model is sent what is journaled, so a secret reaches neither."""
    if returned.error is not None:
        said = secrets.scrub_error(returned.raised)[:_MOST_CHARACTERS]
        return ToolFinished(key, f"Error: {said}", ms, secrets.scrub(returned.error))
    result = as_text(secrets.scrub_value(returned.value))
    if len(result) > _MOST_CHARACTERS:
        said = f"The result is longer than the limit of {_MOST_CHARACTERS:,} characters."
        return ToolFinished(key, f"Error: {said}", ms, said)
    return ToolFinished(key, result, ms)


def _failed(call: ToolCall, message: str) -> ToolOutcome:
    """It is the model's own mistake, so it is told, and may try again."""
    return ToolOutcome(ToolResult(call, f"Error: {message}", failed=True))


def _signature(function: UserFunction) -> inspect.Signature | None:
    try:
        return inspect.signature(function.function)
    except ValueError:  # Some built-in functions have none.
        return None


def _mismatch(function: UserFunction, call: ToolCall) -> str | None:
    try:
        if signature := _signature(function):
            signature.bind(**call.arguments)
    except TypeError as error:
        return str(error)
    return None
