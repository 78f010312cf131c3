"""A reader's shell: a folder, an environment that holds nothing of ours, and commands."""

import fcntl
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from evalledger.engine.paying.batches import polling
from evalledger.engine.providers.presets import PRESETS
from support.forking import forkserver, run_command
from support.project import wait_until

SHOWN_FOLDER = "/home/you/project"
_MOST_SECONDS = 120
_QUOTED = re.compile(r"'[^']*'|\"[^\"$`\\]*\"|\s#.*")
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?~{}\\#\"]")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)


class Shell(ExitStack):
    """Leaving it ends whatever it started."""

    def __init__(self, home, variables):
        super().__init__()
        self._home = home.resolve()
        self._log = self._home / "printed"
        self._top = self._home / "project"
        self._top.mkdir()
        keys = {each.key_env for each in PRESETS.values() if each.key_env}
        self._variables = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "HOME": str(self._home),
            "PWD": str(self._top),
            "COLUMNS": "80",
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            "PYTHONPATH": str(Path(__file__).parent / "guard"),
            **dict.fromkeys(keys, "made-up-key-for-the-manual"),
            **variables,
        }

    @property
    def folder(self):
        return Path(self._variables["PWD"])

    def run(self, command):
        """The exit code, and both streams as a terminal would show them."""
        command = command.replace(SHOWN_FOLDER, str(self._top))
        if plain := _plain_evalledger(command):
            code = self._fork(*plain)
        else:
            code = self._in_bash(command)
        return code, self._log.read_text().replace(str(self._top), SHOWN_FOLDER)

    def serve(self, command, port):
        """Start a server, and let later commands reach it without the proxy."""
        # Two pages may show one port.
        lock = Path(tempfile.gettempdir(), f"evalledger-manual-{os.getuid()}-{port}")
        fcntl.flock(self.enter_context(lock.open("w")), fcntl.LOCK_EX)
        socket.create_server(("127.0.0.1", port)).close()  # Raises if it is someone else's.

        log = self._home / f"server-{port}"
        server = self._start(command, log)
        wait_until(lambda: server.poll() is not None or _is_listening(port))
        direct = f"{self._variables.get('no_proxy', '')},127.0.0.1:{port},localhost:{port}"
        self._variables["no_proxy"] = self._variables["NO_PROXY"] = direct.lstrip(",")
        return server.poll() or 0, log.read_text()

    def _fork(self, variables, arguments):
        """This saves starting Python and importing the product."""
        settings = (arguments, self._variables | variables, self._log)
        process = forkserver().Process(target=_evalledger, args=settings)
        process.start()
        self.callback(process.kill)
        process.join(_MOST_SECONDS)
        assert process.exitcode is not None, f"it did not end:\n{self._log.read_text()}"
        return process.exitcode

    def _in_bash(self, command):
        saved = self._home / "variables"
        process = self._start(f"trap 'env -0 > \"{saved}\"' EXIT\n{command}", self._log)
        code = process.wait(_MOST_SECONDS)
        entries = saved.read_text().split("\0")[:-1]
        self._variables = dict(entry.split("=", 1) for entry in entries)
        return code

    def _start(self, script, log):
        with log.open("w") as file:
            process = subprocess.Popen(
                ["bash", "-c", script],
                cwd=self.folder,
                env=self._variables,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        self.callback(_end, process)
        return process


def _end(process):
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _plain_evalledger(command):
    """Its variables and arguments, or None if the command needs a shell."""
    command = command.replace("\\\n", "")
    if _SHELL_SYNTAX.search(_QUOTED.sub("", command)):
        return None
    words = shlex.split(command, comments=True)
    variables = {}
    while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
        variables[assignment[1]] = assignment[2]
        words.pop(0)
    if words[:1] != ["evalledger"]:
        return None
    return variables, words[1:]


def _evalledger(arguments, variables, log):
    import support.manual.guard.sitecustomize  # noqa: F401

    polling.FIRST_POLL = 0.02
    log.write_text("")
    run_command(arguments, variables["PWD"], variables, stdout=log, stderr=log)
