"""Where a run has users' code run, and the meter that its metered arms call.

Ray and the meter are slow to import, so each is loaded only by a run that uses it.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from ...projections.folds.state import State
from ..endpoints.secrets.secrets import Secrets
from ..errors import InputError
from ..experiment.load import Experiment
from ..usercode.executor import Executor, LocalExecutor
from .flags import Flags

if TYPE_CHECKING:
    from ..work.metered.arms_meter import ArmsMeter


def executor_for(flags: Flags, concurrency: int) -> AbstractContextManager[Executor]:
    address = flags.get("ray")
    if address is None:
        return nullcontext(LocalExecutor())
    from ..usercode.on_ray import ray_executor

    return ray_executor(address, concurrency)


def meter_for(
    experiment: Experiment, flags: Flags, secrets: Secrets, state: State
) -> "ArmsMeter | None":
    metered = [name for name, arm in experiment.settings.arms.items() if arm.meter]
    if not metered or flags.get("calibrate"):
        return None
    if flags.get("ray") is not None:
        raise InputError(
            f'--ray: "{metered[0]}" has meter: true, and the meter serves only this machine. '
            "Leave out --ray: a metered arm has worker processes of its own."
        )
    from ..work.metered.arms_meter import ArmsMeter

    return ArmsMeter(experiment, secrets, state, flags.get("simulate", False))
