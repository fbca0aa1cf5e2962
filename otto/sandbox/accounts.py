"""The users that jobs run as in a container: one for each repository, where deploy/accounts.sh added them."""

import pwd
from pathlib import Path

from otto.files.locks import locked
from otto.model.errors import UsageError

COMMON = "nobody"  # for jobs that belong to no repository on GitHub, and on a machine without the others
PREFIX = "otto-job-"
NOTE = "account"  # in a repository's folder, the name of its user


def job_accounts() -> dict[str, pwd.struct_passwd]:
    accounts = {each.pw_name: each for each in pwd.getpwall() if each.pw_name.startswith(PREFIX)}
    try:
        return accounts | {COMMON: pwd.getpwnam(COMMON)}
    except KeyError:
        raise UsageError(f"OTTO_SANDBOX=user needs an account called {COMMON}. Add one.") from None


def account_of(repository: Path | None, names: list[str]) -> str:
    """The one noted in the repository's folder, or else the first that no folder beside it has.

    It stays the same from run to run, since the repository's working copy and git objects do.
    """
    own = [name for name in names if name != COMMON]
    if not repository or not own:
        return COMMON
    repository.mkdir(parents=True, exist_ok=True)
    repository.chmod(repository.stat().st_mode & 0o710)
    with locked(repository.parent):
        taken = {note.parent: note.read_text() for note in repository.parent.glob(f"*/{NOTE}")}
        if taken.get(repository) in own:
            return taken[repository]
        free = [name for name in own if name not in taken.values()]
        if not free:
            raise UsageError(
                f"All {len(own)} users for jobs are taken. "
                f"Delete the folders in {repository.parent} of repositories that Otto no longer serves."
            )
        (repository / NOTE).write_text(free[0])
        return free[0]
