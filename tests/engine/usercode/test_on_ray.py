"""Python arms and graders on Ray's workers."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from support.builders import app
from support.server import chat, usual


@pytest.mark.skipif(not find_spec("ray"), reason="the ray extra is not installed")
def test_a_run_on_ray_survives_a_killed_worker(project, server):
    source = """
    import os, pathlib, signal
    def answer(case, llm):
        draft = llm(os.environ["DRAFTER"], case["question"])
        marker = pathlib.Path(__file__).parent / "killed"
        if case["id"] == "c9" and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return llm.reply("m", draft, temperature=0).text
    async def grade(case, answer, llm):
        return "fine" in await llm("j", answer) and "ray" in __import__("sys").modules
    """
    project.write(".env", "DRAFTER=m")
    server.handler = lambda request: chat(
        usual(request).body["choices"][0]["message"]["content"], delay=0.05
    )
    process = app(
        project, source, 20, graders={"g": {"python": "app:grade"}}, limits={"usd": 1}
    ).start("--json", "--ray")
    out, err = process.communicate()
    assert process.returncode == 0, err
    assert (
        json.loads(out)["scores"][0]["passed"] == 20
        and int((project.folder / "killed").read_text()) != process.pid
    )
    assert (len(server.requests), server.repeats()) == (60, 0)
    project.assert_ledger_brackets_bill()


def test_without_the_flag_ray_is_never_imported(project):
    app(project, "import sys\ndef answer(case):\n    return str(42 * ('ray' not in sys.modules))")
    script = (
        f"from evalledger.engine import run; print(run({str(project.file)!r}).scores[0].passed)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2\n"
