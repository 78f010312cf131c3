"""A page for labelling a sample blind, which needs no network or server.

Each row's cells are written as CSV here. The page's script only puts the labels between them.
"""

import re
from collections.abc import Sequence

from ....engine.audit.labelling.label_tasks import LabelTask, label_tasks
from ....engine.queries.label_sample import Sheet, assertion_column
from ....projections.formatting import to_json
from .. import values
from ..layout.spreadsheet import csv_lines
from .files import TEMPLATES, joined_files, script_hash

START_BYTES = 1024
"""A page names its sample within this many."""
_SAMPLE = re.compile(rb'<html lang="en" data-sample="([0-9a-f]+)">')


def sample_in(start: bytes) -> str | None:
    """None if this is not how such a page starts."""
    found = _SAMPLE.search(start)
    return found[1].decode() if found else None


def label_page(sheet: Sheet, csv_name: str, by_case: bool) -> bytes:
    header = list(sheet.rows[0])
    to_fill = slice(header.index("expected.passed"), header.index("tags") + 1)
    tasks = list(label_tasks(sheet))
    rows = [_row_data(row, to_fill, task) for row, task in zip(sheet.rows, tasks, strict=True)]
    assertions = list(tasks[0].assertions)
    data = {
        "csvName": csv_name,
        "byCase": by_case,
        "header": _csv_cells(header),
        "columns": header[to_fill],
        "assertionColumns": list(map(assertion_column, assertions)),
        "rows": rows,
    }
    script = joined_files("label_store.js", "label_csv.js", "label_view.js", "label_actions.js")
    page = TEMPLATES.get_template("label.html").render(
        sheet=sheet,
        assertions=assertions,
        by_case=by_case,
        csv_name=csv_name,
        # Without "<", no text can end the element that holds it.
        data=to_json(data, indent=0).replace("<", "\\u003c"),
        style=joined_files("theme.css", "label.css"),
        script=script,
        script_hash=script_hash(script),
    )
    return page.encode()


def _row_data(row: dict[str, str], to_fill: slice, task: LabelTask) -> dict[str, object]:
    cells = list(row.values())
    fields = {name: _lines(values.field_text(value)) for name, value in task.fields.items()}
    context = _lines(task.context)
    repeats_a_field = context.strip() in map(str.strip, fields.values())
    return {
        "id": row["id"],
        "before": _csv_cells(cells[: to_fill.start]),
        "carried": {name: row[name] for name in list(row)[to_fill] if row[name]},
        "after": _csv_cells(cells[to_fill.stop :]),
        "fields": list(fields.items()),
        "context": "" if repeats_a_field else context,
        "instructions": _lines(task.instructions),
        "assertions": list(map(_lines, task.assertions.values())),
        "answer": _lines(values.drawn_answer_text(task.answer)),
    }


def _lines(text: str) -> str:
    """A browser breaks no line at a carriage return."""
    return re.sub("\r\n?", "\n", text)


def _csv_cells(cells: Sequence[str]) -> str:
    [line] = csv_lines(cells, [])
    return line.decode().removesuffix("\r\n")
