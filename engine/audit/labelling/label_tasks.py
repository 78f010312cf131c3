"""What a judge was given for each drawn answer, so that whoever labels it is given the same.

It is all made from the rows and the grader's wording. So it can tell no more of an arm or a grade
than the rows do.
"""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ...errors import InputError, Place
from ...experiment.expectations import is_expectation_column
from ...experiment.labels import CASE_PREFIX, OWN_COLUMNS
from ...experiment.templates.template import Template
from ...files.jsontext import as_dict, as_list, as_str, parse_or_none
from ...files.names import Fields
from ...queries.label_sample import Sheet
from ...work.reasoning import names_a_mark, without_reasoning

_NOT_SHOWN = "[not shown]"
# These are shown by themselves, so a prompt of the user's own only marks their places.
_PLACES = {"context": "[the case]", "answer": "[the answer]", "assertion": "[the assertion]"}


class LabelTask(Struct, frozen=True):
    fields: dict[str, Any]
    context: str
    """The rubric's `context`, filled in. Empty if it has none."""
    instructions: str
    """The rubric's own `system` and `prompt`."""
    assertions: dict[str, str]
    answer: str


def label_tasks(sheet: Sheet) -> Iterator[LabelTask]:
    """One for each row."""
    settings = sheet.grader_settings
    assertions = _assertion_sources(settings)
    for row in sheet.rows:
        fields = _case_fields(row)
        own_checks = sheet.own_checks.get(row["id"])
        if own_checks is not None:
            fields[settings["checks"]] = own_checks
        prompts = [_filled(settings.get(key), fields, **_PLACES) for key in ("system", "prompt")]
        yield LabelTask(
            fields=fields,
            context=_filled(settings.get("context"), fields),
            instructions="\n\n".join(filter(None, prompts)),
            assertions={key: _filled(source, fields) for key, source in assertions.items()},
            answer=_as_graded(row["answer"], settings, own_checks),
        )


def _as_graded(answer: str, settings: dict[str, Any], own_checks: object) -> str:
    """Without reasoning, unless the grader reads it. It would also show which model answered."""
    wording = settings.get("assertions") or settings
    if settings.get("with_reasoning") or names_a_mark(wording, own_checks):
        return answer
    return without_reasoning(answer)


def _assertion_sources(settings: dict[str, Any]) -> dict[str, str | None]:
    sources: dict[str, str | None] = {}
    for key, assertion in as_dict(settings.get("assertions")).items():
        sources[key] = as_str(assertion) or as_str(as_dict(assertion).get("rubric"))
    return sources


def _case_fields(row: dict[str, str]) -> Fields:
    json_columns = as_list(parse_or_none(row.get("json_columns", "")))
    fields = Fields()
    for column, cell in row.items():
        if column in OWN_COLUMNS or is_expectation_column(column):
            continue
        name = column.removeprefix(CASE_PREFIX)
        fields[name] = parse_or_none(cell) if column in json_columns else cell
    return fields


def _filled(source: str | None, fields: Fields, **given: str) -> str:
    if not source:
        return ""
    try:
        template = Template(Place(), source, *given)
        # A template may use a field that the rows leave out, such as one arm's answers.
        used = {name: fields.get(name, _NOT_SHOWN) for name in template.fields}
        return template.render(Fields(fields | used), "", **given)
    except InputError:
        return source  # It computes with such a field, and can only be shown as it is written.
