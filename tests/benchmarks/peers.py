"""Installs the tools that we are measured beside, and cuts them off from all but loopback."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "evalledger-peers"
PROMPTFOO = "promptfoo@0.126.0"
NODE = "nodejs=24"
PYTHON_PEERS = {
    "floor": ["httpx==0.29.0", "sniffio==1.3.1"],
    "inspect": ["inspect-ai==0.3.299", "openai==3.76.1"],
    "pydantic-evals": ["pydantic-evals==2.85.0", "pydantic-ai-slim[openai]==2.85.0"],
    "litellm": ["litellm[proxy]==1.108.22"],
}
"""The first package of each is the one whose version is printed."""
# Mapping the user to root lets anyone make a namespace, where the system allows it.
UNSHARE = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--net", "--map-root-user"]


def python_of(peer):
    return CACHE / peer / "bin/python"


def promptfoo_command():
    home = CACHE / "promptfoo"
    return [home / "node/bin/node", home / "node_modules/.bin/promptfoo"]


def version_of(peer):
    """That which is installed, since an earlier installation is used as it is."""
    if peer == "promptfoo":
        manifest = CACHE / "promptfoo/node_modules/promptfoo/package.json"
        command = [promptfoo_command()[0], "-p", "require(process.argv[1]).version", manifest]
        return f"promptfoo {subprocess.check_output(command, text=True).strip()}"
    package = PYTHON_PEERS[peer][0].split("==")[0].split("[")[0]
    script = f"from importlib.metadata import version; print(version({package!r}))"
    version = subprocess.check_output([python_of(peer), "-c", script], text=True)
    return f"{package} {version.strip()}"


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
    if peer == "promptfoo":
        _install_promptfoo(home)
    else:
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "-q", *PYTHON_PEERS[peer]], check=True)
    (home / "installed").touch()


def _install_promptfoo(home):
    if not shutil.which("micromamba"):
        sys.exit("promptfoo's Node.js is installed with micromamba, which was not found.")
    create = ["micromamba", "create", "-q", "-y", "-p", home / "node", "-c", "conda-forge", NODE]
    subprocess.run(create, check=True)
    variables = os.environ | {"PATH": f"{home}/node/bin:{os.environ['PATH']}"}
    install = ["npm", "install", "--prefix", home, "--silent", "--ignore-scripts", PROMPTFOO]
    subprocess.run(install, env=variables, check=True)
