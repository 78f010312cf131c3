"""Keeps a gateway's key from the provider's own address.

The providers' SDKs, and the meter, take an address from a variable such as `OPENAI_BASE_URL`. A
model under `models` does not: its address is in the key of every saved call, so the file decides
it. A key that is set beside such a variable is likely to be the gateway's.
"""

from urllib.parse import urlsplit

from ....projections.formatting import Notice
from ...errors import InputError, Place
from ...experiment.settings import ModelSettings
from ...providers.presets import PRESETS, URL_VARIABLES
from ..variables import current_file, for_models


def _url_variables(model: ModelSettings) -> list[str]:
    """There are none if the file says where the model is, or gives it a key of its own."""
    if model.provider is None or model.base_url or model.api_key_command:
        return []
    if model.api_key_env not in (None, PRESETS[model.provider].key_env):
        return []
    return list(URL_VARIABLES.get(model.provider.removesuffix("-responses"), {}))


def _ignored_gateway(model: ModelSettings) -> str | None:
    """What is wrong, and the ways out. It quotes no address, since one may hold a password."""
    if model.provider is None:
        return None
    own_address = PRESETS[model.provider].base_url or ""
    own_host = urlsplit(own_address).hostname
    for variable in _url_variables(model):
        address = for_models().get(variable, "").strip()
        if address and not f"{address}/".startswith(f"https://{own_host}/"):
            return (
                f"{variable} is set, but a model with no base_url is called at {own_host}. Add  "
                f'base_url: "${{{variable}}}"  to call the gateway, or  base_url: {own_address}  '
                "if the key is the provider's."
            )
    return None


def gateway_notices(name: str, model: ModelSettings) -> list[Notice]:
    problem = _ignored_gateway(model)
    return [Notice("gateway_ignored", f'"{name}": {problem}')] if problem else []


def require_no_gateways_key(place: Place, model: ModelSettings, key_variable: str) -> None:
    """A key that the user exported or loaded themselves gets only the plan's warning."""
    applied = current_file()
    if applied is None or key_variable not in applied.given or applied.is_loaded_by_user:
        return
    if problem := _ignored_gateway(model):
        raise place.error(f"the {key_variable} in .env may be a gateway's. {problem}")
    unset = [name for name in _url_variables(model) if name not in for_models()]
    if unread := applied.file.unread_setting(unset):
        raise InputError(applied.file.cannot_read(*unread))
