"""Claude Code."""

from functools import cached_property
from typing import Any

from otto.agents.stream import amount, count, text_at, value_at
from otto.agents.vendor import RETRIES, Invocation, VendorCall, first, given, is_service_fault

BILLED = ("input_tokens", "output_tokens", "cache_creation_input_tokens")


class Claude(VendorCall):
    name, package = "claude", "@anthropic-ai/claude-code"
    keys = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
    urls = ("ANTHROPIC_BASE_URL",)
    remedy = (
        "Set ANTHROPIC_API_KEY. With a subscription, run `claude setup-token` "
        "and set CLAUDE_CODE_OAUTH_TOKEN to the token that it prints."
    )

    def invocation(self) -> Invocation:
        reader = ["--tools=Read,Grep,Glob", "--permission-mode=dontAsk"]
        argv = [self.program, "-p", "--output-format=stream-json", "--verbose", *self.model_flag()]
        argv += ["--setting-sources=user", "--strict-mcp-config"]  # nothing from the repository
        argv += ["--dangerously-skip-permissions"] if self.edits else reader
        env = given(self.environ, *self.keys, *self.urls) | {
            "IS_SANDBOX": "1",  # or it refuses to work as root
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # `@path` stays text
            "CLAUDE_CODE_MAX_RETRIES": str(RETRIES),
        }
        return Invocation(argv, [first(self.environ, *self.urls) or "https://api.anthropic.com"], env)

    @cached_property
    def replies(self) -> dict[str, int]:
        """Tokens by message. Each block of a message repeats its figures."""
        return {}

    def event(self, kind: str, event: dict[str, Any]) -> None:
        if kind == "assistant" and not event.get("error"):
            self.replies[text_at(event, "message", "id")] = count(
                value_at(event, "message", "usage"), *BILLED
            )
            self.tokens = sum(self.replies.values())
            blocks = value_at(event, "message", "content")
            if not isinstance(blocks, list):
                return
            for block in blocks:
                if value_at(block, "type") == "tool_use":
                    self.step(text_at(block, "input"), text_at(block, "name"))
                elif value_at(block, "type") == "text":
                    self.text = text_at(block, "text")
                    self.step(self.text)
        elif kind == "result":
            self.tokens = max(self.tokens, count(event.get("usage"), *BILLED))
            self.cost = amount(event, "total_cost_usd")
            if event.get("is_error"):
                self.error = text_at(event, "result") or text_at(event, "errors") or "It gave no reason."
                self.outage = event.get("terminal_reason") == "api_error" and is_service_fault(self.error)
            else:
                self.text = text_at(event, "result")
