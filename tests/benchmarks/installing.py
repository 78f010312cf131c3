"""Installs evalledger as a user would, tries it outside the checkout, and prints its size.

Usage: uv run tests/benchmarks/installing.py [PYTHON ...]

For each interpreter, it installs the last commit into an empty virtual environment with pip, once
from a wheel and once from a git URL. It then runs the demo, both web pages and the meter, and
fails at any Python warning. The size is the bytes of all files that the install added, with their
bytecode, in millions.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
TARGET_MB = 80
# Warnings are printed and not raised, so that none is lost in a handler or a finalizer.
ENVIRONMENT = {"PATH": os.defpath, "PYTHONWARNINGS": "default"}

METERED_PROGRAM = """
import json, os, urllib.request
body = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Hello?"}]}
request = urllib.request.Request(
    os.environ["OPENAI_BASE_URL"] + "/chat/completions",
    json.dumps(body).encode(),
    {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"},
)
with urllib.request.urlopen(request) as reply:
    print(json.load(reply)["choices"][0]["message"]["content"])
"""


def run(*command, **options):
    ended = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )
    if ended.returncode or re.search(r"\w+Warning: ", ended.stderr):
        words = " ".join(map(str, command))
        sys.exit(f"{words}\nexit code {ended.returncode}\n{ended.stdout}{ended.stderr}")
    return ended.stdout


def megabytes(folder):
    """Of the files themselves, and in whole blocks on this disk."""
    paths = list(folder.rglob("*"))
    in_files = sum(path.lstat().st_size for path in paths if not path.is_dir())
    in_blocks = sum(path.lstat().st_blocks * 512 for path in paths)
    return in_files / 1e6, in_blocks / 1e6


@contextmanager
def stand_in():
    command = [sys.executable, Path(__file__).with_name("provider.py"), "0", "30"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.terminate()


def try_the_demo(programs, folder):
    def evalledger(*arguments):
        return run(programs / "evalledger", *arguments, cwd=folder, env=ENVIRONMENT)

    assert "PASS" in evalledger("demo")
    file = "evalledger-demo/support.yaml"
    evalledger("report", file, "--html", "report.html")
    evalledger("label", file, "--html", "label.html")
    for page in ("report.html", "label.html"):
        text = (folder / page).read_text()
        assert "<script" in text and "<style" in text, page
    evalledger("verify", file)


def try_the_meter(programs, folder):
    with stand_in() as url:
        variables = ENVIRONMENT | {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}
        meter = [programs / "evalledger", "meter", "--limit-usd", "1", "--"]
        answer = run(*meter, programs / "python", "-c", METERED_PROGRAM, cwd=folder, env=variables)
        with urllib.request.urlopen(url) as reply:
            assert json.load(reply)["requests"] == 1
    assert answer.strip()
    spend = [programs / "evalledger", "spend", ".evalledger/meter", "--json"]
    assert json.loads(run(*spend, cwd=folder, env=ENVIRONMENT))["attempts"]["settled"] == 1


def built_from_source(report):
    """The dependencies that had no wheel, from pip's report."""
    for package in json.loads(report.read_text())["install"]:
        is_a_wheel = package["download_info"]["url"].endswith(".whl")
        if not is_a_wheel and not package["requested"]:
            yield package["metadata"]["name"]


def install_and_try(python, source, folder):
    venv = folder / "venv"
    run(python, "-m", "venv", venv)
    empty, empty_on_disk = megabytes(venv)
    report = folder / "pip.json"
    run(venv / "bin/python", "-m", "pip", "install", "--report", report, source, cwd=folder)
    whole, on_disk = megabytes(venv)
    try_the_demo(venv / "bin", folder)
    try_the_meter(venv / "bin", folder)
    print("  the demo, its two pages and the meter work, with no warning")
    print(f"  {whole - empty:.1f} MB installed (target: under {TARGET_MB})")
    print(f"  {whole:.1f} MB with pip and the rest of the empty environment")
    print(f"  {on_disk - empty_on_disk:.1f} MB and {on_disk:.1f} MB in whole blocks on this disk")
    if compiled := list(built_from_source(report)):
        print(f"  built from source, for want of a wheel: {', '.join(compiled)}")


def main(pythons, scratch):
    # A clone, so that the build leaves nothing in the checkout, and takes nothing stale from it.
    run("git", "clone", "--quiet", CHECKOUT, scratch / "clone")
    run("uv", "build", "--wheel", "--out-dir", scratch / "wheel", scratch / "clone")
    [wheel] = (scratch / "wheel").glob("*.whl")
    sources = {"a wheel": wheel, "a git URL": f"git+{(scratch / 'clone').as_uri()}"}
    for python in pythons:
        for kind, source in sources.items():
            print(f"{run(python, '--version').strip()}, from {kind}", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                install_and_try(python, source, Path(folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1:] or [sys.executable], Path(temporary))
