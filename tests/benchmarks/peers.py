"""Installs the tools that we are measured beside or tried with, and leaves them only loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "evalledger-peers"
NODE = "nodejs=24"
NODE_PEERS = {
    "promptfoo": ["promptfoo@0.126.0"],
    "node-sdks": ["openai@7.82.1", "@anthropic-ai/sdk@1.25.0", "@google/genai@3.12.0"],
}
PYTHON_PEERS = {
    "floor": ["httpx==0.29.0", "sniffio==1.3.1"],
    "inspect": ["inspect-ai==0.3.299", "openai==3.76.1"],
    "pydantic-evals": ["pydantic-evals==2.85.0", "pydantic-ai-slim[openai]==2.85.0"],
    "litellm": ["litellm[proxy]==1.108.22"],
    "langchain": [
        "langchain==1.7.1",
        "langchain-openai==1.8.11",
        "langchain-anthropic==1.9.3",
        "langchain-google-genai==4.6.0",
    ],
    "pydantic-ai": ["pydantic-ai-slim[openai,anthropic,google]==2.85.0"],
}
"""The first package of each is the one whose version is printed."""
# Mapping the user to root lets anyone make a namespace, where the system allows it.
UNSHARE = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]


def python_of(peer):
    return CACHE / peer / "bin/python"


def node_of(peer):
    return CACHE / peer / "node/bin/node"


def modules_of(peer):
    return CACHE / peer / "node_modules"


def promptfoo_command():
    return [node_of("promptfoo"), modules_of("promptfoo") / ".bin/promptfoo"]


def version_of(peer):
    """That which is installed, since an earlier installation is used as it is."""
    if peer in NODE_PEERS:
        return ", ".join(_node_version_of(peer, package) for package in NODE_PEERS[peer])
    package = PYTHON_PEERS[peer][0].split("==")[0].split("[")[0]
    script = f"from importlib.metadata import version; print(version({package!r}))"
    version = subprocess.check_output([python_of(peer), "-c", script], text=True)
    return f"{package} {version.strip()}"


def _node_version_of(peer, pinned):
    package = pinned.rpartition("@")[0]
    manifest = json.loads((modules_of(peer) / package / "package.json").read_text())
    return f"{package} {manifest['version']}"


def install_and_isolate(peers):
    """Starts the script again in a network namespace of its own, and returns only in there."""
    if os.environ.get("EVALLEDGER_PEERS_ISOLATED") == str(os.getpid()):
        return
    _require_namespace()
    for peer in peers:
        _install(peer)
    os.environ["EVALLEDGER_PEERS_ISOLATED"] = str(os.getpid())
    os.environ["no_proxy"] = "*"  # None can be reached from there.
    with_loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    os.execvp("unshare", [*UNSHARE, *with_loopback, sys.executable, *sys.argv])


def _require_namespace():
    problem = "unshare was not found"
    if shutil.which("unshare"):
        tried = subprocess.run([*UNSHARE, "ip", "link", "set", "lo", "up"], capture_output=True)
        if tried.returncode == 0:
            return
        problem = tried.stderr.decode().strip()
    sys.exit(
        f"The other tools run only in a network namespace, and none can be made here: {problem}.\n"
        "It needs Linux, with unshare and ip, and either root or user namespaces."
    )


def _install(peer):
    home = CACHE / peer
    if (home / "installed").exists():
        return
    print(f"Installing {peer} in {home}", file=sys.stderr)
    home.mkdir(parents=True, exist_ok=True)
    if peer in NODE_PEERS:
        _install_with_node(home, NODE_PEERS[peer])
    else:
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", *PYTHON_PEERS[peer]], check=True)
    (home / "installed").touch()


def _install_with_node(home, packages):
    if not shutil.which("micromamba"):
        sys.exit("Node.js is installed with micromamba, which was not found.")
    create = ["micromamba", "create", "-q", "-y", "-p", home / "node", "-c", "conda-forge", NODE]
    subprocess.run(create, check=True)
    variables = os.environ | {"PATH": f"{home}/node/bin:{os.environ['PATH']}"}
    install = ["npm", "install", "--prefix", home, "--silent", "--ignore-scripts", *packages]
    subprocess.run(install, env=variables, check=True)
