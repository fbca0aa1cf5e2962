"""Codex's ChatGPT login. Otto renews it in the operator's own file, which no job sees."""

import base64
import json
import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from otto.agents.stream import amount, parse, read_object, text_at
from otto.files.locks import locked
from otto.model.errors import Outage

CLIENT_ID = "app_EMoamEEZ73f0CkXaXp7hrann"  # Codex's own, to which the login was issued
TOKENS = ("access_token", "refresh_token", "id_token")
EARLY = 300  # seconds before its end at which a token is renewed


@dataclass(frozen=True)
class ChatGptLogin:
    path: Path
    refresh_url: str
    guard: Callable[[str], None]  # is told of each token, so that none is ever published

    def token(self) -> str:
        token = self._saved("access_token")
        if _expires_at(token) < time.time() + EARLY:
            self.renew(token)
            token = self._saved("access_token")
        self.guard(token)
        return token

    def headers(self) -> dict[str, str]:
        account = self._saved("account_id")
        return {"chatgpt-account-id": account} if account else {}

    def renew(self, refused: str) -> bool:
        """A refresh token works once, so one Otto renews at a time, and saves the new one at once."""
        try:
            with locked(self.path.resolve().parent):
                login = read_object(self.path)
                if text_at(login, "tokens", "access_token") == refused:
                    self._renew_in_file(login)
        except OSError as error:
            raise Outage(f"Otto cannot renew the login in {self.path}: {error.strerror}.") from None
        return True

    def is_in(self, text: str) -> bool:
        return any(token in text for name in TOKENS if (token := self._saved(name)))

    def _saved(self, name: str) -> str:
        return text_at(read_object(self.path), "tokens", name)

    def _renew_in_file(self, login: dict[str, Any]) -> None:
        target = self.path.resolve()  # a link of the operator's own stays a link
        # Made first: a folder that cannot be written must not cost the refresh token.
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            tokens = self._new_tokens(text_at(login, "tokens", "refresh_token"))
            renewed = login | {
                "tokens": login["tokens"] | tokens,
                "last_refresh": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            }
            draft = Path(folder, target.name)
            draft.touch(0o600)
            with draft.open("w") as file:
                json.dump(renewed, file, indent=2)
                file.flush()
                os.fsync(file.fileno())
            if read_object(self.path) == login:  # or the operator has logged in again meanwhile
                draft.replace(target)

    def _new_tokens(self, refresh_token: str) -> dict[str, str]:
        from otto.agents.gateway.client import open_client  # slow to import

        asked = {"client_id": CLIENT_ID, "grant_type": "refresh_token", "refresh_token": refresh_token}
        with open_client(self.refresh_url) as client:
            response = client.post(self.refresh_url, json=asked, timeout=30)
        answer = parse(response.text)
        tokens = {name: value for name in TOKENS if (value := text_at(answer, name))}
        if not response.is_success or "access_token" not in tokens:
            raise Outage(
                f"Codex's login could not be renewed (status {response.status_code}). Run `codex login`."
            )
        for value in tokens.values():
            self.guard(value)
        return tokens


def _expires_at(token: str) -> float:
    """A token that does not say is used until it is refused."""
    try:
        claims = base64.urlsafe_b64decode(token.split(".")[1] + "==").decode()
    except (IndexError, ValueError):
        return float("inf")
    return amount(parse(claims), "exp") or float("inf")
