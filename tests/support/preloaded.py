"""The fork server imports this, so that the processes that it forks have little left to load."""

import gc
import importlib
import pkgutil

_WHOLE_PACKAGES = (
    "evalledger.cli.commands",
    "evalledger.cli.render",
    "evalledger.engine.queries",
    "evalledger.engine.work.grading.numbers",
    "evalledger.projections",
)
_MODULES = (
    "encodings.idna",
    "evalledger.engine.endpoints.transport.connections",
    "evalledger.engine.meter.launch",
    "evalledger.engine.providers.price_table",
    "genai_prices.data",
    "lmdb.verify",
    "regex",
    "support.manual.shell",
)

gc.disable()
for name in _WHOLE_PACKAGES:
    package = importlib.import_module(name)
    for module in pkgutil.walk_packages(package.__path__, f"{name}."):
        importlib.import_module(module.name)
for name in _MODULES:
    importlib.import_module(name)
gc.freeze()
gc.enable()
