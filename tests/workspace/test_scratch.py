import pytest

from otto.workspace.scratch import scratch
from tests.workspace.origin import write


def test_a_dead_runs_directory_is_swept_and_a_live_ones_is_not(tmp_path):
    write(tmp_path, {"run-dead/copy/file": "x", "other/file": "x"})
    with scratch(tmp_path) as first, scratch(tmp_path) as second:
        assert set(tmp_path.iterdir()) == {first, second, tmp_path / "other"}


def test_it_goes_however_the_run_ends_and_takes_nothing_else_along(tmp_path):
    write(tmp_path, {"outside/file": "x"})
    mode = (tmp_path / "outside").stat().st_mode
    with pytest.raises(KeyboardInterrupt), scratch(tmp_path / "runs") as path:
        write(path, {"cache/module/file": "x"})
        (path / "cache/link").symlink_to(tmp_path / "outside")
        (path / "cache/module").chmod(0)
        (path / "cache").chmod(0o500)
        raise KeyboardInterrupt

    assert not path.exists()
    assert (tmp_path / "outside/file").exists()
    assert (tmp_path / "outside").stat().st_mode == mode
