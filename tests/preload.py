"""What `launcher` loads once, so that each Otto need not."""

import gc
import importlib

import pydantic

from otto.cli.warm import warm_up
from otto.model.policy import Policy
from otto.rules.paths import Layout

for name in ("structlog", "apprise", "markdown_it", "otto.text.hidden", "tests.launcher"):
    importlib.import_module(name)
for name in ("main", "run", "goal", "inbox"):
    importlib.import_module(f"otto.cli.{name}")
warm_up()


def _build(model):
    if model.__module__.startswith("otto."):
        model.model_rebuild()
    for subclass in model.__subclasses__():
        _build(subclass)


_build(pydantic.BaseModel)
Layout(Policy())  # fills the cache of regular expressions
gc.freeze()
