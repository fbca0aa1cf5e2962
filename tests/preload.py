"""What `launcher` loads once, so that each Otto need not."""

import gc
import importlib

import pydantic

from otto.text import render

for name in (
    "structlog",
    "apprise",
    "psutil",
    "markdown_it",
    "otto.agents.sandbox",
    "otto.workspace.lease",
    "tests.launcher",
):
    importlib.import_module(name)
for name in ("main", "run", "goal", "inbox"):
    importlib.import_module(f"otto.cli.{name}")


def _build(model):
    if model.__module__.startswith("otto."):
        model.model_rebuild()
    for subclass in model.__subclasses__():
        _build(subclass)


_build(pydantic.BaseModel)
for template in render._environment().list_templates():
    render._environment().get_template(template)
gc.freeze()
