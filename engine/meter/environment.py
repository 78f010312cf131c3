"""The variables that the meter reads, and those that it gives a program in their place."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from ..endpoints.variables import current_file, overridden_values
from ..errors import InputError
from ..files.env_file import read_env_file
from .services import SERVICES

LOOPBACK = "127.0.0.1"
_SHORTEST_KEY = 8
"""A placeholder such as "none" is no secret, and other variables may hold it by chance."""
_SHORTEST_KEY_IN_A_VALUE = 12
_URL_VARIABLES = [name for service in SERVICES.values() for name in service.url_variables]
_KEY_VARIABLES = [name for service in SERVICES.values() for name in service.key_variables]


def read_variables(folder: Path) -> dict[str, str]:
    """The environment's, over those of the folder's `.env` file."""
    applied = current_file()
    # A named pipe may give its text only once.
    is_read = applied and applied.file.values and applied.file.path.parent == folder
    file = applied.file if applied and is_read else read_env_file(folder)
    variables = file.values | os.environ
    # To pass over an address that cannot be read would send a gateway's key to the provider.
    unset = [name for name in _URL_VARIABLES + _KEY_VARIABLES if name not in variables]
    if unread := file.unread_setting(unset):
        raise InputError(file.cannot_read(*unread))
    return variables


def require_other_upstreams(variables: Mapping[str, str], port: int) -> None:
    """What a meter prints is easily left in the shell, or in `.env`, that starts the next."""
    for variable in _URL_VARIABLES:
        if variables.get(variable, "").strip().startswith(f"http://{LOOPBACK}:{port}/"):
            raise InputError(
                f"{variable} is the meter's own address, which only a program should be given. "
                "Where the meter is started, unset it or set it to the provider's."
            )


def meter_variables(
    origin: str, stand_in_key: str, variables: Mapping[str, str], key_variables: Collection[str]
) -> dict[str, str]:
    """What to lay over a program's environment, so that it calls the meter and has no real key.

    What only `.env` holds is covered too, since loading that file leaves a set variable alone.
    """
    given: dict[str, str] = {}
    for name, service in SERVICES.items():
        for variable, ending in service.url_variables.items():
            given[variable] = f"{origin}/{name}{ending}"
        given[service.key_variables[0]] = stand_in_key

    real_keys = {variables.get(variable, "").strip() for variable in key_variables}
    real_keys |= {value.strip() for name, value in overridden_values() if name in key_variables}
    for variable, value in variables.items():
        if variable in key_variables:
            given[variable] = stand_in_key
        elif (cleaned := _without_keys(value, real_keys, stand_in_key)) != value:
            given.setdefault(variable, cleaned)

    if "OPENAI_AGENTS_DISABLE_TRACING" not in variables:
        # Traces go straight to OpenAI, which would turn the stand-in key away again and again.
        given["OPENAI_AGENTS_DISABLE_TRACING"] = "1"
    return given | _proxy_exception(variables)


def _without_keys(value: str, real_keys: Collection[str], stand_in_key: str) -> str:
    for key in real_keys:
        is_the_key = len(key) >= _SHORTEST_KEY and value.strip() == key
        if is_the_key or len(key) >= _SHORTEST_KEY_IN_A_VALUE:
            value = value.replace(key, stand_in_key)
    return value


def _proxy_exception(variables: Mapping[str, str]) -> dict[str, str]:
    """The SDKs would send even their calls to loopback through a proxy."""
    if not any(name.lower() in ("http_proxy", "all_proxy") for name in variables):
        return {}
    listed = variables.get("no_proxy") or variables.get("NO_PROXY", "")
    if listed.strip() == "*":
        return {}
    hosts = f"{listed},{LOOPBACK}".lstrip(",")
    return {"no_proxy": hosts, "NO_PROXY": hosts}
