import fcntl
import functools
import gc
import math
import os
import re
import sys
from collections import defaultdict, deque
from contextlib import ExitStack

import pytest
import trustme
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from support import MEMORY_DISK  # noqa: E402
from support.batching import Batched  # noqa: E402
from support.project import Project  # noqa: E402
from support.providers import Providers  # noqa: E402
from support.server import Server  # noqa: E402

_LIBRARIES = "anthropic|google|openai|scipy|statsmodels"
# One for each worker, with what shows it in a test file's source.
DEAR_KINDS = {
    "browser": r"^from support.browser ",
    "slow libraries": rf"^ +(import|from) ({_LIBRARIES})|support.sdk",
    "manual": r"^from support.manual",
    "simulation": r"^from support.simulation",
}

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("quick")


def pytest_configure(config):
    write_bytecode()
    keep_files_in_memory()
    trust_no_public_certificates(config)


def write_bytecode():
    """Without bytecode, each worker and each process that a test starts compiles all it imports."""
    sys.dont_write_bytecode = False
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def keep_files_in_memory():
    """Every commit waits for the disk, and no test can cut the power to see that it did."""
    if not os.access(MEMORY_DISK, os.W_OK):
        return
    disk = os.statvfs(MEMORY_DISK)
    has_room = disk.f_bavail * disk.f_frsize > 2 << 30
    if has_room and not disk.f_flag & os.ST_NOEXEC:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY_DISK)


def trust_no_public_certificates(config):
    """Tests stay on loopback, and aiohttp loads the system's certificates twice in each process."""
    files = ExitStack()
    config.add_cleanup(files.close)
    os.environ["SSL_CERT_FILE"] = files.enter_context(trustme.CA().cert_pem.tempfile())


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """Workers take turns at a file, so the first rewrites its assertions for all of them."""
    if not isinstance(collector, pytest.Module):
        return (yield)
    with open(collector.path, "rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """A quarter of collecting would go on searching its many new objects for garbage."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    """Each worker starts on a stretch of the list, and the idle take tests from the others' ends.

    So with one dear kind at the head of each stretch, only one worker loads what that kind needs,
    and no long test is left until last.
    """
    by_kind = defaultdict(list)
    for item in items:
        by_kind[dear_kind_of(item.path)].append(item)
    others = deque(by_kind[None])
    stretch = math.ceil(len(items) / len(DEAR_KINDS))
    items.clear()
    for number, kind in enumerate(DEAR_KINDS, 1):
        items += by_kind[kind]
        while others and len(items) < number * stretch:
            items.append(others.popleft())


@functools.cache
def dear_kind_of(path):
    source = path.read_text()
    for kind, sign in DEAR_KINDS.items():
        if re.search(sign, source, re.MULTILINE):
            return kind
    return None


@pytest.hookimpl(wrapper=True)
def pytest_report_to_serializable(report):
    """Workers send three reports a test, and nothing reads the keywords of one that passed."""
    data = yield
    if isinstance(report, pytest.TestReport) and report.passed:
        data["keywords"] = {}
    return data


def pytest_sessionfinish():
    """Or each worker would end by searching all that it holds for garbage, several times over."""
    gc.freeze()


@pytest.fixture(autouse=True)
def no_keys_or_proxies(monkeypatch):
    for name in os.environ:
        if (
            name.endswith("_API_KEY")
            or name.lower().endswith("_proxy")
            or name == "AZURE_OPENAI_ENDPOINT"
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def server():
    server = Server()
    yield server
    server.close()


@pytest.fixture
def providers():
    providers = Providers()
    yield providers
    providers.close()


@pytest.fixture
def batched(project, providers, monkeypatch):
    return Batched(project, providers, monkeypatch)


@pytest.fixture
def project(tmp_path, server):
    project = Project(tmp_path, server)
    yield project
    for process in project.processes:
        process.kill()
        process.wait()
