"""Where the SDK will send a brief, and under which kind of credential. No secret leaves this module."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ratchet.agents.claude_code import read_settings, user_folder
from ratchet.workspace.errors import SetupError

BASE_URL = "ANTHROPIC_BASE_URL"
DEFAULT_URL = "https://api.anthropic.com"
PROVIDERS = {
    "CLAUDE_CODE_USE_BEDROCK": ("Amazon Bedrock", "ANTHROPIC_BEDROCK_BASE_URL"),
    "CLAUDE_CODE_USE_MANTLE": ("Amazon Bedrock", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"),
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": ("Claude on AWS", "ANTHROPIC_AWS_BASE_URL"),
    "CLAUDE_CODE_USE_VERTEX": ("Google Vertex AI", "ANTHROPIC_VERTEX_BASE_URL"),
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": ("Claude on Google Cloud", "ANTHROPIC_GOOGLE_CLOUD_BASE_URL"),
    "CLAUDE_CODE_USE_FOUNDRY": ("Microsoft Foundry", "ANTHROPIC_FOUNDRY_BASE_URL"),
}
"""Each cloud provider's switch, with its name and the variable that gives it another address."""


class Connection(NamedTuple):
    endpoint: str
    credential: str | None

    def __str__(self) -> str:
        return f"{self.endpoint}, with {self.credential or 'no credential'}"


def describe_connection() -> str:
    """Return the scope's line on where everything goes. Raise a `SetupError` if it would go past a gateway."""
    return f"what agents get, to {find_connection()}"


def find_connection() -> Connection:
    state = read_settings(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json"))
    # The CLI lays the variables in this file over its environment, even when it is told to load no settings.
    variables = {**os.environ, **_variables_in(state)}
    _require_no_unused_gateway(variables)
    if provider := _provider(variables):
        name, url_variable = PROVIDERS[provider]
        address = f" at {_host(variables[url_variable])}" if variables.get(url_variable) else ""
        return Connection(name + address, "your credentials for that cloud")
    return Connection(_host(variables.get(BASE_URL) or DEFAULT_URL), _credential(variables, state))


def _is_on(variables: Mapping[str, str], name: str) -> bool:
    return variables.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def _require_no_unused_gateway(variables: Mapping[str, str]) -> None:
    """The agent runs without the user's settings, which can load hooks and text. So it would miss their gateway."""
    path = user_folder() / "settings.json"
    wanted = _variables_in(read_settings(path))
    provider = _provider(variables)
    if not provider and variables.get(BASE_URL):
        return
    names = [PROVIDERS[provider][1]] if provider else [_provider(wanted), BASE_URL]
    for name in names:
        if name and wanted.get(name) and not variables.get(name):
            raise SetupError(
                f"{path} sets {name}, but the agent runs without those settings, so it would go past your gateway.",
                f"set {name}, and the credential for it, in the environment",
            )


def _provider(variables: Mapping[str, str]) -> str | None:
    return next((switch for switch in PROVIDERS if _is_on(variables, switch)), None)


def _credential(variables: Mapping[str, str], state: Mapping[str, Any]) -> str | None:
    """Name the credential, in the CLI's order of preference. If there are both a key and a token, it sends both."""
    if names := [name for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN") if variables.get(name)]:
        return " and ".join(names)
    if variables.get("CLAUDE_CODE_OAUTH_TOKEN"):
        return "CLAUDE_CODE_OAUTH_TOKEN"
    # On macOS the login itself is in the keychain, and only its account is in a file.
    has_login = state.get("oauthAccount") or state.get("primaryApiKey")
    if has_login or read_settings(user_folder() / ".credentials.json").get("claudeAiOauth"):
        return "your stored Claude login"
    return None


def _variables_in(settings: Mapping[str, Any]) -> dict[str, str]:
    variables = settings.get("env")
    return {name: str(value) for name, value in variables.items()} if isinstance(variables, dict) else {}


def _host(url: str) -> str:
    """Leave out the user, the password, the path and the query, any of which can be a secret."""
    try:
        parts = urlsplit(url.strip())
        port = f":{parts.port}" if parts.port else ""
    except ValueError:
        parts = None
    if parts is None or not parts.hostname:
        raise SetupError("The address of the model's API is not a valid URL.", f"correct {BASE_URL}")
    return f"{parts.scheme}://{parts.hostname}{port}"
