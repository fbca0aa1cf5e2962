"""Otto's credentials, in the form that PyGithub takes."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

from github import Auth, GithubException, GithubIntegration, UnknownObjectException
from github.Requester import Requester

from otto.model.errors import Outage, UsageError
from otto.ports import Clock

_RENEW_AFTER = 45 * 60  # of the hour that a token lasts, so that none expires within a git command
_SETTLES_WITHIN = 15  # seconds, in which parts of GitHub may not know a new token yet
_CLASSIC = ("ghp_", "gho_")
# All that Otto uses. Of these, a token gets as much as the App was granted.
PERMISSIONS = {
    **dict.fromkeys(("contents", "issues", "pull_requests", "deployments", "workflows"), "write"),
    **dict.fromkeys(("metadata", "checks", "statuses", "actions"), "read"),
}


class Login(Auth.Auth):
    """A personal token, or the token of a workflow."""

    def __init__(self, token: str) -> None:
        self._token = token
        self.is_untried = False  # a new token, with which the API has not answered yet

    @property
    def token_type(self) -> str:
        return "token"

    @property
    def token(self) -> str:
        return self._token

    def may_write(self, permission: str) -> bool | None:
        """For a token that may push. None if only trying can tell."""
        return True if self._token.startswith(_CLASSIC) else None  # one scope covers them all

    def renew(self) -> bool:
        """Called when GitHub has refused the token. False if trying again cannot help."""
        return False

    def for_reading(self, repo: str) -> "Login":
        """What fetches another repository on the same GitHub, such as a submodule."""
        return self


class AppLogin(Login):
    """A GitHub App, with tokens for one repository."""

    def __init__(
        self, app_id: str, key: str, api_url: str, repo: str, clock: Clock, keep: Callable[[str], None]
    ):
        super().__init__("")
        self._app = GithubIntegration(
            auth=Auth.AppAuth(app_id, key),
            base_url=api_url,
            retry=None,
            seconds_between_writes=None,
            seconds_between_requests=None,
        )
        self._identity = (app_id, key, api_url)
        self._repo, self._clock, self._keep = repo, clock, keep
        self._installation: int | None = None
        self._permissions: dict[str, str] = {}
        self._scope: dict[str, Any] = {"repositories": [repo.partition("/")[2]]}
        self._minted = 0.0
        self._lock = threading.Lock()  # the lease is renewed from a thread of its own

    @property
    def token(self) -> str:
        with self._lock:
            if not self._token or self._clock.time() - self._minted > _RENEW_AFTER:
                self._token, self._minted = self._mint(), self._clock.time()
                self.is_untried = True
            return self._token

    def may_write(self, permission: str) -> bool | None:
        return bool(self.token) and self._permissions.get(permission) == "write"

    def renew(self) -> bool:
        """A fresh token is waited for, since its replacement would be no better known."""
        if (age := self._clock.time() - self._minted) < _SETTLES_WITHIN:
            self._clock.sleep(age + 1)
        else:
            self._token = ""
        return True

    def for_reading(self, repo: str) -> Login:
        if repo.partition("/")[0].lower() != self._repo.partition("/")[0].lower():
            return Login("")  # another owner's installation is not this repository's to use
        reader = _AppReader(*self._identity, repo, self._clock, self._keep)
        try:
            _ = reader.token
        except NotInstalled:  # it may be public
            return Login("")
        return reader

    def _wanted(self, granted: Mapping[str, str]) -> dict[str, str]:
        return {
            name: granted[name] if most == "write" else most
            for name, most in PERMISSIONS.items()
            if name in granted
        }

    def _mint(self) -> str:
        from jwt import InvalidKeyError

        try:
            if not self._installation:
                installation = self._app.get_repo_installation(*self._repo.split("/"))
                self._installation = installation.id
                self._permissions = self._wanted(installation.permissions)
            try:
                return self._ask_for(self._permissions, self._scope)
            except GithubException as error:
                if error.status != 422:
                    raise
            self._scope = {"repository_ids": [self._repository_id()]}
            return self._ask_for(self._permissions, self._scope)
        except InvalidKeyError:
            raise UsageError("OTTO_APP_KEY_FILE holds no private key. Use the App's .pem file.") from None
        except UnknownObjectException:
            message = f"The GitHub App is not installed on {self._repo}. Install it there."
            raise NotInstalled(message) from None
        except GithubException as error:
            if error.status >= 500:
                raise NoToken(f"GitHub answered {error.status} when asked for the App's token.") from None
            raise Outage(f"GitHub refused the App ({error.status}). Check OTTO_APP_ID and its key.") from None
        except OSError as error:
            raise NoToken(f"GitHub could not be reached ({type(error).__name__}).") from None

    def _ask_for(self, permissions: Mapping[str, str], scope: Mapping[str, Any]) -> str:
        path = f"/app/installations/{self._installation}/access_tokens"
        body = {"permissions": permissions, **scope}
        token: str = self._app.requester.requestJsonAndCheck("POST", path, input=body)[1]["token"]
        self._keep(token)
        return token

    def _repository_id(self) -> int:
        """A repository that was renamed gets no token under its old name."""
        finder: Requester = self._app.requester.withAuth(Auth.Token(self._ask_for({"metadata": "read"}, {})))
        return int(finder.requestJsonAndCheck("GET", f"/repos/{self._repo}")[1]["id"])


class _AppReader(AppLogin):
    def _wanted(self, granted: Mapping[str, str]) -> dict[str, str]:
        return {"contents": "read"}


class NoToken(Outage):
    """A passing fault: asking again may help."""


class NotInstalled(Outage):
    pass
