"""The tools that a simulated model calls: those that it is told to, one a step."""

from ...errors import Place
from ...experiment.cases import Case
from ...experiment.templates.template import DataTemplate, JsonTemplate
from ...files.jsontext import Fields, as_dict, as_list, as_str, dig, dump
from ..endpoint import Subject

_MADE_UP: Fields = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}


class SimulatedCalls:
    def __init__(self, place: Place, script: list[Fields] | str) -> None:
        self._place = place
        self._is_scripted = bool(script)
        self._template: DataTemplate | JsonTemplate
        if isinstance(script, str):
            self._template = DataTemplate.of_column(place, script)
        else:
            self._template = JsonTemplate(place, script)
        self.fields = self._template.fields

    def check(self, case: Case) -> None:
        if self._is_scripted:
            self._script(dict(case.fields), case.where)

    def next_call(self, request: Fields, subject: Subject) -> Fields | None:
        """In the Chat format. None if it is time to answer."""
        tools = [as_dict(dig(tool, "function")) for tool in as_list(request.get("tools"))]
        calls: list[Fields] = []
        if tools and self._is_scripted:
            calls = self._script(dict(subject.fields), "a case")
        elif tools and subject.may_invent_calls:
            calls = [_made_up_call(tools[0])]
        step = steps_taken(request)
        if step >= len(calls):
            return None
        function = {
            "name": calls[step]["name"],
            "arguments": dump(calls[step].get("arguments", {})),
        }
        return {"id": f"call_{step + 1}", "type": "function", "function": function}

    def _script(self, fields: Fields, where: str) -> list[Fields]:
        try:
            value = self._template.render(fields, where)
        except ValueError as error:
            raise self._place.error(f"on {where}, {error}.") from None
        calls = list(map(as_dict, as_list(value)))
        if (value and not calls) or not all(as_str(call.get("name")) for call in calls):
            raise self._place.error(
                f"on {where}, this is not a list of calls, such as "
                "[{name: weather, arguments: {city: Paris}}]."
            )
        return calls


def steps_taken(request: Fields) -> int:
    """Since the user last spoke."""
    steps = 0
    for message in map(as_dict, as_list(request.get("messages"))):
        if message.get("role") == "user":
            steps = 0
        elif message.get("tool_calls"):
            steps += 1
    return steps


def _made_up_call(tool: Fields) -> Fields:
    properties = as_dict(dig(tool, "parameters", "properties"))
    arguments: Fields = {}
    for name, schema in properties.items():
        choices = as_list(dig(schema, "enum"))
        arguments[name] = choices[0] if choices else _MADE_UP.get(str(dig(schema, "type")), name)
    return {"name": tool.get("name"), "arguments": arguments}
