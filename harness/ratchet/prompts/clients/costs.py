"""What calls cost, in tokens and in dollars."""

from dataclasses import dataclass

from ratchet.prompts.clients.messages import ModelReply, ModelRequest, TokenUsage
from ratchet.prompts.model_config import TokenPrice

BYTES_PER_TOKEN = 3
TOKENS_PER_IMAGE = 1600
CACHE_WRITE_FACTOR = 2


@dataclass(frozen=True)
class CallCost:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0

    def __add__(self, other: "CallCost") -> "CallCost":
        return CallCost(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.dollars + other.dollars,
        )

    def __sub__(self, other: "CallCost") -> "CallCost":
        return self + other * -1

    def __mul__(self, times: int) -> "CallCost":
        return CallCost(self.calls * times, self.input_tokens * times, self.output_tokens * times, self.dollars * times)


def estimate_tokens(text: str) -> int:
    return 1 + len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def request_tokens(request: ModelRequest) -> int:
    """Return an estimate that errs high. Tools and an output schema are read as input too."""
    options = request.endpoint.config.options
    return estimate_tokens(request.text + str(options or "")) + TOKENS_PER_IMAGE * len(request.images)


def highest_cost(request: ModelRequest) -> CallCost:
    """Return the cost of a call whose reply is as long as it may be."""
    config = request.endpoint.config
    return priced(TokenUsage(request_tokens(request), config.token_limit), config.price)


def usage_of(request: ModelRequest, reply: ModelReply) -> TokenUsage:
    """Return the tokens that a reply reports, or an estimate if it reports none."""
    return reply.usage or TokenUsage(request_tokens(request), estimate_tokens(reply.text), is_estimate=True)


def priced(usage: TokenUsage, price: TokenPrice | None) -> CallCost:
    sent = usage.input + usage.cache_read + usage.cache_write
    if price is None:
        return CallCost(1, sent, usage.output)
    read_price = price.input if price.cache_read is None else price.cache_read
    write_price = CACHE_WRITE_FACTOR * price.input if price.cache_write is None else price.cache_write
    uncached = usage.input * price.input + usage.output * price.output
    cached = usage.cache_read * read_price + usage.cache_write * write_price
    return CallCost(1, sent, usage.output, (uncached + cached) / 1e6)
