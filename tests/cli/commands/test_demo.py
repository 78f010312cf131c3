import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from support.manual.shell import Shell
from support.manual.stand_in import StandIn
from support.project import cli


@pytest.fixture
def shell(tmp_path):
    with closing(StandIn()) as stand_in, Shell(tmp_path, stand_in.variables(tmp_path)) as shell:
        yield shell
        assert stand_in.requests == []


def commands_in(printed):
    _, _, advice = printed.partition("To try next")
    return [line.strip() for line in advice.splitlines() if line.startswith("  ")]


def test_the_demo_fits_a_screen_and_what_it_suggests_works_as_printed(shell):
    code, printed = shell.run("evalledger demo")
    lines = printed.splitlines()
    assert (code, lines[4][:4]) == (0, "PASS")
    assert len(lines) <= 36 and max(map(len, lines)) <= 80

    cd, page, rerun, against, limited, resumed, metered = commands_in(printed)
    assert [shell.run(each)[0] for each in (cd, page)] == [0, 0]
    assert "T-140" in (shell.folder / "report.html").read_text()

    file = shell.folder / "support.yaml"
    file.write_text(file.read_text().replace("what will happen and when", "what happens next"))
    assert "arm    large" not in shell.run(rerun)[1]
    assert "regressed" in shell.run(against)[1]

    assert [shell.run(each)[0] for each in (limited, resumed)] == [3, 0]
    spend = json.loads(shell.run("evalledger spend .evalledger/again --json")[1])
    assert spend["attempts"]["settled"] == 560

    code, printed = shell.run(metered)
    assert code == 3 and "call 2: " in printed and "1 refused" in printed


def test_under_uv_run_it_first_says_how_to_put_the_command_on_the_path(tmp_path, monkeypatch):
    if not Path(sys.executable).with_name("activate").exists():
        pytest.skip("this Python is in no virtual environment")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UV_RUN_RECURSION_DEPTH", "1")
    (tmp_path / "my demo").mkdir()
    (tmp_path / "my demo/tickets.csv").write_text("id,question,resolution,key_fact\na,b,c,c\n")
    first_three = commands_in(cli("demo", "my demo", code=None).stderr)[:3]
    subprocess.run(["bash", "-ec", "\n".join(first_three)], env={"PATH": os.defpath}, check=True)
    assert (tmp_path / "my demo/report.html").exists()


def test_an_edited_sample_is_kept_and_run_as_any_experiment(project):
    edited = project.setup().file.rename(project.folder / "support.yaml").read_text()
    assert "Nothing was sent" in cli("demo", project.folder, code=2).stderr
    assert (project.folder / "support.yaml").read_text() == edited
    assert project.server.requests == []
