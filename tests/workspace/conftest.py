import time
from types import SimpleNamespace

import pytest

from otto.workspace.mirror import Mirror
from tests.workspace.origin import AUTHOR, MAIN, TOKEN, Origin

FILES = {"app.py": "one\n", "lib/util.py": "two\n", ".gitignore": "*.log\nbuild/\n"}


@pytest.fixture
def origin(tmp_path):
    origin = Origin(tmp_path)
    origin.commit(FILES)
    return origin


@pytest.fixture
def open_mirror(tmp_path, origin):
    def open_mirror(url=str(origin.bare), token=lambda: TOKEN):
        hurried = SimpleNamespace(time=time.time, sleep=lambda seconds: None)
        return Mirror(tmp_path / "mirror", tmp_path / "scratch", url, token, AUTHOR, hurried)

    return open_mirror


@pytest.fixture
def mirror(open_mirror):
    return open_mirror()


@pytest.fixture
def base(mirror):
    return mirror.fetch(MAIN)[MAIN]
