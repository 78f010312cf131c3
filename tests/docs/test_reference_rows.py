"""The reference pages list what the code has, under the right heading, and nothing else."""

import ast
import re
from functools import cache
from typing import get_args

import click
import pytest
from msgspec import Struct
from msgspec.structs import fields

from evalledger.cli import main
from evalledger.cli.exits import Exit
from evalledger.cli.render.results_csv import _HEADINGS
from evalledger.engine.audit.budget_settling import Settlement
from evalledger.engine.audit.reconciling.reconciliation import Reconciliation
from evalledger.engine.audit.verifying.verify import Verification
from evalledger.engine.endpoints.endpoint import DEFAULT_TIMEOUT, Endpoint
from evalledger.engine.experiment.budget_file import _BudgetFile
from evalledger.engine.experiment.requests import DEFAULT_MAX_TOKENS
from evalledger.engine.experiment.settings import Settings
from evalledger.engine.meter.program import _KILLED_BY_A_SIGNAL
from evalledger.engine.providers.presets import PRESETS, URL_VARIABLES, ModelWire, Provider
from evalledger.engine.queries.folder_spend import FolderSpend
from evalledger.engine.queries.listing import Listing
from evalledger.engine.queries.show import RunDetail, TranscribedCase
from evalledger.engine.queries.transcripts import TranscribedCall
from evalledger.engine.runner.flags import Flags
from evalledger.engine.runner.planning.plan import Plan
from evalledger.engine.work.tools.tool_loop import DEFAULT_MAX_STEPS
from evalledger.journal.limits import SHARED, Limit, Measure, Scope
from evalledger.journal.units import Cause
from evalledger.projections.calibration.evidence import metric_names
from evalledger.projections.comparison.arm_ranking import RankedArm
from evalledger.projections.comparison.yardstick import Measured
from evalledger.projections.views.details.attempt_detail import AttemptDetail, AttemptRow
from evalledger.projections.views.history import HistoryRow
from evalledger.projections.views.log import EVENT_TYPES
from evalledger.projections.views.report import Report
from evalledger.projections.views.shared_budget import BudgetSpend, BudgetStatus, BudgetUse
from evalledger.projections.views.spending.spend import Spend
from evalledger.projections.views.status import Status
from support import ROOT


def section(page, heading, with_subsections=True):
    text = (ROOT / "docs" / page).read_text()
    [found] = re.finditer(rf"(?m)^(#+) {re.escape(heading)}\n", text)
    deepest = len(found[1]) if with_subsections else 6
    return re.split(rf"(?m)^#{{1,{deepest}}} ", text[found.end() :])[0]


def rows(text, first_column):
    """The cells of each row, in the tables whose first column has this title."""
    found = []
    for table in re.findall(rf"(?m)^\| {first_column} \|.*\n\|---.*\n((?:\|.*\n)+)", text):
        for line in table.splitlines():
            found.append([cell.strip() for cell in line[1:-1].split("|")])
    return found


def in_code(cell):
    return re.findall(r"`([^`]+)`", cell)


def names(text, first_column):
    """Sorted, and with any repeats, so that a second row for a name fails too."""
    return sorted(name for row in rows(text, first_column) for name in in_code(row[0]))


def structs_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Struct):
        return [annotation]
    return [struct for part in get_args(annotation) for struct in structs_in(part)]


def field_of(struct, name):
    return next(field for field in fields(struct) if field.name == name)


# The experiment file

DEFAULTS_APPLIED_LATER = {
    ("models", "max_tokens"): DEFAULT_MAX_TOKENS,
    ("models", "timeout"): DEFAULT_TIMEOUT,
    ("models", "attempts"): Endpoint.default_attempts,
    ("arms", "max_steps"): DEFAULT_MAX_STEPS,
}


def keys_in(annotation, prefix=""):
    """Each dotted key, with the class that declares it, and its field."""
    keys = {}
    for struct in structs_in(annotation):
        for field in fields(struct):
            owner = next(each for each in struct.__mro__ if field.name in each.__annotations__)
            keys[prefix + field.name] = (owner, field)
            keys |= keys_in(field.type, f"{prefix}{field.name}.")
    return keys


def default_cell(value):
    return f"`{value:g}`" if isinstance(value, float) else f"`{str(value).lower()}`"


def check_default(cell, default, is_required):
    assert (cell == "required") == is_required
    if isinstance(default, str | int | float):
        assert cell == default_cell(default)
    else:
        assert not cell.startswith("`"), "a default in code type must come from the code"


def check_key_rows(heading, keys):
    listed = set()
    for names_cell, default, meaning in rows(section("experiment-file.md", heading), "Key"):
        assert meaning
        for key in in_code(names_cell):
            assert key in keys and key not in listed, key
            listed.add(key)
            field = keys[key][1]
            value = DEFAULTS_APPLIED_LATER.get((heading, key), field.default)
            check_default(default, value, field.required)
    return listed


def test_each_top_level_key_has_a_row_with_its_default():
    keys = {field.name: (Settings, field) for field in fields(Settings)}
    assert check_key_rows("Top-level keys", keys) == set(keys)


@pytest.mark.parametrize("top", Settings.__struct_fields__)
def test_each_key_has_a_row_under_its_top_level_key(top):
    keys = keys_in(field_of(Settings, top).type)
    listed = check_key_rows(top, keys)

    # A section that stands in several places, such as limits.per_run, is spelled out in one.
    described = {(keys[key][0], keys[key][1].name) for key in listed}
    for key, (owner, field) in keys.items():
        has_rows_inside = any(each.startswith(f"{key}.") for each in listed)
        assert (owner, field.name) in described or has_rows_inside, key


def test_each_key_of_a_shared_budget_has_a_row():
    keys = keys_in(_BudgetFile)
    assert check_key_rows("A shared budget", keys) == set(keys) - {"budget"}


@pytest.mark.parametrize(("key", "choices"), [("provider", Provider), ("wire", ModelWire)])
def test_a_models_choices_are_listed(key, choices):
    models = rows(section("experiment-file.md", "models"), "Key")
    [meaning] = [row[2] for row in models if row[0] == f"`{key}`"]
    assert sorted(in_code(meaning)) == sorted(get_args(choices))


# Commands


def shared_flags(name):
    """The flags that the table of shared flags gives to this command."""
    flags = []
    for usages, commands, _ in rows(section("commands.md", "Shared flags"), "Shared flag"):
        assert set(in_code(commands)) <= set(main.commands)
        is_named = name in in_code(commands)
        if is_named != commands.startswith("All but"):
            flags += [usage.split()[0] for usage in in_code(usages)]
    return flags


def check_flag_rows(heading, command, built_in=(), shared=()):
    options = {}
    for option in command.params:
        if isinstance(option, click.Option):
            options |= dict.fromkeys([*option.opts, *option.secondary_opts], option)

    listed = list(shared)
    for flags_cell, default, meaning in rows(section("commands.md", heading), "Flag"):
        assert meaning
        for usage in in_code(flags_cell):
            flag, _, value = usage.partition(" ")
            listed.append(flag)
            if flag in built_in or not flag.startswith("--"):
                continue
            option = options[flag]
            takes_a_value = not (option.is_flag or option.count)
            assert bool(value) == takes_a_value, usage
            check_default(default, shown_default(option), option.required)
    assert sorted(listed) == sorted([*options, *built_in])


def shown_default(option):
    """None where the page says it in words: standard output, or any free port."""
    default = option.to_info_dict()["default"]
    if option.is_flag or option.count or default in (None, "-") or option.name == "port":
        return None
    return default.as_posix() if hasattr(default, "as_posix") else default


@pytest.mark.parametrize("name", main.commands)
def test_each_flag_has_a_row_under_its_command_or_among_the_shared_flags(name):
    check_flag_rows(name, main.commands[name], shared=shared_flags(name))


def test_each_flag_before_the_command_has_a_row():
    check_flag_rows("Flags before the command", main, built_in=["-h", "--help"])


def test_no_heading_names_a_command_or_a_key_that_does_not_exist():
    def lower_case_headings(page):
        return sorted(re.findall(r"(?m)^## ([a-z].*)", (ROOT / "docs" / page).read_text()))

    assert lower_case_headings("commands.md") == sorted(main.commands)
    assert lower_case_headings("experiment-file.md") == sorted(Settings.__struct_fields__)


def test_each_exit_code_has_a_row():
    codes = [int(row[0]) for row in rows(section("commands.md", "Exit codes"), "Code")]
    assert codes == sorted(Exit)


def test_the_meters_exit_codes_have_rows():
    codes = [row[0] for row in rows(section("commands.md", "Exit codes of the meter"), "Code")]
    own = [Exit.BAD_INPUT, Exit.PAUSED, Exit.BAD_JOURNAL, Exit.BUG]
    assert codes == [*map(str, own), f"{_KILLED_BY_A_SIGNAL} + N"]


def test_each_providers_variables_have_a_row_and_each_row_is_in_the_source():
    listed = set(names(section("commands.md", "Environment variables"), "Variable"))
    keys = {preset.key_env for preset in PRESETS.values() if preset.key_env}
    addresses = {name for variables in URL_VARIABLES.values() for name in variables}
    assert keys | addresses <= listed

    # urllib reads the proxies' variables, so our source does not spell them out.
    source = "\n".join(sources().values())
    absent = {name for name in listed if f'"{name}"' not in source}
    assert absent <= {"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"}


def test_each_flag_of_the_python_api_has_a_row():
    assert names(section("python.md", "Flags"), "Flag") == sorted(Flags.__annotations__)


# Output


def fields_of(struct, without=Struct):
    return sorted(set(struct.__struct_fields__) - set(without.__struct_fields__))


def in_report(key):
    [struct] = structs_in(field_of(Report, key).type)
    return fields_of(struct)


REPORT_PARTS = "scores gates comparisons arms panel agreement against calibration choice"
JSON_KEYS = {
    "spend": fields_of(Spend),
    "spend on a folder": fields_of(FolderSpend, without=Spend),
    "list": fields_of(Listing),
    "plan": fields_of(Plan),
    "status": fields_of(Status),
    "history": fields_of(HistoryRow),
    "report": fields_of(Report),
    **{key: in_report(key) for key in REPORT_PARTS.split()},
    "Figures of an arm": fields_of(Measured),
    "Ranked arms": fields_of(RankedArm, without=Measured),
    "A case": fields_of(TranscribedCase),
    "An attempt": fields_of(AttemptDetail),
    "A run": fields_of(RunDetail),
    "A call in a transcript": fields_of(TranscribedCall, without=AttemptRow),
    "Shared budgets": fields_of(BudgetUse),
    "status of a budget": fields_of(BudgetStatus),
    "spend of a budget": fields_of(BudgetSpend),
    "settle": fields_of(Settlement),
    "verify": fields_of(Verification),
    "reconcile": fields_of(Reconciliation),
}


@pytest.mark.parametrize("heading", JSON_KEYS)
def test_each_json_key_has_a_row_under_its_output(heading):
    text = section("json.md", heading, with_subsections=False)
    assert names(text, "Key") == JSON_KEYS[heading]


@pytest.mark.parametrize(
    ("page", "heading", "column", "in_the_code"),
    [
        ("json.md", "CSV columns", "Column", [*_HEADINGS, "batched"]),
        ("json.md", "Causes of an ungraded answer", "Cause", get_args(Cause)),
        ("journal.md", "Events", "Event", EVENT_TYPES),
        ("statistics.md", "Calibration", "Metric", metric_names()),
    ],
    ids=["columns", "causes", "events", "metrics"],
)
def test_each_name_in_the_code_has_a_row(page, heading, column, in_the_code):
    assert names(section(page, heading), column) == sorted(in_the_code)


# Codes, which the source spells out where it gives them


@cache
def sources():
    paths = [
        path for layer in ("cli", "engine", "projections") for path in (ROOT / layer).rglob("*.py")
    ]
    return {path: path.read_text() for path in paths}


def codes_given(pattern):
    """The pattern is what stands before a code, which is a text or the name of a constant."""
    source = "\n".join(sources().values())
    codes = set()
    for argument in re.findall(rf'(?:{pattern})\s*("[a-z_]+"|_?[A-Z][A-Z_]+)[,)]', source):
        if not argument.startswith('"'):
            [argument] = set(re.findall(rf'\n{argument} = ("[a-z_]+")\n', source))
        codes.add(ast.literal_eval(argument))
    return codes


def test_each_warning_code_has_a_row():
    in_the_code = codes_given(r"Notice\(|Mistake\(|reading\.warn\(")
    assert names(section("json.md", "Warning codes"), "Code") == sorted(in_the_code)


def test_each_pause_code_has_a_row():
    in_the_code = codes_given(r"RunPaused\(|\.stop\(|\._stop\(|\.stop_buying\(|pause_code=")
    limits = {SHARED.name}
    for scope in get_args(Scope):
        limits |= {Limit(scope, measure, 0).name for measure in get_args(Measure)}

    listed = names(section("json.md", "Pause codes"), "Code")
    assert [code for code in listed if code not in limits] == sorted(in_the_code)
