import pytest
from hypothesis import settings

from otto.sim.hub import Hub
from tests import contract, needs
from tests.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path):
    """Whatever a test does, Otto lands nothing and sends only what GitHub's own descriptions allow."""
    with Hub(tmp_path / "hub") as hub:
        world = World(hub, tmp_path)
        try:
            yield world
        finally:
            world.close()
    for request in hub.writes:
        assert not request.path.endswith(("/merge", "/reviews"))
        assert all(update.ref.startswith(("refs/heads/otto/", "refs/otto/")) for update in request.updates)
    if needs.installed():
        contract.check(hub.requests)


@pytest.fixture
def repo(world):
    return world.create()


def pytest_report_header():
    from otto.sandbox import available

    if not available():
        return "This machine has no sandbox, so the tests that need one are skipped."
    return None
