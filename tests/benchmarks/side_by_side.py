"""Times one job on evalledger and on other tools: each case has one answer and one judge call.

Usage: uv run tests/benchmarks/side_by_side.py [--rounds 3] [--cases 1000] [TOOL ...]

Every figure is for a whole process. `floor` is a bare httpx loop that saves nothing. The other
tools are installed under ~/.cache on first use. It all runs with no route but loopback.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from measure import EVALLEDGER, judged_job, served
from peers import install_and_isolate, promptfoo_command, python_of, version_of
from ratios import print_ratio

HERE = Path(__file__).resolve().parent
PEERS = ["floor", "promptfoo", "pydantic-evals", "inspect"]
PROMPTFOO_SERVICES = ["TELEMETRY", "UPDATE", "REMOTE_GENERATION", "SHARING"]
SPEED_TARGETS = {"promptfoo": "at least 10"}


class Figures(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float


def evalledger_job(folder, questions, concurrency, url):
    settings = judged_job(
        "cases.json", concurrency, url, max_tokens=200, arm="gpt-4o-mini", judge="gpt-4o"
    )
    (folder / "cases.json").write_text(json.dumps([{"question": each} for each in questions]))
    (folder / "job.yaml").write_text(settings)
    return [EVALLEDGER, "run", "job.yaml", "--yes"]


def promptfoo_job(folder, questions, concurrency):
    check = {"type": "llm-rubric", "value": "Says 42"}
    settings = {
        "prompts": ["{{q}}"],
        "providers": ["openai:chat:gpt-4o-mini"],
        "defaultTest": {"options": {"provider": "openai:chat:gpt-4o"}, "assert": [check]},
        "tests": [{"vars": {"q": each}} for each in questions],
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(settings))
    return [*promptfoo_command(), "eval", "--no-table", "-j", str(concurrency)]


def write_job(tool, folder, cases, concurrency, url):
    """In the tool's own terms. Gives the command that runs it."""
    questions = [f"Question {number}: what is 6 times 7?" for number in range(cases)]
    if tool == "evalledger":
        return evalledger_job(folder, questions, concurrency, url)
    if tool == "promptfoo":
        return promptfoo_job(folder, questions, concurrency)
    (folder / "questions.json").write_text(json.dumps(questions))
    script = HERE / "peer_jobs" / f"{tool.replace('-', '_')}_job.py"
    return [python_of(tool), script, str(concurrency)]


def variables_for(folder, url):
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"}
    variables |= {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": url}
    return variables | {f"PROMPTFOO_DISABLE_{service}": "1" for service in PROMPTFOO_SERVICES}


def time_process(command, folder, variables):
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if code := os.waitstatus_to_exitcode(status):
            output.seek(0)
            sys.exit(f"{output.read().decode(errors='replace')}\n{command[0]} exited with {code}.")
    return Figures(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


@contextmanager
def billing_server(latency):
    """Gives its URL."""
    serve = [sys.executable, HERE / "billing_server.py", str(latency)]
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        finally:
            server.terminate()


def measure(tool, cases, options):
    with billing_server(options.latency) as url, tempfile.TemporaryDirectory() as folder:
        command = write_job(tool, Path(folder), cases, options.concurrency, url)
        figures = time_process(command, folder, variables_for(folder, url))
        calls = served(url)["requests"]
    if calls != 2 * cases:
        sys.exit(f"{tool} made {calls} calls, and not {2 * cases}.")
    return figures


def print_figures(name, rounds):
    seconds, cpu_seconds, peak_mb = map(statistics.median, zip(*rounds, strict=True))
    print(f"{seconds:8.2f} s  {cpu_seconds:6.2f} s of CPU  {peak_mb:4.0f} MB  {name}")


def print_comparison(peer, ours, theirs):
    """Each ratio is of two times from the same round."""
    ratios = [our.seconds / their.seconds for our, their in zip(ours, theirs, strict=True)]
    if peer == "floor":
        print_ratio("evalledger's time / floor's", ratios, "at most 0.7")
    else:
        times_as_fast = [1 / ratio for ratio in ratios]
        print_ratio(f"{peer}'s time / evalledger's", times_as_fast, SPEED_TARGETS.get(peer, ""))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", metavar="TOOL", help=f"any of {', '.join(PEERS)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0, help="the server's, in seconds")
    options = parser.parse_args()
    peers = list(dict.fromkeys(options.peers)) or PEERS
    if not set(peers) <= set(PEERS):
        parser.error(f"the tools are {', '.join(PEERS)}")
    install_and_isolate(peers)

    results = {tool: [] for tool in ["evalledger", *peers]}
    for tool in results:
        measure(tool, 1, options)  # So that none is timed while it writes its bytecode.
    for _ in range(options.rounds):
        for tool, rounds in results.items():
            rounds.append(measure(tool, options.cases, options))

    print_figures("evalledger", results["evalledger"])
    for peer in peers:
        print_figures(f"{peer} ({version_of(peer)})", results[peer])
    for peer in peers:
        print_comparison(peer, results["evalledger"], results[peer])


if __name__ == "__main__":
    main()
