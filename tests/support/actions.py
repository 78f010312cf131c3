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
import sys
from contextlib import chdir

from ruamel.yaml import YAML

from .project import cli

MAIN = "refs/heads/main"
REPOSITORY = "team/app"
_CONTEXT = re.compile(r"\b(github|steps|secrets|vars)\.[\w.]+")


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

    def __init__(self, file, caches, checkout, run, attempt=1, pull_request=None, head=REPOSITORY):
        self.workflow = YAML(typ="safe").load(file)
        self.caches = caches
        self.ref = f"refs/pull/{pull_request}/merge" if pull_request else MAIN
        self.folder = shutil.copytree(checkout, checkout.with_name(f"job-{run}-{attempt}"))
        self.failed = False
        self.context = {
            "github.event_name": "pull_request" if pull_request else "push",
            "github.event.pull_request.head.repo.full_name": head if pull_request else "",
            "github.repository": REPOSITORY,
            "github.run_id": run,
            "github.run_attempt": attempt,
        }

    def run(self):
        job = self.workflow["jobs"]["evals"]
        if self.context["github.event_name"] not in self.workflow["on"]:
            return self
        for step in job["steps"] if self._value(job["if"]) else ():
            condition = step.get("if", "True")
            if self._value(condition) and ("always()" in condition or not self.failed):
                self._do(step)
        return self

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
            # In this process, which has its imports done.
            with chdir(self.folder):
                self.failed |= cli(*shlex.split(step["run"])[2:], code=None).exit_code != 0
        elif step.get("name") == "Report":
            self.report = lambda: self._shell(step)
        elif "run" in step and step["name"] != "Install":
            self._shell(step)

    def _shell(self, step):
        outputs = self.folder / "outputs"
        outputs.write_text("")
        environment = self._filled(step.get("env", {})) | {
            "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
            "GITHUB_STEP_SUMMARY": "summary",
            "GITHUB_OUTPUT": str(outputs),
        }
        subprocess.run(["bash", "-ec", step["run"]], cwd=self.folder, env=environment, check=True)
        self.context[f"steps.{step.get('id')}.outcome"] = "success"
        for line in outputs.read_text().splitlines():
            name, _, value = line.partition("=")
            self.context[f"steps.{step['id']}.outputs.{name}"] = value
