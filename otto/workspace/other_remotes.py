"""The repositories that submodules come from, and the token that each one gets."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from otto.workspace.remote import Remote


class Login(Protocol):
    @property
    def token(self) -> str: ...

    def renew(self) -> object: ...


@dataclass(frozen=True)
class OtherRemotes:
    token: Callable[[], str]
    renew: Callable[[], object]
    for_reading: Callable[[str], Login] | None  # by a repository's name, where `token` covers only its own
    sleep: Callable[[float], None]

    def at(self, url: str, *, is_on_own_github: bool) -> Remote:
        if not is_on_own_github:
            return Remote(url, lambda: "", lambda: None, self.sleep)
        if not self.for_reading:
            return Remote(url, self.token, self.renew, self.sleep)
        login = self.for_reading("/".join(url.rstrip("/").removesuffix(".git").split("/")[-2:]))
        return Remote(url, lambda: login.token, login.renew, self.sleep)
