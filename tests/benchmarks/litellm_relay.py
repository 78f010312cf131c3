"""Runs a command behind LiteLLM's proxy. That has no database, so it keeps no budget.

Usage: python litellm_relay.py LITELLM COMMAND...

beside_litellm.py starts it, in a namespace that has only loopback.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from pathlib import Path

LITELLM, *COMMAND = sys.argv[1:]
MODEL = "gpt-4o-mini"
PORT = 4000
"""Any is free in a new namespace."""
KEY = f"sk-{secrets.token_hex(16)}"


def is_listening():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", PORT)) == 0


model = {"model": f"openai/{MODEL}", "api_base": os.environ["OPENAI_BASE_URL"], "api_key": "none"}
models = [{"model_name": MODEL, "litellm_params": model}]
Path("config.yaml").write_text(json.dumps({"model_list": models}))
settings = {
    "HOME": os.getcwd(),
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOG": "ERROR",
    "LITELLM_MASTER_KEY": KEY,
}
serve = [LITELLM, "--config", "config.yaml", "--host", "127.0.0.1", "--port", str(PORT)]
with subprocess.Popen(serve, env=os.environ | settings, stdout=subprocess.DEVNULL) as proxy:
    try:
        while not is_listening():
            if proxy.poll() is not None:
                sys.exit("LiteLLM's proxy did not start.")
            time.sleep(0.2)
        client = {"OPENAI_BASE_URL": f"http://127.0.0.1:{PORT}/v1", "OPENAI_API_KEY": KEY}
        sys.exit(subprocess.call(COMMAND, env=os.environ | client))
    finally:
        proxy.terminate()
