"""Each pinned CLI, in the sandbox, takes a ticket to a draft against a scripted model."""

import json

import pytest

from otto.sim.model import Model, Script
from tests import needs
from tests.agents import real
from tests.world import AUTO, notes
from tests.world import status as status_comment


def script(prompt):
    if "You are triaging" in prompt:
        return Script(text='{"verdict": "go", "kind": "fix"}')
    if "You are reviewing" in prompt:
        return Script(text='Nothing.\n{"findings": []}')
    change = "echo done > src/cart; echo 'grep -q done src/cart' > tests/test_cart.sh"
    return Script([change], json.dumps({"summary": "Adds the cart."}))


def set_up(world, name, model):
    needs.sandbox()
    world.environ |= real.environ(name, model.url, world.folder / "user") | {"OTTO_SANDBOX": "auto"}
    return world.create(f'[agent]\nname = "{name}"\nmodel = "{real.MODELS[name]}"').open_issue("Add a cart")


@pytest.mark.parametrize("name", real.NAMES)
def test_a_real_cli_takes_a_ticket_to_a_draft(world, name):
    with Model(script) as model:
        set_up(world, name, model)
        [handled] = world.run("--max", "1").json["handled"]
    assert (handled["outcome"], handled["proof"]) == ("shipped", "proven")
    assert handled["cost_usd"] > 0
    assert "Adds the cart." in world.pull.body
    assert "Changed: `src/cart`, `tests/test_cart.sh`." in world.pull.body
    assert real.KEY not in world.published()
    assert world.hub.token not in str(model.requests)


@pytest.mark.parametrize("status", [401, 429])
def test_a_model_that_refuses_is_infrastructure_and_leaves_the_ticket_as_it_was(world, status):
    with Model(lambda _: Script(status=status)) as model:
        issue = set_up(world, "codex", model)
        assert world.run(code=1).stopped == "infrastructure"
    assert (issue.labels, notes(issue)) == ([AUTO], [])
    assert "in the queue" in status_comment(issue).body
