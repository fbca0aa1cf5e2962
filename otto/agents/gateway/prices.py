"""What a reply costs, by the list that the package genai-prices keeps. Nothing is downloaded."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from otto.agents.gateway.counting import Tokens
from otto.model.jobs import Usage


@dataclass(frozen=True)
class Prices:
    provider: str
    usd_per_million: float  # for a model that the list lacks

    def of(self, tokens: Tokens, models: Sequence[str], tier: Mapping[str, str]) -> Usage:
        """`models` are the names that it may go by, best first."""
        import genai_prices  # slow to import, and so not before the first reply has been passed on

        total = tokens.input + tokens.output
        used = genai_prices.Usage(
            input_tokens=tokens.input,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
            cache_write_1h_tokens=tokens.cache_write_1h,
            web_searches=tokens.web_searches,
        )
        for model in filter(None, models):
            for provider in (self.provider, None):  # a company's endpoint may serve any vendor's model
                with suppress(LookupError, ValueError):
                    price = genai_prices.calc_price(used, model, provider_id=provider, price_context=tier)
                    return Usage(total, float(price.total_price), estimated=provider is None)
        return Usage(total, total * self.usd_per_million / 1e6, estimated=True)
