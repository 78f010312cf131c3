"""What is imported late must work as if it had been imported first. Each run is a new process."""

import json
import subprocess
import sys

import pytest
import structlog

from evalledger.engine.diagnostics import configure_logging, log
from support.server import chat

APP = """
def answer(case):
    import structlog
    structlog.get_logger().debug("retrieved")
    structlog.get_logger().warning("nothing found")
    return "a"
"""


def test_a_warning_needs_no_import_and_reads_as_structlog_writes_it(monkeypatch, capsys):
    fields = {"value": "$1.00", "limit": "it's\n\x1b", "calls": 3, "reason": None}
    structlog.reset_defaults()
    structlog.configure()
    configure_logging(verbosity=0, as_json=False)
    log.warning("limit passed", **fields)
    by_structlog = capsys.readouterr().err

    structlog.reset_defaults()
    monkeypatch.delitem(sys.modules, "structlog")
    log.warning("limit passed", **fields)
    assert "structlog" not in sys.modules
    assert capsys.readouterr().err == by_structlog != ""


def test_users_files_replace_no_library_and_their_debug_lines_are_not_shown(project):
    project.setup(1, arms={"a": {"python": "app:answer"}}, graders={"g": {"regex": "a"}})
    project.write("app.py", APP)
    for name in ("regex", "structlog", "dataclasses", "html", "pygments"):
        project.write(f"{name}.py", "raise SystemExit('not the library')")
    process = project.start()
    printed, said = process.communicate()
    assert process.returncode == 0, said
    assert "100.0%" in printed
    assert "[warning] nothing found" in said and "retrieved" not in said


def test_users_files_replace_nothing_that_a_request_needs(project):
    project.setup(1, arms={"a": {"python": "app:answer"}})
    project.write("app.py", "def answer(case):\n    return 'a'")
    for name in ("aiohappyeyeballs", "http", "httptools", "idna", "mimetypes", "stringprep"):
        project.write(f"{name}.py", "raise SystemExit('not the library')")
    process = project.start()
    _, said = process.communicate()
    assert process.returncode == 0, said
    assert len(project.server.requests) == 1


def test_users_files_replace_nothing_that_a_template_needs(project):
    graders = {"g": {"contains": "{{ 'a' | lower }}"}}
    project.setup(1, arms={"a": {"python": "app:answer"}}, graders=graders)
    project.write("app.py", "def answer(case):\n    return 'a'")
    for name in ("jinja2", "markupsafe", "pickle"):
        project.write(f"{name}.py", "raise SystemExit('not the library')")
    process = project.start()
    _, said = process.communicate()
    assert process.returncode == 0, said


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such limit")
def test_a_run_with_more_calls_than_descriptors_can_still_warn_and_open_files(project):
    import resource

    project.server.handler = lambda request: chat("a", delay=0.2)
    project.write("app.py", "def grade(case, answer):\n    with open(__file__):\n        return 1")
    project.setup(
        70,
        concurrency=70,
        graders={"g": {"python": "app:grade"}},
        limits={"usd": 0.0001, "on_exceed": "warn"},
    )
    process = project.start(
        "--json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    )
    printed, said = process.communicate()
    assert process.returncode == 0, said
    assert "[warning] limit passed" in said
    assert json.loads(printed)["state"] == "complete"
    assert len(project.server.requests) == 70
    assert "Too many open files" not in printed


def test_the_meter_opens_no_file_to_price_its_first_call():
    script = """
import datetime, sys
from evalledger.engine.meter.server import load_what_calls_need
load_what_calls_need()
sys.addaudithook(lambda event, details: event == "open" and print(details))
from evalledger.engine.providers.price_table import look_up
assert look_up("openai", "gpt-4o-mini", datetime.datetime.now(datetime.UTC))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == ""
