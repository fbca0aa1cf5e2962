"""For containers that forbid namespaces: Otto is root, and the job is the user `nobody`.

File permissions and the container's firewall hold it in. Inside Otto's directory, the job's group marks what
is open on purpose.
"""

import os
import pwd
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import mkdtemp

from otto.files.removal import remove
from otto.model.errors import UsageError
from otto.model.jobs import Place, ProcessSpec
from otto.sandbox.base import WITHOUT_SANDBOX, Unconfined
from otto.sandbox.environment import create_in_home
from otto.sandbox.firewall import is_closed_to
from otto.sandbox.output import Output
from otto.sandbox.proxy_settings import proxy_variables
from otto.sandbox.runner import Launch
from otto.sandbox.view import ESSENTIAL, SHARED, entries, exists, real

USER = "nobody"
PASSAGE = 0o710  # the job may pass through this folder, and not list it


def everything_under(root: Path) -> Iterator[tuple[int, str, os.stat_result]]:
    """Everything under a folder, as its parent's descriptor, its name and its status. Follows no link."""
    for _, folders, files, at in os.fwalk(root):
        for name in (".", *folders, *files):
            with suppress(FileNotFoundError):
                status = os.stat(name, dir_fd=at, follow_symlinks=False)
                if name == "." or not stat.S_ISDIR(status.st_mode):
                    yield at, name, status


class OtherUser(Unconfined):
    name = "user"

    def check(self) -> None:
        if sys.platform != "linux" or os.getuid():
            raise UsageError(f"OTTO_SANDBOX=user needs Otto to run as root, on Linux. {WITHOUT_SANDBOX}")
        try:
            account = pwd.getpwnam(USER)
        except KeyError:
            raise UsageError(f"OTTO_SANDBOX=user needs an account called {USER}. Add one.") from None
        self.owner = self._uid, self._gid = account.pw_uid, account.pw_gid

    def check_network(self) -> None:
        if not is_closed_to(self._uid):
            raise UsageError(
                "With OTTO_SANDBOX=user the container's firewall must keep jobs to Otto's proxy, and here it "
                "does not. Start the container through deploy/entrypoint.sh, as Otto's image does, with the "
                "capability NET_ADMIN (`docker run --cap-add NET_ADMIN`) on a kernel that has nftables. "
                "Or let jobs reach any host, with `open = true` under [network] in otto.toml."
            )

    def launch(self, job: ProcessSpec, stack: ExitStack) -> Launch:
        place = job.place
        env = self.operator.prepare(job) | {"USER": USER, "LOGNAME": USER}
        create_in_home(place.home, ".gitconfig", "[safe]\ndirectory = *\n")  # the borrowed objects are root's
        proxy = self.open_proxy(job, stack)
        env |= proxy_variables(proxy.listen())
        temporary = Path(mkdtemp(prefix="otto-", dir="/tmp"))  # so that what a job leaves there goes with it
        stack.callback(remove, temporary)
        self._hand_over(temporary)
        env.setdefault("TMPDIR", str(temporary))
        for log in filter(None, (job.stdout, job.stderr)):
            Output(log).close()  # made now, so that it is closed to the job with the rest
        for folder in place.reads:
            self._share(real(folder))
        for folder in (place.path, place.home):
            stack.callback(self._take_back, real(folder))
            self._hand_over(real(folder))
        self._hide(place)
        return Launch(
            job.argv, env, place.path, user=(self._uid, self._gid), proxy=proxy, temporary=temporary
        )

    def _hand_over(self, root: Path) -> None:
        for at, name, status in everything_under(root):
            if status.st_uid == self._uid:
                continue  # a needless chown moves the ctime, by which Otto tells what a job wrote
            # A file with several names may have one outside, unless an earlier job made it.
            if name == "." or status.st_nlink == 1 or status.st_gid == self._gid:
                os.chown(name, self._uid, self._gid, dir_fd=at, follow_symlinks=False)

    def _take_back(self, root: Path) -> None:
        """Its files stay the job's, behind a folder that no job can enter."""
        with suppress(FileNotFoundError):
            os.chown(root, 0, 0)
            root.chmod(0o700)

    def _share(self, root: Path) -> None:
        """Let the job read it all, and write none of it."""
        if not root.is_dir():
            return
        for at, name, status in everything_under(root):
            if not stat.S_ISLNK(status.st_mode):
                os.chown(name, 0, self._gid, dir_fd=at, follow_symlinks=False)
                group_reads_as_owner = (status.st_mode & 0o500) >> 3
                os.chmod(name, status.st_mode & 0o755 | group_reads_as_owner, dir_fd=at)

    def _hide(self, place: Place) -> None:
        """Close Otto's own directory around the place. The operator's files are checked, and not changed."""
        hidden = {real(path) for path in self.hidden} - {real(Path(path)) for path in SHARED + ESSENTIAL}
        home = real(self.operator.home)
        needed = [real(path) for path in (place.path, place.home, *place.reads) if exists(path)]
        above = real(place.path).parents
        if own := next((folder for folder in above if folder in hidden - {home}), None):
            for folder in {at for path in needed for at in path.parents if at.is_relative_to(own)}:
                os.chown(folder, 0, self._gid)
                folder.chmod(PASSAGE)
            self._seal(own)
        for path in needed:
            if not self._may_reach(path):
                raise UsageError(
                    f"{USER} cannot reach {path}. Set OTTO_HOME to a folder such as /var/lib/otto."
                )
        for path in (hidden | {home}).difference(above):
            if exists(path) and self._may_reach(path) and self._may(path, os.R_OK | os.X_OK):
                raise UsageError(
                    f"With OTTO_SANDBOX=user, the agent could read {path}. Close it with `chmod go= {path}`, "
                    "or start Otto elsewhere if that is the current directory."
                )

    def _seal(self, folder: Path) -> None:
        """Close all that does not have the job's group, here and in the folders that the job passes."""
        for entry in entries(folder):
            with suppress(FileNotFoundError):
                status = entry.stat(follow_symlinks=False)
                if status.st_gid != self._gid and not entry.is_symlink():
                    Path(entry).chmod(status.st_mode & 0o700)
                elif status.st_uid == 0 and status.st_mode == stat.S_IFDIR | PASSAGE:
                    self._seal(Path(entry))

    def _may_reach(self, path: Path) -> bool:
        return all(self._may(folder, os.X_OK) for folder in path.parents)

    def _may(self, path: Path, bits: int) -> bool:
        """Whether the job has any of these permissions."""
        status = path.stat()
        if status.st_uid == self._uid:
            return bool(status.st_mode >> 6 & bits)
        if status.st_gid == self._gid:
            return bool(status.st_mode >> 3 & bits)
        return bool(status.st_mode & bits)
