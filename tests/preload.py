"""What `launcher` loads once, so that each Otto need not."""

import gc
import importlib

import pydantic

from otto.model.policy import Policy
from otto.rules.paths import Layout
from otto.text import render

LIBRARIES = ("apprise", "git", "markdown_it")
OTTO = (
    "cli.main",
    "cli.run",
    "cli.goal",
    "cli.inbox",
    "sandbox",
    "workspace.lease",
    "gates.gates",
    "text.hidden",
)

for name in (*LIBRARIES, *(f"otto.{name}" for name in OTTO), "tests.launcher"):
    importlib.import_module(name)
for name in render._environment().list_templates():
    render._environment().get_template(name)


def _build(model):
    if model.__module__.startswith("otto."):
        model.model_rebuild()
    for subclass in model.__subclasses__():
        _build(subclass)


_build(pydantic.BaseModel)
Layout(Policy())  # fills the cache of regular expressions
gc.freeze()
