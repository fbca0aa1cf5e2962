"""OpenCode, with whichever provider its model names."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from otto.agents.logins import SavedLogin
from otto.agents.stream import amount, count, text_at, value_at
from otto.agents.vendor import Invocation, VendorCall, first, folder, given, is_service_fault
from otto.model.policy import AgentPolicy


class Provider(NamedTuple):
    key: str
    url: str
    url_variable: str = ""  # the variable with the operator's base URL
    version: str = ""  # what OpenCode expects at the end of that URL
    login_urls: tuple[str, ...] = ()


PROVIDERS = {
    "anthropic": Provider("ANTHROPIC_API_KEY", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "/v1"),
    "openai": Provider(
        "OPENAI_API_KEY",
        "https://api.openai.com",
        "OPENAI_BASE_URL",
        login_urls=("https://chatgpt.com", "https://auth.openai.com"),
    ),
    "google": Provider(
        "GEMINI_API_KEY", "https://generativelanguage.googleapis.com", "GOOGLE_GEMINI_BASE_URL", "/v1beta"
    ),
    "openrouter": Provider("OPENROUTER_API_KEY", "https://openrouter.ai"),
    "opencode": Provider("OPENCODE_API_KEY", "https://opencode.ai"),
    "github-copilot": Provider("", "https://api.githubcopilot.com"),
}
SWITCHED_OFF = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "PROJECT_CONFIG")
# Without these, it downloads its package for plugins into each new home.
NOTHING_TO_INSTALL = {
    ".config/opencode/node_modules/.keep": "",
    ".config/opencode/package-lock.json": '{"packages": {"": {"dependencies": {"@opencode-ai/plugin":"*"}}}}',
}


class OpenCode(VendorCall):
    name, package = "opencode", "opencode-ai"
    keys = tuple(provider.key for provider in PROVIDERS.values() if provider.key)
    urls = tuple(provider.url_variable for provider in PROVIDERS.values() if provider.url_variable)
    remedy = 'Set the key of the provider in model = "provider/name", or run `opencode auth login`.'
    repository_settings = (".opencode", "opencode.json", "opencode.jsonc")

    @classmethod
    def login(cls, environ: Mapping[str, str]) -> SavedLogin:
        data = folder(environ, "XDG_DATA_HOME", ".local/share")
        return SavedLogin(data / "opencode/auth.json", ".local/share/opencode/auth.json")

    @classmethod
    def providers(cls, policy: AgentPolicy, environ: Mapping[str, str]) -> list[str]:
        """Those that it could use, best first. The key of one unknown here comes by OTTO_AGENT_ENV."""
        ready = [name for name, provider in PROVIDERS.items() if first(environ, provider.key)]
        ready += cls.login(environ).read()
        named, slash, _ = (policy.model or "").partition("/")
        if not slash:
            return ready
        return [named] if named in ready or named not in PROVIDERS else []

    @classmethod
    def has_credential(cls, policy: AgentPolicy, environ: Mapping[str, str]) -> bool:
        return bool(cls.providers(policy, environ))

    def invocation(self) -> Invocation:
        name, login = self.providers(self.policy, self.environ)[0], self.login(self.environ)
        provider = PROVIDERS.get(name, Provider("", ""))
        key, base_url = (
            given(self.environ, provider.key),
            first(self.environ, provider.url_variable).rstrip("/"),
        )
        config: dict[str, Any] = {"enabled_providers": [name], "share": "disabled", "snapshot": False}
        if self.policy.model:
            config["model"] = f"{name}/{self.policy.model.removeprefix(f'{name}/')}"
        if not self.edits:
            config["permission"] = dict.fromkeys(("edit", "bash", "external_directory"), "deny")
        options = {"apiKey": f"{{env:{provider.key}}}"} if key else {}
        if base_url:
            options["baseURL"] = base_url.removesuffix(provider.version) + provider.version
        config["provider"] = {name: {"options": options}}
        env = key | {f"OPENCODE_DISABLE_{what}": "1" for what in SWITCHED_OFF}
        lend = not key and name in login.read()
        urls = [base_url or provider.url]
        if lend and not base_url:
            urls += provider.login_urls
        argv = [self.program, "run", "--format=json", "--auto", "--pure", "--title=Otto"]
        files = {".config/opencode/opencode.json": json.dumps(config), **NOTHING_TO_INSTALL}
        return Invocation(argv, [url for url in urls if url], env, files, login if lend else None, name)

    def event(self, kind: str, event: dict[str, Any]) -> None:
        part = event.get("part")
        if kind == "step_start":
            self.model_answered = True
        elif kind == "text":
            self.text = text_at(part, "text")
            self.step(self.text)
        elif kind == "tool_use":
            self.step(text_at(part, "state", "input"), text_at(part, "tool"))
        elif kind == "step_finish":
            tokens = value_at(part, "tokens")
            self.tokens += count(tokens, "input", "output", "reasoning")
            self.tokens += count(value_at(tokens, "cache"), "write")
            self.cost = (self.cost or 0) + (amount(part, "cost") or 0)
        elif kind == "error":
            name = text_at(event, "error", "name")
            self.error = f"{name}: {text_at(event, 'error', 'data', 'message')}"
            if name == "UnknownError" and not self.model_answered:
                self.error += " Check that `opencode models` lists the model in otto.toml."
            from_service = name in ("APIError", "ProviderAuthError") or not self.model_answered
            self.outage = from_service and name != "ContextOverflowError" and is_service_fault(self.error)
