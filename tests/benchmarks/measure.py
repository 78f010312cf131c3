"""Measures speed, memory and size as ratios from one run.

Usage: uv run tests/benchmarks/measure.py [NAME ...]

Every figure is for a whole process, with durability on. Short ones are the median of several tries.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

EVALLEDGER = str(Path(sys.executable).with_name("evalledger"))

BARE_LOOP = """
import asyncio, ssl, sys, httpx
context, numbers = ssl.create_default_context(), iter(range(2000))
async def send_some():
    async with httpx.AsyncClient(verify=context) as client:
        for n in numbers:
            message = {"role": "user", "content": str(n)}
            (await client.post(sys.argv[1], json={"model": "arm", "messages": [message]})).json()
async def main():
    await asyncio.gather(*[send_some() for _ in range(32)])
asyncio.run(main())
"""
BARE_SCAN = """
import sys, lmdb, msgspec
from evalledger.journal import Record, frames
decode = msgspec.json.Decoder(Record).decode_lines
for _, block in lmdb.open(sys.argv[1], readonly=True).begin().cursor():
    decode(frames.decompress(block))
"""


def timed(*command, tries=1):
    """Seconds, and peak memory in MB."""
    results = []
    for _ in range(tries):
        began = time.perf_counter()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        results.append((time.perf_counter() - began, usage.ru_maxrss / 1024))
    return statistics.median_low(results)


def timed_afresh(file, number):
    return timed(EVALLEDGER, "run", file, "--journal", f"{file}{number}")


def judged_job(cases, concurrency, url, max_tokens, arm="arm", judge="judge"):
    """An experiment file with one arm and one judge."""
    model = {
        "provider": "openai-compatible",
        "base_url": url,
        "max_tokens": max_tokens,
        "price": {"input": 1, "output": 5},
    }
    settings = {
        "cases": cases,
        "concurrency": concurrency,
        "models": {"arm": model | {"name": arm}, "judge": model | {"name": judge}},
        "arms": {"only": {"model": "arm", "prompt": "{{ question }}"}},
        "graders": {"says": {"judges": ["judge"], "assertions": {"right": "Says 42"}}},
        "limits": {"usd": 100_000},
    }
    return json.dumps(settings)


@contextmanager
def job(cases, concurrency=32, latency=0, answer_bytes=30):
    """An experiment of one answer and one judge call a case. Gives its file and server's URL."""
    command = [
        sys.executable,
        Path(__file__).with_name("provider.py"),
        str(latency),
        str(answer_bytes),
    ]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        port = int(server.stdout.readline())
        url = f"http://127.0.0.1:{port}"
        file = Path(folder) / "job.yaml"
        file.write_text(judged_job("cases.csv", concurrency, url, max_tokens=600))
        file.with_name("cases.csv").write_text(
            "question\n" + "".join(f"What is {n} times 7?\n" for n in range(cases))
        )
        try:
            yield file, url
        finally:
            server.terminate()


def served(url):
    with urllib.request.urlopen(url) as reply:
        return json.load(reply)


def size_ratio(file, url):
    return (file.parent / ".evalledger/job/data.mdb").stat().st_size / served(url)["bytes"]


def overhead():
    with job(1000) as (file, url):
        timed(EVALLEDGER, "run", file)
        yield "journal size / bytes exchanged, 30-byte answers", size_ratio(file, url)
        pairs = [
            (timed_afresh(file, n)[0], timed(sys.executable, "-c", BARE_LOOP, url)[0])
            for n in range(5)
        ]
    ours, bare = map(statistics.median, zip(*pairs, strict=True))
    yield f"2,000 calls ({ours:.2f} s) / a bare httpx loop ({bare:.2f} s)", ours / bare


def in_flight():
    with job(5000, concurrency=512, latency=1) as (file, url):
        seconds, _ = timed(EVALLEDGER, "run", file)
        totals = served(url)
    yield "share of the ideal rate at 512 in flight, whole process", 10_000 / 512 / seconds
    yield (
        "the same, from first request to last reply",
        10_000 / 512 / (totals["last"] - totals["first"]),
    )


def scale():
    with job(10_000, answer_bytes=2048) as (file, _):
        small, small_mb = statistics.median_low(timed_afresh(file, n) for n in range(5))
    with job(100_000, answer_bytes=2048) as (file, url):
        large, large_mb = timed(EVALLEDGER, "run", file)
        resume, resume_mb = timed(EVALLEDGER, "run", file, tries=3)
        spend, _ = timed(EVALLEDGER, "spend", file, tries=3)
        scan, _ = timed(sys.executable, "-c", BARE_SCAN, file.parent / ".evalledger/job", tries=3)
        yield "journal size / bytes exchanged, 2 KB answers", size_ratio(file, url)
    yield (
        f"time a call at 100,000 cases ({large:.0f} s) / at 10,000 ({small:.1f} s)",
        large / 10 / small,
    )
    yield "MB at 10,000 cases", small_mb
    yield "MB at 100,000 cases", large_mb
    yield "MB on resuming", resume_mb
    yield f"resume of the finished run ({resume:.1f} s) / running it", resume / large
    yield (
        f"spend on 200,000 attempts ({spend:.1f} s) / a bare scan and decode ({scan:.1f} s)",
        spend / scan,
    )


def start_up():
    with job(20) as (file, _):
        timed(EVALLEDGER, "run", file)
        imports, _ = timed(sys.executable, "-c", "import click, msgspec, lmdb, structlog", tries=21)
        for command in (["--help"], ["spend", file]):
            seconds, _ = timed(EVALLEDGER, *command, tries=21)
            ours = f"{command[0]} ({seconds:.3f} s)"
            floor = f"importing the required libraries ({imports:.3f} s)"
            yield f"{ours} / {floor}", seconds / imports


def price_lookup():
    with job(20) as (file, url):
        settings = json.loads(file.read_text())
        model = {"provider": "openai", "name": "gpt-4o-mini", "base_url": url}
        files = {"stated": model | {"price": {"input": 1, "output": 5}}, "looked-up": model}
        plans = []
        for name, each in files.items():
            path = file.with_stem(name)
            path.write_text(json.dumps(settings | {"models": {"arm": each, "judge": each}}))
            plans.append([EVALLEDGER, "plan", path])
        pairs = [[timed(*plan)[0] for plan in plans] for _ in range(11)]
    added = statistics.median(looked_up - stated for stated, looked_up in pairs)
    yield "seconds that a price from the built-in table adds to a plan", added


if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    for benchmark in (overhead, in_flight, scale, start_up, price_lookup):
        if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            for what, figure in benchmark():
                print(f"{figure:8.3f}  {what}", flush=True)
