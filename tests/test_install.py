"""Otto installed outside the checkout, as users get it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from otto.sandbox import available
from otto.sim.model import Model
from tests import needs
from tests.agents import real
from tests.loop.test_real_agents import script

ROOT = Path(__file__).parent.parent


def sh(*command, cwd):
    subprocess.run([*map(str, command)], cwd=cwd, check=True)


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_an_installed_otto_ships_a_ticket(world, tmp_path, source):
    uv = needs.need(os.environ.get("UV"), "uv, as in `uv run pytest`")
    if source == "wheel":
        sh(uv, "build", "-q", "--wheel", "-o", tmp_path / "dist", cwd=ROOT)
        [package] = (tmp_path / "dist").glob("*.whl")
    else:
        package = f"git+{needs.need((ROOT / '.git').exists(), 'a git checkout') and ROOT.as_uri()}"
    sh(uv, "venv", "-q", "venv", cwd=tmp_path)
    sh(uv, "pip", "install", "-q", "--python", "venv/bin/python", package, cwd=tmp_path)

    def otto(environ):
        command = [tmp_path / "venv/bin/otto", "--max", "1", "--json"]
        environ = world.environ | environ | {"OTTO_SANDBOX": "auto" if available() else "none"}
        done = subprocess.run(command, env=environ, cwd=tmp_path / "cwd", capture_output=True, check=True)
        assert json.loads(done.stdout)["handled"][0]["outcome"] == "shipped"

    world.create().open_issue("Add a cart")
    otto({})
    assert world.pull.draft
    if needs.installed() and available():
        world.create('[agent]\nname = "claude"', name="acme/site").open_issue("Add a cart")
        with Model(script) as model:
            otto(real.environ("claude", model.url, tmp_path / "user") | {"GITHUB_REPOSITORY": "acme/site"})
        assert world.pull.draft
