"""OpenCode, with whichever provider its model names."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from otto.agents.gateway.service import Api, Service
from otto.agents.operator import base_url, first, folder, key
from otto.agents.stream import text_at
from otto.agents.vendor import Guard, Invocation, VendorCall
from otto.model.errors import UsageError
from otto.model.policy import AgentPolicy


@dataclass(frozen=True)
class Provider:
    key: str  # the variable with the operator's key
    url: str
    url_variable: str = ""  # that with the operator's base URL, if it is not NAME_BASE_URL
    version: str = ""  # what that base URL lacks at its end
    other_urls: Mapping[Api, str] = field(default_factory=dict)


def _opencodes_own(root: str) -> Provider:
    others: dict[Api, str] = {"messages": f"{root}/anthropic/v1", "gemini": f"{root}/google/v1beta"}
    return Provider("OPENCODE_API_KEY", f"{root}/openai/v1", other_urls=others)


# Those that OpenCode knows by name. Without a model's name, the first that has a key is used.
PROVIDERS = {
    "anthropic": Provider("ANTHROPIC_API_KEY", "https://api.anthropic.com", version="/v1"),
    "openai": Provider("OPENAI_API_KEY", "https://api.openai.com/v1"),
    "google": Provider(
        "GEMINI_API_KEY", "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", "/v1beta"
    ),
    "openrouter": Provider("OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"),
    "opencode": _opencodes_own("https://opencode.ai/inference"),
    "opencode-go": _opencodes_own("https://opencode.ai/inference/go"),
}
SWITCHED_OFF = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "PROJECT_CONFIG")
# Without these, it downloads its package for plugins into each new home.
NOTHING_TO_INSTALL = {
    ".config/opencode/node_modules/.keep": "",
    ".config/opencode/package-lock.json": '{"packages": {"": {"dependencies": {"@opencode-ai/plugin":"*"}}}}',
}


class OpenCode(VendorCall):
    name, package = "opencode", "opencode-ai"
    keys = tuple(dict.fromkeys(provider.key for provider in PROVIDERS.values()))
    repository_settings = (".opencode", "opencode.json", "opencode.jsonc")

    @classmethod
    def login_file(cls, environ: Mapping[str, str]) -> Path:
        return folder(environ, "XDG_DATA_HOME", ".local/share") / "opencode/auth.json"

    @classmethod
    def service(cls, policy: AgentPolicy, environ: Mapping[str, str], guard: Guard) -> Service:
        name = cls._provider_name(policy, environ)
        provider, value = _provider(name), cls._key_of(name, environ)
        variable = provider.url_variable or f"{_prefix(name)}_BASE_URL"
        moved = first(environ, variable)
        if not moved and not provider.url:
            raise UsageError(
                f"Otto does not know where {name} is. Set {variable} to its OpenAI-compatible endpoint, "
                f"and {provider.key} to its key if it needs one."
            )
        if not value and name in PROVIDERS:
            raise cls.no_credential(
                f"Set {provider.key}, or save a key with `opencode auth login`. "
                "A subscription's login cannot be kept outside the sandbox."
            )
        guard(value)
        url = base_url(environ, variable, provider.url).removesuffix(provider.version) + provider.version
        return Service(name, url, key(value or "none"), {} if moved else provider.other_urls)

    @classmethod
    def _provider_name(cls, policy: AgentPolicy, environ: Mapping[str, str]) -> str:
        named, slash, _ = (policy.model or "").partition("/")
        if slash:
            return named
        return next((name for name in PROVIDERS if cls._key_of(name, environ)), "anthropic")

    @classmethod
    def _key_of(cls, name: str, environ: Mapping[str, str]) -> str:
        return first(environ, _provider(name).key) or text_at(cls.login(environ), name, "key")

    def invocation(self, url: str, placeholder: str, *, web: bool) -> Invocation:
        name = self._provider_name(self.policy, self.environ)
        provider: dict[str, Any] = {"options": {"baseURL": url, "apiKey": placeholder}}
        config: dict[str, Any] = {
            "enabled_providers": [name],
            "provider": {name: provider},
            "share": "disabled",
            "snapshot": False,
        }
        if self.policy.model:
            model = self.policy.model.removeprefix(f"{name}/")
            config["model"] = f"{name}/{model}"
            if name not in PROVIDERS:
                provider |= {"npm": "@ai-sdk/openai-compatible", "models": {model: {}}}
        if not web:
            config["permission"] = dict.fromkeys(("webfetch", "websearch", "codesearch"), "deny")
        argv = [self.program, "run", "--format=json", "--auto", "--pure", "--title=Otto"]
        env = {f"OPENCODE_DISABLE_{what}": "1" for what in SWITCHED_OFF}
        return Invocation(
            argv, env, {".config/opencode/opencode.json": json.dumps(config), **NOTHING_TO_INSTALL}
        )

    def event(self, kind: str, event: dict[str, Any]) -> None:
        part = event.get("part")
        if kind == "text":
            self.text = text_at(part, "text")
            self.step(self.text)
        elif kind == "tool_use":
            self.step(text_at(part, "state", "input"), text_at(part, "tool"))
        elif kind == "error":
            name = text_at(event, "error", "name")
            self.error = f"{name}: {text_at(event, 'error', 'data', 'message')}"
            if name == "UnknownError" and not self.recent:
                self.error += " Check that `opencode models` lists the model in otto.toml."


def _prefix(name: str) -> str:
    return re.sub(r"\W", "_", name).upper()


def _provider(name: str) -> Provider:
    return PROVIDERS.get(name) or Provider(f"{_prefix(name)}_API_KEY", "")
