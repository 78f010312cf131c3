"""As many calls as the job has, from a bare httpx loop that saves nothing."""

import asyncio
import json
import os
import ssl
import sys

import httpx

with open("questions.json") as file:
    questions = iter(json.load(file) * 2)
context = ssl.create_default_context()


async def send_some():
    async with httpx.AsyncClient(verify=context, base_url=os.environ["OPENAI_BASE_URL"]) as client:
        for question in questions:
            body = {"model": "mini", "messages": [{"role": "user", "content": question}]}
            reply = await client.post("chat/completions", json=body)
            reply.json()


async def main():
    await asyncio.gather(*[send_some() for _ in range(int(sys.argv[1]))])


asyncio.run(main())
