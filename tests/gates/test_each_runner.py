"""An honest fix and a silenced test through `otto prove`, with each real runner that the docs list."""

import json

import pytest

from tests.gates.clone import Checkout
from tests.runners.projects import PROJECTS


@pytest.mark.slow
@pytest.mark.parametrize("sample", PROJECTS.values(), ids=PROJECTS)
def test_a_fix_is_proven_and_a_test_that_the_code_silences_is_held(world, sample):
    shop = Checkout(world, sample.files)
    shop.write(sample.fix)
    shop.commit(":", "Fix")
    shop.sh("git revert -n HEAD")
    shop.write(sample.silencer)
    shop.commit(":", "Silence")

    def prove(commit):
        shop.sh(f"git switch -q --detach {commit}")
        return json.loads(shop.start("--json", PATH=sample.path()).wait(600).out)

    fix, silencer = prove("work~1"), prove("work")

    assert (fix["verdict"], fix["proof"], fix["problems"]) == ("ship", "proven", [])
    [proving] = fix["proving"]
    assert sample.proving in proving
    assert not any("exit code" in notice or "broke" in notice for notice in fix["notices"])
    assert silencer["verdict"] == "held"
    [problem] = silencer["problems"]
    assert sample.silenced in problem["text"]
