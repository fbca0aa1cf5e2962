"""Otto's credentials, in the form that PyGithub takes."""

import threading
from collections.abc import Callable

from github import Auth, GithubException, GithubIntegration, UnknownObjectException

from otto.model.errors import Outage, UsageError
from otto.ports import Clock

_RENEW_AFTER = 45 * 60  # of the hour that a token lasts, so that none expires within a git command


class Login(Auth.Auth):
    """A personal token, or the token of a workflow."""

    def __init__(self, token: str) -> None:
        self._token = token

    @property
    def token_type(self) -> str:
        return "token"

    @property
    def token(self) -> str:
        return self._token

    def renew(self) -> bool:
        """Drop a token that GitHub refused. False if there is no way to get another."""
        return False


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
        self._repo, self._clock, self._keep = repo, clock, keep
        self._installation: int | None = None
        self._minted = 0.0
        self._lock = threading.Lock()  # the lease is renewed from a thread of its own

    @property
    def token(self) -> str:
        with self._lock:
            if not self._token or self._clock.time() - self._minted > _RENEW_AFTER:
                self._token, self._minted = self._mint(), self._clock.time()
                self._keep(self._token)
            return self._token

    def renew(self) -> bool:
        self._token = ""
        return True

    def _mint(self) -> str:
        from jwt import InvalidKeyError

        try:
            self._installation = (
                self._installation or self._app.get_repo_installation(*self._repo.split("/")).id
            )
            return self._app.get_access_token(self._installation).token
        except InvalidKeyError:
            raise UsageError("OTTO_APP_KEY_FILE holds no private key. Use the App's .pem file.") from None
        except UnknownObjectException:
            raise Outage(f"The GitHub App is not installed on {self._repo}. Install it there.") from None
        except GithubException as error:
            if error.status >= 500:
                raise NoToken(f"GitHub answered {error.status} when asked for the App's token.") from None
            raise Outage(f"GitHub refused the App ({error.status}). Check OTTO_APP_ID and its key.") from None
        except OSError as error:
            raise NoToken(f"GitHub could not be reached ({type(error).__name__}).") from None


class NoToken(Outage):
    """A passing fault: asking again may help."""
