"""The command line in a real process of its own, forked from one that has loaded it already."""

import multiprocessing
import os
import sys

_LOADED = [
    "pytest",
    "evalledger.cli",
    "evalledger.cli.commands.session",
    "evalledger.engine.meter.launch",
    "evalledger.cli.render.layout.terminal_table",
    "genai_prices.data",
    "genai_prices.data_snapshot",
    "evalledger.engine.endpoints.connections",
]


def forkserver():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_LOADED)
    return context


def fork_command(arguments, folder, environment, log):
    context = forkserver()
    process = context.Process(target=_run, args=(arguments, folder, environment, log), daemon=True)
    process.start()
    return process


def _run(arguments, folder, environment, log):
    from evalledger.cli import main

    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with open(log, "w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    main(arguments)
