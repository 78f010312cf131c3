import asyncio
import json
import os
import subprocess
import sys
from unittest.mock import Mock

import pytest

from evalledger import engine
from evalledger.engine.api import open_session
from evalledger.engine.endpoints.variables import env_file_applied, first_set
from evalledger.engine.files.env_file import read_env_file
from evalledger.engine.usercode.on_ray import RayExecutor
from evalledger.engine.usercode.ray_worker import Worker
from support.project import COMMAND, Project, cli
from support.server import chat

KEY = "sk-proj-Zq81nVx0aLp3TtYw7KcD2m"
OTHER_KEY = "sk-proj-Hh45bQe9rUo2MmXs6JfA1z"
CHECK = {"g": {"regex": "."}}


def keyed(project, env_text=None, **model):
    if env_text is not None:
        project.write(".env", env_text)
    model = project.server.model("arm", provider="openai", **model)
    return project.setup(1, models={"m": model}, graders=CHECK)


def neighbour(project, name, env_text=None):
    (project.folder / name).mkdir()
    return keyed(Project(project.folder / name, project.server), env_text)


def keys_sent(server):
    return [request.headers["authorization"].removeprefix("Bearer ") for request in server.requests]


def answers(project):
    return [each["answer"] for each in project.json("show", "c0")["answers"]]


def warnings(project):
    return {each["code"]: each["message"] for each in project.json("plan")["warnings"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keys_and_placeholders_come_from_the_file_as_editors_save_it(project, server, encoding):
    text = (
        f"export OPENAI_API_KEY='{KEY}' # ours\r\nHOST = {server.url}\r\nURL=\"${{HOST}}/v1\"\r\n"
    )
    (project.folder / ".env").write_bytes(text.encode(encoding))
    keyed(project, base_url="${URL}").run()
    assert keys_sent(server) == [KEY] and "OPENAI_API_KEY" not in os.environ


def test_the_environment_wins_under_any_name_for_the_same_thing(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("A=file\nB=${A}\nhttps_proxy=file\nFIRST=file\n")
    for name in ("A", "HTTPS_PROXY", "SECOND"):
        monkeypatch.setenv(name, "environment")
    with env_file_applied(tmp_path):
        assert (os.environ["A"], os.environ["B"]) == ("environment", "environment")
        assert "https_proxy" not in os.environ and first_set(["FIRST", "SECOND"]) == "SECOND"
    assert os.environ["A"] == "environment" and "B" not in os.environ


def test_users_code_sees_the_variables_and_no_secret_of_the_file_is_kept(project, monkeypatch):
    monkeypatch.setenv("OLD_TOKEN", "replaced")
    project.write(".env", f"DEBUG=1\nMODE=production\nAPP_KEY={KEY}\nOLD_TOKEN={OTHER_KEY}\n")
    project.write(
        "app.py",
        "import os, pathlib\n"
        "MODE = os.environ['MODE']\n"
        "def answer(case): return [MODE, pathlib.Path(__file__).with_name('.env').read_text()]\n"
        "def fail(case): raise ValueError(os.environ['APP_KEY'])\n",
    )
    echo = "import os; print(os.environ['DEBUG'], os.environ['APP_KEY'])"
    arms = {
        "python": {"python": "app:answer"},
        "command": {"command": [sys.executable, "-c", echo]},
        "failing": {"python": "app:fail"},
    }
    ran = cli("run", project.setup(1, arms=arms, graders=CHECK).file, "--yes", "-vv", code=None)
    file = "DEBUG=1\nMODE=production\nAPP_KEY=[redacted]\nOLD_TOKEN=[redacted]\n"
    from_python, from_command, _ = answers(project)
    assert (from_python, from_command.strip()) == (["production", file], "1 [redacted]")
    written = ran.output + project.text("export") + project.text("report", "--html", "-")
    assert "ValueError" in written and KEY not in written and OTHER_KEY not in written


def test_a_key_command_and_a_proxy_get_their_variables(project, server):
    command = [sys.executable, "-c", "import os; print(os.environ['VAULT'])"]
    env_text = f"VAULT={KEY}\nHTTP_PROXY={server.url}\n"
    keyed(project, env_text, api_key_command=command).run()
    assert keys_sent(server) == [KEY]
    assert server.requests[0].path.startswith("http://"), "only a proxy is sent the whole URL"


def test_cancel_has_the_key(batched, monkeypatch):
    project = batched.setup()
    project.write(".env", f"OPENAI_API_KEY={os.environ['OPENAI_API_KEY']}")
    monkeypatch.delenv("OPENAI_API_KEY")
    batched.first_batch(held=True)
    project.run("--batch", "--no-wait", code=3)
    assert project.json("cancel")["batches"][0]["outcome"] == "cancelling"


def test_one_experiments_file_does_not_reach_the_next(project, server):
    before = dict(os.environ)
    engine.run(neighbour(project, "a", f"OPENAI_API_KEY={KEY}").file)
    engine.run(neighbour(project, "b", f"OPENAI_API_KEY={OTHER_KEY}").file)
    with pytest.raises(engine.InputError, match=r"OPENAI_API_KEY is not set.* \.env file beside"):
        engine.run(neighbour(project, "c", "UNRELATED=1").file)
    assert keys_sent(server) == [KEY, OTHER_KEY] and os.environ == before


def test_experiments_that_run_at_once_never_use_each_others_keys(project, server):
    server.handler = lambda _: chat("42", delay=0.02)
    texts = [f"OPENAI_API_KEY={KEY}", f"OPENAI_API_KEY={KEY}", f"OPENAI_API_KEY={OTHER_KEY}", None]
    files = [neighbour(project, str(number), text).file for number, text in enumerate(texts)]

    async def run_all():
        return await asyncio.gather(*map(engine.run_async, files), return_exceptions=True)

    first, same, clashing, keyless = asyncio.run(run_all())
    assert (first.state, same.state, keys_sent(server)) == ("complete", "complete", [KEY, KEY])
    assert "has another value" in str(clashing) and "is not set" in str(keyless)
    assert "OPENAI_API_KEY" not in os.environ


@pytest.fixture
def at_the_provider(project, server, monkeypatch):
    """A model with no base_url. Were it ever called, the call would end at our own proxy."""
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.delenv(name, raising=False)
    return keyed(project, f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL={server.url}/v1", base_url=None)


def prepare(project):
    """All that a run does before it sends anything."""
    with open_session(project.file, {}, write=True) as session:
        return [notice.code for notice in session.plan.warnings]


def test_a_gateways_key_goes_only_where_the_file_says(at_the_provider, server):
    assert "gateway_ignored" in warnings(at_the_provider)
    with pytest.raises(engine.InputError, match=r'base_url: "\$\{OPENAI_BASE_URL\}"'):
        prepare(at_the_provider)
    keyed(at_the_provider, base_url="${OPENAI_BASE_URL}").run()
    assert keys_sent(server) == [KEY]


@pytest.mark.parametrize("line", ["OPENAI_BASE_URL: x", "set OPENAI_BASE_URL=x"])
def test_so_it_does_when_the_gateways_line_cannot_be_read(at_the_provider, line):
    at_the_provider.write(".env", f"OPENAI_API_KEY={KEY}\n\n{line}\n")
    with pytest.raises(engine.InputError, match=r"\.env:3: this line cannot be read"):
        prepare(at_the_provider)


def test_a_key_that_the_user_exported_or_loaded_gets_only_a_warning(at_the_provider, monkeypatch):
    with monkeypatch.context() as exported:
        exported.setenv("OPENAI_API_KEY", OTHER_KEY)
        assert "gateway_ignored" in prepare(at_the_provider)
    at_the_provider.write("own.py", "from dotenv import load_dotenv\ndef grade(case, answer): ...")
    assert "gateway_ignored" in prepare(
        at_the_provider.edit(graders={"g": {"python": "own:grade"}})
    )


def test_the_providers_own_address_is_no_gateway(at_the_provider):
    at_the_provider.write(
        ".env", f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL=https://api.openai.com/v1"
    )
    assert "gateway_ignored" not in prepare(at_the_provider)


def test_a_file_that_cannot_be_read_is_warned_of_and_never_quoted(project):
    project.setup(1).write(".env", f"A=1\n\nAPP KEY {KEY}\n")
    assert warnings(project)["env_file_unread"].startswith(f"{project.folder / '.env'}:3: ")
    assert KEY not in json.dumps(warnings(project))
    (project.folder / ".env").write_bytes(b"\0GITCRYPT\0" + bytes(range(256)) + b"\0" * 99)
    assert "No variable was taken" in warnings(project)["env_file_unread"]
    project.run()


def test_a_quote_left_open_is_noticed_but_a_value_of_several_lines_is_not(tmp_path):
    (tmp_path / ".env").write_text('PEM="-----BEGIN\nAB12==\n-----END"\nA="x\nB=2\nC=3"\n')
    assert list(read_env_file(tmp_path).unread_lines) == [5, 6]


def test_a_virtual_environment_named_dot_env_is_no_error(project):
    (project.folder / ".env").mkdir()
    assert "env_file_unread" not in warnings(project.setup(1))


def test_an_empty_variable_that_hides_the_files_is_explained(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "")
    assert "unset OPENAI_API_KEY" in keyed(project, f"OPENAI_API_KEY={KEY}").refused()


def test_a_value_that_the_locale_cannot_write_is_no_crash(project):
    (project.folder / ".env").write_bytes("TEAM=Café".encode())
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [*COMMAND, "plan", project.setup(1).file, "--json"]
    assert subprocess.run(command, env=os.environ | ascii_locale).returncode == 0


def test_a_ray_cluster_that_was_already_running_is_given_the_variables(tmp_path, monkeypatch):
    ray = Mock()
    ray.remote.return_value.return_value.remote.side_effect = LookupError
    (tmp_path / ".env").write_text("TEAM=search")
    with env_file_applied(tmp_path), pytest.raises(LookupError):
        asyncio.run(RayExecutor(ray, 1, None).run(None, (), None))
    monkeypatch.setattr(os, "environ", {})
    Worker(*ray.remote.return_value.return_value.remote.call_args.args)
    assert os.environ == {"TEAM": "search"}


def test_the_meter_reads_the_one_beside_its_file_if_the_working_folder_has_none(
    project, monkeypatch
):
    monkeypatch.chdir(project.folder)
    file = neighbour(project, "evals", "A=1\nset ANTHROPIC_API_URL=x").file
    assert "evals/.env:2" in cli("meter", "--file", file, "--", "true", code=2).stderr
    project.write(".env", "A=1")
    cli("meter", "--file", file, "--", "true")
