"""A chat server that is quick enough not to be what is measured.

Usage: python provider.py LATENCY ANSWER_BYTES. It prints its port, and any GET gives its totals.
"""

import asyncio
import json
import random
import re
import sys

LATENCY = float(sys.argv[1])
ANSWER_BYTES = int(sys.argv[2])
LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
WORDS = random.Random(0).randbytes(500_000).hex(" ", 3)
totals = {"requests": 0, "bytes": 0, "first": None, "last": None}


def reply_to(body):
    totals["requests"] += 1
    start = totals["requests"] * 7 % (len(WORDS) - ANSWER_BYTES)
    text = (
        '{"reason": "It says so.", "score": 1}'
        if b'"judge"' in body
        else WORDS[start : start + ANSWER_BYTES]
    )
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text},
        "finish_reason": "stop",
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    reply = {
        "id": f"chatcmpl-{totals['requests']}",
        "object": "chat.completion",
        "model": "m",
        "choices": [choice],
    }
    encoded = json.dumps(reply | {"usage": usage}).encode()
    totals["bytes"] += len(body) + len(encoded)
    return encoded


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport
        self.buffer = b""

    def data_received(self, data):
        self.buffer += data
        head, separator, body = self.buffer.partition(b"\r\n\r\n")
        if separator and head.startswith(b"GET"):
            self.send(json.dumps(totals).encode())
        elif separator and len(body) >= int(LENGTH.search(head)[1]):
            self.buffer = b""
            self.answer(body)

    def answer(self, body):
        loop = asyncio.get_running_loop()
        if totals["first"] is None:
            totals["first"] = loop.time()
        totals["last"] = loop.time() + LATENCY
        if LATENCY:
            loop.call_later(LATENCY, self.send, reply_to(body))
        else:
            self.send(reply_to(body))

    def send(self, body):
        self.transport.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body))


async def main():
    server = await asyncio.get_running_loop().create_server(
        Connection, "127.0.0.1", 0, backlog=2048
    )
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
