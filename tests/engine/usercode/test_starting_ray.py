"""How Ray is started, against a stand-in for it."""

import os
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from evalledger.engine.usercode.on_ray import ray_executor


@pytest.fixture
def ray(monkeypatch):
    ray = Mock()
    ray.is_initialized.return_value = False
    ray.cluster_resources.return_value = {"CPU": 2}
    monkeypatch.setitem(sys.modules, "ray", ray)
    return ray


def test_a_local_ray_is_told_to_stay_on_this_machine_and_leaves_the_environment_as_it_was(ray):
    before = dict(os.environ)
    at_start = {}
    ray.init.side_effect = lambda *_, **__: at_start.update(os.environ)
    with ray_executor("", concurrency=4):
        assert dict(os.environ) == before
    assert ray.init.call_args.args == ("local",)
    assert at_start["RAY_USAGE_STATS_ENABLED"] == "0"
    assert at_start["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    bootstrap = Path(at_start["HOME"], "ray_bootstrap_config.yaml")
    assert bootstrap.read_text() == "provider: {type: local}\n"
    ray.shutdown.assert_called_once()


def test_a_ray_that_the_user_started_is_left_running_and_never_retries(ray):
    ray.is_initialized.return_value = True
    with ray_executor("", concurrency=4):
        options = ray.remote.call_args.kwargs
    assert (options["max_restarts"], options["max_task_retries"]) == (0, 0)
    ray.init.assert_not_called()
    ray.shutdown.assert_not_called()
