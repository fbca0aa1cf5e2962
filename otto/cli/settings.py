"""The operator's settings. They come from flags and the environment, never from the repository."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from dotenv import load_dotenv
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from otto.cli.home import default_home
from otto.model.errors import UsageError
from otto.model.policy import any_case

_REPO = re.compile(r"(?:^|[:/])([\w.-]+/[\w.-]+?)(?:\.git)?/?$", re.ASCII)
_OTTOS_OWN = ("GITHUB_TOKEN", "GH_TOKEN", "OTTO_APP_KEY_FILE", "OTTO_NOTIFY_URL")


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://[^/@\s:]+(:\d{1,5})?(/\S*)?", text):
        raise ValueError("write a URL such as https://api.github.com or https://HOST/api/v3")
    return text.rstrip("/")


def _repository(text: str) -> str:
    if match := _REPO.search(text.strip()):
        return match[1]
    shown = text.rpartition("@")[2]  # a remote's URL may hold a token
    raise UsageError(f"{shown!r} is not a repository. Write --repo or GITHUB_REPOSITORY as OWNER/NAME.")


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]*", text):
        raise ValueError("it holds a space or a character that no token has; copy it again")
    return text


def _service(text: str) -> str:
    if not re.fullmatch(r"\S+:\d{1,5}", text):
        raise ValueError("write each as host:port, with commas between them")
    return text


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


_listed = BeforeValidator(_split)
Names = Annotated[tuple[str, ...], NoDecode, _listed]
TokenSetting = Annotated[str, AfterValidator(_token), Field(repr=False)]
AbsolutePath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Home(BaseSettings):
    """The one setting that can be read even when the others are wrong."""

    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True, str_strip_whitespace=True)

    otto_home: AbsolutePath = Field(default_factory=default_home)


class Settings(Home):
    github_token: TokenSetting = ""
    gh_token: TokenSetting = ""
    github_api_url: Annotated[str, AfterValidator(_url)] = "https://api.github.com"
    github_repository: str = ""
    github_step_summary: Path | None = None
    otto_app_id: str = ""
    otto_app_key_file: AbsolutePath | None = None
    otto_sandbox: Annotated[Literal["auto", "bwrap", "srt", "user", "none"], any_case] = "auto"
    otto_agent_env: Names = ()
    otto_gate_env: Names = ()
    otto_deploy_env: Names = ()
    otto_services: Annotated[tuple[Annotated[str, AfterValidator(_service)], ...], NoDecode, _listed] = ()
    otto_notify_url: str = Field("", repr=False)
    otto_lease_seconds: float = Field(300, ge=2, allow_inf_nan=False)
    otto_deploy: bool = False
    env_file: Path | None = Field(None, validation_alias="--env-file")

    @property
    def hidden(self) -> list[Path]:
        """What no job may see."""
        from otto.agents.choose import login_files
        from otto.workspace.signing import OperatorKey  # it starts git

        own = (self.otto_home, self.env_file, self.otto_app_key_file, Path.cwd(), *login_files(os.environ))
        return [*filter(None, own), *OperatorKey().files()]

    def token(self) -> str:
        host = re.sub(r"^https?://(api\.)?|/.*", "", self.github_api_url)
        if token := self.github_token or self.gh_token or _output("gh", "auth", "token", "--hostname", host):
            return token
        raise UsageError("Otto has no GitHub token. Set GITHUB_TOKEN, or log in with `gh auth login`.")

    def app_key(self) -> str | None:
        if not self.otto_app_id and not self.otto_app_key_file:
            return None
        if not self.otto_app_id or not self.otto_app_key_file:
            raise UsageError(
                "A GitHub App needs both OTTO_APP_ID and OTTO_APP_KEY_FILE. Set the other one too."
            )
        try:
            return self.otto_app_key_file.read_text(encoding="utf-8-sig", errors="replace")
        except OSError as error:
            raise UsageError(f"OTTO_APP_KEY_FILE cannot be read: {error.strerror}. Check the path.") from None

    def repositories(self, named: Sequence[str]) -> list[str]:
        """Each as OWNER/NAME, from that or from any URL of it."""
        given = [*named] or [self.github_repository or _output("git", "config", "--get", "remote.origin.url")]
        if given == [""]:
            raise UsageError(
                "Which repository? Give --repo OWNER/NAME, set GITHUB_REPOSITORY, or run in a clone."
            )
        by_lower_case = {name.lower(): name for name in map(_repository, given)}
        return list(by_lower_case.values())

    def passed(self, names: Sequence[str]) -> dict[str, str]:
        """The variables that the operator lets in. Otto's own credentials are not among them (promise 8)."""
        values = {name: os.environ[name] for name in names if name in os.environ}
        tokens = [token for token in (self.github_token, self.gh_token) if token]
        for name, value in values.items():
            if name.upper() in _OTTOS_OWN or any(token in value for token in tokens):
                raise UsageError(
                    f"{name} holds one of Otto's own credentials, which no agent or command may have. "
                    "Take it out of OTTO_AGENT_ENV, OTTO_GATE_ENV and OTTO_DEPLOY_ENV."
                )
        return values


def load(env_file: Path | None) -> Settings:
    """A variable that is already set wins over the file."""
    if env_file:
        try:
            with env_file.open(encoding="utf-8-sig") as stream:
                load_dotenv(stream=stream, interpolate=False)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            raise UsageError(f"--env-file {env_file} cannot be read: {cause}.") from None
    try:
        return Settings().model_copy(update={"env_file": env_file and env_file.resolve()})
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(
            f"{str(first['loc'][0]).upper()} is wrong: {first['msg'].removeprefix('Value error, ')}."
        ) from None


def _output(*command: str) -> str:
    if not shutil.which(command[0]):
        return ""
    return subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False
    ).stdout.strip()
