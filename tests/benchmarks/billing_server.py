"""A chat server that answers each tool in the form that it asks for, and counts the calls.

Usage: python billing_server.py LATENCY. It prints its port, and any GET gives its bill.

A model whose name holds "mini" answers. Any other judges, and passes everything.
"""

import asyncio
import json
import re
import sys

LATENCY = float(sys.argv[1])
LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
VERDICT = json.dumps({"reason": "ok", "pass": True, "score": 1.0, "winner": "tie"})
bill = {"requests": 0}


def choice_for(request, body):
    message = {"role": "assistant", "content": VERDICT}
    finish = "stop"
    if "mini" in request["model"]:
        message["content"] = f"The answer is 42 (reply {bill['requests']})."
    elif request.get("tools"):  # pydantic-evals asks for its verdict as a tool call.
        call = {"name": request["tools"][0]["function"]["name"], "arguments": VERDICT}
        message["content"] = None
        message["tool_calls"] = [{"id": "c", "type": "function", "function": call}]
        finish = "tool_calls"
    elif b"GRADE:" in body:  # Inspect has a format of its own.
        message["content"] = "GRADE: C"
    return {"index": 0, "message": message, "finish_reason": finish}


def reply_to(body):
    request = json.loads(body)
    bill["requests"] += 1
    return {
        "id": f"chatcmpl-{bill['requests']}",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [choice_for(request, body)],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


async def serve(reader, writer):
    try:
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            if head.startswith(b"GET"):
                reply = bill
            else:
                reply = reply_to(await reader.readexactly(int(LENGTH.search(head)[1])))
                await asyncio.sleep(LATENCY)
            body = json.dumps(reply).encode()
            writer.write(HEAD % len(body) + body)
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())
