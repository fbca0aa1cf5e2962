"""For containers that forbid namespaces: Otto is root, and the job is an unprivileged user.

File permissions and the container's firewall hold it in. Inside Otto's directory, the job's group marks what
is open on purpose.
"""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

from otto.files.removal import remove
from otto.model.errors import UsageError
from otto.model.jobs import Place, ProcessSpec
from otto.sandbox.accounts import account_of, job_accounts
from otto.sandbox.base import WITHOUT_SANDBOX, Unconfined
from otto.sandbox.environment import create_in_home
from otto.sandbox.firewall import is_closed_to, opened_to
from otto.sandbox.network import is_loopback
from otto.sandbox.output import Output
from otto.sandbox.proxy_settings import proxy_variables
from otto.sandbox.runner import Launch
from otto.sandbox.view import ESSENTIAL, SHARED, entries, exists, real

PASSAGE = 0o710  # the job may pass through this folder, and not list it
COMMON_PASSAGE = 0o711  # so may every job: Otto's directory, and the folders directly in it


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
        accounts = job_accounts()
        self._user = account_of(self.repository, list(accounts))
        self.owner = self._uid, self._gid = accounts[self._user].pw_uid, accounts[self._user].pw_gid
        self._groups_of_jobs = {account.pw_gid for account in accounts.values()}

    @cached_property
    def _has_firewall(self) -> bool:
        return is_closed_to(self._uid)

    def check_network(self) -> None:
        if not self._has_firewall:
            raise UsageError(
                "With OTTO_SANDBOX=user the container's firewall must keep jobs to Otto's proxy, and here it "
                "does not. Start the container through deploy/entrypoint.sh, as Otto's image does, with the "
                "capability NET_ADMIN (`docker run --cap-add NET_ADMIN`) on a kernel that has nftables. "
                "Or let jobs reach any host, with `open = true` under [network] in otto.toml."
            )

    def launch(self, job: ProcessSpec, stack: ExitStack) -> Launch:
        place = job.place
        env = self.operator.prepare(job) | {"USER": self._user, "LOGNAME": self._user}
        create_in_home(place.home, ".gitconfig", "[safe]\ndirectory = *\n")  # the borrowed objects are root's
        proxy = self.open_proxy(job, stack)
        proxy_port = proxy.listen()
        env |= proxy_variables(proxy_port)
        if self._has_firewall:
            services = {port for host, port in proxy.rules.forwarded if is_loopback(host)}
            stack.enter_context(opened_to(self._uid, {proxy_port, *services}))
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
            if name == "." or status.st_nlink == 1 or status.st_gid in self._groups_of_jobs:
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
                folder.chmod(COMMON_PASSAGE if own in (folder, folder.parent) else PASSAGE)
            self._seal(own)
        for path in needed:
            if not self._may_reach(path):
                raise UsageError(
                    f"{self._user} cannot reach {path}. Set OTTO_HOME to a folder such as /var/lib/otto."
                )
        for path in (hidden | {home}).difference(above):
            if exists(path) and self._may_reach(path) and self._may(path, os.R_OK | os.X_OK):
                raise UsageError(
                    f"With OTTO_SANDBOX=user, the agent could read {path}. Close it with `chmod go= {path}`, "
                    "or start Otto elsewhere if that is the current directory."
                )

    def _seal(self, folder: Path) -> None:
        """Close all to all but root and the group of a job, here and in the folders that this job passes."""
        for entry in entries(folder):
            with suppress(FileNotFoundError):
                status = entry.stat(follow_symlinks=False)
                closed = 0o007 if status.st_gid in self._groups_of_jobs else 0o077
                if self._is_passage(status):
                    self._seal(Path(entry))
                elif status.st_mode & closed and not entry.is_symlink():
                    Path(entry).chmod(stat.S_IMODE(status.st_mode) & ~closed)

    def _is_passage(self, status: os.stat_result) -> bool:
        if status.st_uid != 0 or not stat.S_ISDIR(status.st_mode):
            return False
        mode = stat.S_IMODE(status.st_mode)
        return mode == COMMON_PASSAGE or (mode == PASSAGE and status.st_gid == self._gid)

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
