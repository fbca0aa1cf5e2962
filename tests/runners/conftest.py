import pytest

from tests.runners.rig import Folder


@pytest.fixture
def folder(tmp_path):
    return lambda files: Folder(tmp_path, files)
