"""The command line in a real process of its own, forked from one that has loaded it already.

That saves half a second. A test of how Python starts or ends needs `Project.start` instead.
"""

import multiprocessing
import multiprocessing.connection
import multiprocessing.forkserver
import os
import shutil
import sys
import tempfile
import threading
import weakref
from functools import cache
from pathlib import Path

import pytest

from evalledger.cli import main

from . import ROOT


@cache
def forkserver():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["support.preloaded"])
    with pytest.MonkeyPatch.context() as patch:
        # Early versions of Python do not give the server our `sys.path`.
        patch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
        multiprocessing.forkserver.ensure_running()
    return context


class Forked:
    """It has the methods of `subprocess.Popen` that the tests use, and any thread may call them."""

    def __init__(self, arguments, folder, environment):
        logs = tempfile.mkdtemp()
        weakref.finalize(self, shutil.rmtree, logs)
        self._streams = [Path(logs, name) for name in ("stdout", "stderr")]
        for stream in self._streams:
            stream.touch()
        settings = (arguments, folder, environment, *self._streams)
        self._process = forkserver().Process(target=run_command, args=settings)
        self._process.start()
        self._lock = threading.Lock()  # The exit code can be read from the server only once.

    def poll(self):
        with self._lock:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=120):
        multiprocessing.connection.wait([self._process.sentinel], timeout)
        assert self.poll() is not None, f"it did not end: {self._printed()}"
        return self.poll()

    def communicate(self, timeout=120):
        self.wait(timeout)
        return self._printed()

    def kill(self):
        if self.poll() is None:
            self._process.kill()

    def _printed(self):
        return [stream.read_text() for stream in self._streams]


def run_command(arguments, folder, environment, stdout, stderr):
    """In the forked process. The two streams may go to one file."""
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with open(os.devnull) as nothing, open(stdout, "a") as output, open(stderr, "a") as errors:
        os.dup2(nothing.fileno(), 0)
        os.dup2(output.fileno(), sys.stdout.fileno())
        os.dup2(errors.fileno(), sys.stderr.fileno())
    sys.stdout.reconfigure(line_buffering=True)
    sys.argv = ["evalledger", *arguments]
    main(prog_name="evalledger")
