"""Measures what the meter adds to a call, its memory, and its journal's growth.

Usage: uv run tests/benchmarks/meter.py [NAME ...]

Each benchmark starts this file again, as the program under the meter. Durability is on.
"""

import asyncio
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from measure import EVALLEDGER, served

METER = [EVALLEDGER, "meter", "--limit-usd", "100000", "--"]
AT_ONCE = 32
TIMED_CALLS = 2550


class Client:
    """A bare socket, so that its own cost hides nothing."""

    async def __aenter__(self):
        url = urlsplit(os.environ["OPENAI_BASE_URL"])
        self._reader, self._writer = await asyncio.open_connection(url.hostname, url.port)
        self._head = (
            f"POST {url.path}/chat/completions HTTP/1.1\r\nhost: {url.netloc}\r\n"
            f"authorization: Bearer {os.environ['OPENAI_API_KEY']}\r\n"
            "content-type: application/json\r\n"
        )
        return self

    async def __aexit__(self, *_):
        self._writer.close()

    async def ask(self, messages):
        body = json.dumps({"model": "gpt-4o-mini", "max_tokens": 600, "messages": messages})
        self._writer.write(f"{self._head}content-length: {len(body)}\r\n\r\n{body}".encode())
        head = await self._reader.readuntil(b"\r\n\r\n")
        reply = await self._reader.readexactly(int(re.search(rb"(?i)length: (\d+)", head)[1]))
        assert head.startswith(b"HTTP/1.1 200"), reply
        return reply


async def seconds_of_calls(numbers):
    seconds = []
    async with Client() as client:
        for number in numbers:
            began = time.perf_counter()
            await client.ask([{"role": "user", "content": f"Question {number}?"}])
            seconds.append(time.perf_counter() - began)
    return seconds


async def calls_a_second(start, count):
    numbers = iter(range(start, start + count))
    began = time.perf_counter()
    await asyncio.gather(*[seconds_of_calls(numbers) for _ in range(AT_ONCE)])
    return count / (time.perf_counter() - began)


async def timing():
    await seconds_of_calls(range(50))
    alone = await seconds_of_calls(range(50, 550))
    return statistics.median(alone) * 1000, await calls_a_second(550, TIMED_CALLS - 550)


def megabytes_of_the_meter():
    """Not the pages of the journal's file, which the system may drop at any time."""
    status = Path(f"/proc/{os.getppid()}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) / 1024


async def lasting():
    await calls_a_second(0, 10_000)
    early = megabytes_of_the_meter()
    await calls_a_second(10_000, 90_000)
    return early, megabytes_of_the_meter()


async def talking():
    """The journal's size after each hundred turns, of text that hardly compresses."""
    words = random.Random(1)
    messages = []
    sizes = []
    async with Client() as client:
        for _ in range(2):
            for _ in range(100):
                messages.append({"role": "user", "content": words.randbytes(750).hex(" ", 3)})
                messages.append(json.loads(await client.ask(messages))["choices"][0]["message"])
            sizes.append(Path(".evalledger/meter/data.mdb").stat().st_size)
    return *sizes, len(json.dumps(messages))


def result_of(program, under=METER, answer_bytes=30, calls=None):
    """`calls` is how many the provider must have served."""
    provider = [sys.executable, Path(__file__).with_name("provider.py"), "0", str(answer_bytes)]
    with (
        subprocess.Popen(provider, stdout=subprocess.PIPE) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
            ended = subprocess.run(
                [*under, sys.executable, Path(__file__).resolve(), "--as", program.__name__],
                cwd=folder,
                env={"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"},
                capture_output=True,
            )
            requests = served(url)["requests"]
        finally:
            server.terminate()
    assert ended.returncode == 0, ended.stderr.decode()
    assert calls in (None, requests), f"the provider served {requests} calls, and not {calls}"
    return json.loads(ended.stdout)


def timing_under(command):
    """Milliseconds for one call at a time, and calls a second with many open."""
    return result_of(timing, command, calls=TIMED_CALLS)


def overhead():
    direct_ms, direct_rate = timing_under([])
    ms, rate = timing_under(METER)
    bare_ms, _ = timing_under([sys.executable, Path(__file__).resolve().parent / "bare_relay.py"])
    added = ms - direct_ms
    least = bare_ms - direct_ms
    yield f"time added to a call ({added:.2f} ms) / by a bare relay ({least:.2f} ms)", added / least
    yield f"calls a second with {AT_ONCE} open ({rate:.0f}) / without it", rate / direct_rate


def memory():
    early, late = result_of(lasting)
    yield f"MB after 100,000 calls ({late:.0f}) / after 10,000 ({early:.0f})", late / early


def conversation():
    half, whole, text = result_of(talking, answer_bytes=2000)
    yield f"journal after 200 turns ({whole:,} bytes) / after 100", whole / half
    yield "the same / the conversation's own text", whole / text


if __name__ == "__main__":
    if sys.argv[1:2] == ["--as"]:
        print(json.dumps(asyncio.run(globals()[sys.argv[2]]())))
        sys.exit()
    for benchmark in (overhead, memory, conversation):
        if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            for what, figure in benchmark():
                print(f"{figure:8.3f}  {what}", flush=True)
