"""Where Otto's directory is when OTTO_HOME does not say."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from platformdirs.unix import Unix


def default_home() -> Path:
    """The same on every system: macOS's usual folder has a space, which breaks shebangs and builds.

    A directory that an earlier release left in that folder is moved, and a link takes its place.
    """
    home, earlier = Unix("otto").user_state_path, user_state_path("otto")
    if earlier.is_dir() and not home.exists():
        with suppress(OSError):  # another Otto may just have done it
            home.parent.mkdir(parents=True, exist_ok=True)
            if earlier.is_symlink():
                home.symlink_to(earlier.resolve())
            else:
                earlier.rename(home)
                earlier.symlink_to(home)
        if not home.exists():  # what is stored counts for more than the space
            return earlier
    return home
