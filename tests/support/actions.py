"""Enough of GitHub Actions to run the example workflow, with its cache as GitHub documents it.

From "Dependency caching reference": a cache belongs to the ref that saved it, and never changes.
A run searches its own ref and then the default branch. In each it tries the key, the key as a
prefix, and each restore key in turn. Of several matches it takes the one created last.
"""

import os
import re
import shlex
import shutil
import subprocess
from contextlib import chdir

from ruamel.yaml import YAML

from .project import cli

MAIN = "refs/heads/main"
REPOSITORY = "team/app"
_CONTEXT = re.compile(r"\b(github|steps|secrets|vars)\.[\w.]+")
# The shell hands each command to this process, which has its imports done.
_EVALLEDGER = """
evalledger() { echo "$*" >&$ASK; read -r code; cat printed; return "$code"; }
exec {ASK}>&1 >/dev/null
"""


class Caches:
    def __init__(self):
        self.saved = []

    def save(self, ref, key, content):
        assert (ref, key) not in [each[:2] for each in self.saved], "a cache cannot be changed"
        self.saved.append((ref, key, content))

    def restore(self, ref, key, restore_keys):
        for scope in (ref, MAIN):
            newest_first = {name: data for at, name, data in reversed(self.saved) if at == scope}
            for wanted in (key, *restore_keys):
                matches = [name for name in newest_first if name.startswith(wanted)]
                if matches:
                    return newest_first[wanted if wanted in matches else matches[0]]
        return None


class Job:
    """One attempt at a run, in a fresh copy of `checkout`."""

    def __init__(
        self, file, caches, checkout, run, attempt=1, pull_request=None, head=REPOSITORY, night=None
    ):
        self.workflow = YAML(typ="safe").load(file)
        self.flags = ["--round", night] if night else []
        self.caches = caches
        self.ref = f"refs/pull/{pull_request}/merge" if pull_request else MAIN
        self.folder = shutil.copytree(checkout, checkout.with_name(f"job-{run}-{attempt}"))
        self.failed = False
        self.context = {
            "github.event_name": "pull_request" if pull_request else "push",
            "github.event.pull_request.head.repo.full_name": head if pull_request else "",
            "github.repository": REPOSITORY,
            "github.workflow": self.workflow.get("name", "nightly.yml" if night else "evals.yml"),
            "github.run_id": run,
            "github.run_attempt": attempt,
        }

    def run(self, reports=False):
        job = self.workflow["jobs"]["evals"]
        if self.context["github.event_name"] not in self.workflow["on"]:
            return self
        for step in job["steps"] if self._value(job["if"]) else ():
            condition = step.get("if", "True")
            if not reports and step.get("name") in ("Report", "What changed"):
                continue
            if self._value(condition) and ("always()" in condition or not self.failed):
                self._do(step)
        return self

    @property
    def summary(self):
        file = self.folder / "summary"
        return file.read_text() if file.exists() else None

    def _value(self, expression):
        python = _CONTEXT.sub(lambda name: repr(self.context.get(name[0], "")), expression)
        functions = {
            "always": lambda: True,
            "hashFiles": lambda path: "hash" if (self.folder / path).exists() else "",
        }
        return eval(python.replace("&&", " and ").replace("||", " or "), functions)

    def _filled(self, values):
        return {
            name: re.sub(r"\$\{\{ (.*?) }}", lambda found: str(self._value(found[1])), str(text))
            for name, text in values.items()
        }

    def _do(self, step):
        action = step.get("uses", "").partition("@")[0]
        given = self._filled(step.get("with", {}))
        if action == "actions/cache/restore":
            content = self.caches.restore(self.ref, given["key"], given["restore-keys"].split())
            if content is not None:
                (self.folder / given["path"]).write_bytes(content)
        elif action == "actions/cache/save":
            self.caches.save(self.ref, given["key"], (self.folder / given["path"]).read_bytes())
        elif step.get("name") == "Run":
            arguments = [*shlex.split(step["run"])[2:], *self.flags]
            with chdir(self.folder):
                self.failed |= cli(*arguments, code=None).exit_code != 0
        elif "run" in step and step["name"] != "Install":
            self._shell(step)

    def _shell(self, step):
        outputs = self.folder / "outputs"
        outputs.write_text("")
        environment = self._filled(step.get("env", {})) | {
            "PATH": os.environ["PATH"],
            "GITHUB_STEP_SUMMARY": "summary",
            "GITHUB_OUTPUT": str(outputs),
        }
        command = ["bash", "-ec", _EVALLEDGER + step["run"]]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with chdir(self.folder), subprocess.Popen(command, env=environment, **pipes) as shell:
            for line in shell.stdout:
                result = cli(*line.split(), code=None)
                (self.folder / "printed").write_text(result.stdout)
                print(result.exit_code, file=shell.stdin, flush=True)
        assert shell.returncode == 0, step["name"]
        self.context[f"steps.{step.get('id')}.outcome"] = "success"
        for line in outputs.read_text().splitlines():
            name, _, value = line.partition("=")
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
