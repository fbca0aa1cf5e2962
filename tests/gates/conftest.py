import pytest

from tests.gates.project import Project


@pytest.fixture
def project(tmp_path):
    opened = []

    def project(files, **policy):
        opened.append(Project(tmp_path / str(len(opened)), files, **policy))
        return opened[-1]

    yield project
    for each in opened:
        each.gates.close()
        each.mirror.close()
