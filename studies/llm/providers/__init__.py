"""One class for each API. A provider's library is slow to load, so it is imported when first used."""

import pkgutil

from studies.llm.exchange import Connection, Provider

PROVIDERS = {
    "openai": "studies.llm.providers.openai_style:OpenAIStyle",
    "responses": "studies.llm.providers.openai_style:Responses",
    "azure": "studies.llm.providers.azure:Azure",
    "anthropic": "studies.llm.providers.anthropic_messages:AnthropicMessages",
    "local": "studies.llm.providers.local:Local",
}


def connect(connection: Connection) -> Provider:
    """The provider for a connection. Refuses if its key, certificate or library is missing."""
    return pkgutil.resolve_name(PROVIDERS[connection.api])(connection)
