"""What `otto doctor` tries of each real CLI."""

import os
import time

import pytest

from otto.cli.rehearsal import rehearse
from otto.model.policy import AgentPolicy
from otto.sandbox import open_sandbox
from otto.sim.model import Model, Script
from tests import needs
from tests.agents import real


@pytest.mark.slow
@pytest.mark.parametrize("name", real.NAMES)
def test_each_cli_runs_its_shell_and_the_operators_model_is_not_asked(bench, monkeypatch, name):
    needs.sandbox()
    bench.scratch.mkdir()
    with Model(lambda _: Script()) as operators:
        environ = real.environ(name, operators.url, bench.operator)
        monkeypatch.setattr(os, "environ", environ)
        sandbox = open_sandbox("auto", environ=environ, hidden=[bench.operator])
        seen = rehearse(AgentPolicy(name=name), sandbox, time, bench.scratch)

    assert "ran a shell command" in seen and operators.requests == []
