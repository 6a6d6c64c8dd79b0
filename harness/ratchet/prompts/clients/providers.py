"""What the `openai` and `anthropic` clients have in common: how they are set up, and what their errors mean."""

import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.clients.messages import LostReplyError, ModelCallError
from ratchet.workspace.errors import SetupError

NO_KEY = "none"
"""A client that is given no key looks for other credentials, and would send them to any server that is named."""
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# These say that the set-up is wrong, so every other call would fail too.
MISCONFIGURED_STATUSES = (301, 302, 303, 307, 308, 401, 403, 404, 405)
TRANSIENT_STATUSES = (408, 409, 429)
PAYMENT_REQUIRED = 402
QUOTA_SIGNS = ("insufficient_quota", "billing_error", "credit balance is too low")
CHECK_SETUP = "check base_url, protocol, the model's name and the key; a rerun resumes"


def client_options(library: ModuleType, endpoint: Endpoint, default_url: str) -> dict[str, Any]:
    """Return the arguments for either library's client."""
    url = endpoint.url or default_url
    key = _api_key(endpoint)
    return {
        "base_url": url,
        "api_key": key or NO_KEY,
        "timeout": endpoint.config.timeout,
        # The client's own retries would be hidden from the budget.
        "max_retries": 0,
        # A redirect would take the key and the data to a host that nobody agreed to, and so would a proxy for loopback.
        "http_client": library.DefaultAsyncHttpxClient(
            follow_redirects=False, trust_env=urlsplit(url).hostname not in LOOPBACK
        ),
    }


def extra_headers(library: ModuleType, endpoint: Endpoint) -> dict[str, Any]:
    """Return the headers to add to the client's own, or to leave out of them."""
    config = endpoint.config
    key = _api_key(endpoint)
    names = [] if key else ["Authorization"]
    if config.key_env == "":
        # The clients take further headers from the environment, and those may name an account or hold its key.
        lines = os.environ.get(f"{config.protocol}_CUSTOM_HEADERS".upper(), "").splitlines()
        names += ["OpenAI-Organization", "OpenAI-Project", *(line.partition(":")[0].strip() for line in lines)]
    headers: dict[str, Any] = dict.fromkeys(names, library.omit)
    if key and endpoint.url and config.protocol == "anthropic":
        # The client sends a bearer token, and other servers of this protocol may know only the older header.
        headers["x-api-key"] = key
    return headers


def sampling_options(endpoint: Endpoint) -> dict[str, Any]:
    """Return the keys of the body that go as they are. The `anthropic` client no longer has a `temperature`."""
    config = endpoint.config
    temperature = {} if config.temperature == "default" else {"temperature": config.temperature}
    return {**temperature, **config.options}


@contextmanager
def as_failed_call(library: ModuleType, endpoint: Endpoint) -> Iterator[None]:
    """Turn an error of either library, or a body that is no reply, into a `ModelCallError`."""
    try:
        yield
    except library.APIStatusError as error:
        raise _refusal(endpoint, error.status_code, error.response.text, error.response.headers) from None
    except library.APITimeoutError:
        raise LostReplyError(f"{endpoint.describe()} did not answer in {endpoint.config.timeout:g} s") from None
    except library.APIConnectionError as error:
        raise ModelCallError(f"{endpoint.describe()} cannot be reached ({type(error.__cause__).__name__})") from None
    except UnicodeEncodeError:
        raise ModelCallError("A request holds half of a character", retry=False) from None
    # The clients do not validate a reply, so any of its parts may be missing or of another type.
    except (library.APIError, ValueError, LookupError, TypeError, AttributeError):
        cause = f"{endpoint.describe()} sent a body that is not an {endpoint.config.protocol} reply"
        raise LostReplyError(cause) from None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the server asks us to wait. It may give milliseconds, seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            if math.isfinite(wait := float(headers.get(name, ""))) and wait >= 0:
                return wait * unit
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None


def _refusal(endpoint: Endpoint, status: int, body: str, headers: Mapping[str, str]) -> ModelCallError:
    detail = " ".join(body.split())
    if key := _api_key(endpoint):
        detail = detail.replace(key, "[key]")
    if status == PAYMENT_REQUIRED or any(sign in detail for sign in QUOTA_SIGNS):
        cause = f"The quota for {endpoint.describe()} is spent"
        return ModelCallError(cause, detail, remedy="add credit or raise the account's limit; a rerun resumes")
    is_transient = status in TRANSIENT_STATUSES or status >= 500
    return ModelCallError(
        f"{endpoint.describe()} answered HTTP {status}",
        detail,
        retry={"true": True, "false": False}.get(headers.get("x-should-retry", ""), is_transient),
        wait=retry_after(headers),
        remedy=CHECK_SETUP if status in MISCONFIGURED_STATUSES else None,
    )


def _api_key(endpoint: Endpoint) -> str:
    config = endpoint.config
    variable = f"{config.protocol}_API_KEY".upper() if config.key_env is None else config.key_env
    key = os.environ.get(variable, "").strip()
    if variable and not key and (config.key_env or not endpoint.url):
        raise SetupError(f"{variable} is not set, and {config.name} needs it.", f"export {variable}=...")
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{variable} holds characters that no key has.", "set it again")
    return key
