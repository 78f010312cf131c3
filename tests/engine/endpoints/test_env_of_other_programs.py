"""A `.env` that was written for an app, a container or a password manager."""

import json
import os
import socket
import sys
import threading
from unittest.mock import patch

import pytest

from evalledger.engine.endpoints.transport.proxies import own_certificates
from evalledger.engine.endpoints.variables import env_file_applied
from support.project import cli
from support.server import chat

KEY = "sk-proj-Zq81nVx0aLp3TtYw7KcD2m"
OTHER_KEY = "sk-proj-Hh45bQe9rUo2MmXs6JfA1z"
APP = """
import os, pathlib
from dotenv import load_dotenv
here = pathlib.Path(__file__).parent
def load():
    load_dotenv(here / {local!r})
    load_dotenv(here / ".env")
    return os.environ["MODE"]
{use}
"""
ASK = """
import os, urllib.request as http
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
body = b'{"model": "gpt-4o-mini", "max_tokens": 9, "messages": [{"role": "user", "content": "x"}]}'
http.urlopen(http.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers))
"""


@pytest.fixture(autouse=True)
def environment_put_back():
    with patch.dict(os.environ):
        yield


def keyed(project, lines, **arms):
    project.write(".env", f"OPENAI_API_KEY={KEY}\n{lines}\n")
    model = project.server.model("arm", provider="openai")
    arms["model"] = {"model": "m", "prompt": "Hi"}
    return project.setup(1, models={"m": model}, arms=arms, graders={"g": {"regex": "."}})


def first_answer(project):
    return project.json("show", "c0")["answers"][0]["answer"].strip()


def warnings(project):
    return {each["code"]: each["message"] for each in project.json("plan")["warnings"]}


@pytest.mark.parametrize(
    ("local", "use", "is_command"),
    [
        (".env.local", "MODE = load()\ndef answer(case): return MODE", False),
        ("config/mine", "MODE = load()\ndef answer(case): return MODE", False),
        (".env.local", "def answer(case): return load()", False),
        (".env.local", "print(load())", True),
    ],
)
def test_an_apps_own_loading_wins_and_models_have_their_keys(
    project, server, local, use, is_command
):
    project.write(local, "MODE=local")
    project.write("app.py", APP.format(local=local, use=use))
    arm = {"command": [sys.executable, "app.py"]} if is_command else {"python": "app:answer"}
    keyed(project, "MODE=default", app=arm).run("--yes")
    assert first_answer(project) == "local"
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_the_plan_says_when_code_is_given_nothing_and_a_template_is_no_rival(project):
    keyed(project, "MODE=default", app={"command": ["true"]}).write(".env.example", "MODE=")
    assert "env_file_withheld" not in warnings(project)
    project.write(".env.production", "MODE=production")
    assert ".env.production" in warnings(project)["env_file_withheld"]


@pytest.mark.parametrize(("name", "is_kept"), [("PARTITION_KEY", True), ("SIGNING_KEY", False)])
def test_a_fields_name_stays_in_an_answer_and_what_is_removed_is_named(
    project, server, name, is_kept
):
    server.handler = lambda _: chat("customer_account_id")
    said = cli("run", keyed(project, f"{name}=customer_account_id").file, "--yes").stderr
    assert first_answer(project) == ("customer_account_id" if is_kept else "[redacted]")
    assert (f"{name} in {project.folder / '.env'}" in said) != is_kept


def test_a_containers_certificates_are_ignored_with_a_warning(project, monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    keyed(project, f"SSL_CERT_FILE={project.folder / 'absent.pem'}")
    assert "SSL_CERT_FILE in " in warnings(project)["env_certificates_missing"]
    with env_file_applied(project.folder):
        assert own_certificates() is None


def test_a_proxy_that_cannot_work_is_named_with_its_file_and_never_bypassed(project, server):
    source = f"HTTP_PROXY in {project.folder / '.env'}"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert source in keyed(project, f"HTTP_PROXY=socks5://{address}").refused()
        cli("run", keyed(project, f"HTTP_PROXY=http://{address}").file, "--yes", code=None)
    assert json.dumps(source)[1:-1] in project.text("export") and not server.requests


def test_a_named_pipe_is_read_once(project, server):
    pipe = keyed(project, "").folder / ".env"
    pipe.unlink()
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_text, args=[f"OPENAI_API_KEY={KEY}"], daemon=True).start()
    project.run("--yes")
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


def test_the_meter_takes_its_proxy_from_the_file_and_hides_an_overridden_key(
    project, server, monkeypatch
):
    monkeypatch.chdir(project.folder)
    monkeypatch.setenv("OPENAI_API_KEY", OTHER_KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    project.write(".env", f"OPENAI_API_KEY={KEY}\nHOUSE={KEY}\nHTTP_PROXY={server.url}\n")
    program = ASK + "assert os.environ['HOUSE'] == os.environ['OPENAI_API_KEY']"
    cli("meter", "--limit-usd", "1", "--", sys.executable, "-c", program)
    assert server.requests[0].path.startswith("http://"), "only a proxy is sent the whole URL"
