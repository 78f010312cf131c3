"""An agent stuck in a loop: it asks a model the same thing 100 times, unless it is stopped.

`evalledger meter` sets the two variables that OpenAI's SDK reads. This reads them itself, so that
there is nothing to install.
"""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

if not os.environ.get("OPENAI_BASE_URL", "").startswith("http://127.0.0.1:"):
    sys.exit("Run this under `evalledger meter`, which stops it at a limit.")

question = {"role": "user", "content": "Is the task done yet?"}
request = Request(
    os.environ["OPENAI_BASE_URL"] + "/chat/completions",
    data=json.dumps({"model": "large", "messages": [question], "max_tokens": 50}).encode(),
    headers={
        "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"],
        "Content-Type": "application/json",
    },
)

for number in range(1, 101):
    try:
        with urlopen(request) as response:
            reply = json.load(response)
    except HTTPError as refusal:
        sys.exit(f"call {number} was refused with HTTP {refusal.code}")
    print(f"call {number}: {reply['choices'][0]['message']['content']}")
