"""What passes between a run and a provider, whichever provider it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Json = dict[str, Any]
Finish = Literal["stop", "refused", "filtered", "truncated"]


@dataclass(frozen=True)
class Connection:
    """Where a provider is reached, as the operator set it up. It names the key's variable and never holds the key."""

    api: str
    url: str = ""
    key_env: str = ""
    api_version: str = ""
    entra: bool = False
    proxy: str = ""
    ca_file: str = ""
    timeout: float = 120


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    content: str


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: Json


@dataclass(frozen=True)
class Request:
    """One call. `mode` says what is wanted of the model:

    - `reply`: write the next message.
    - `scoring`: fill in `schema`, each of whose values is a choice, with the likeliest options.
    - `echo`: give the log-probability of each token of the last message.
    """

    model: str
    messages: tuple[Message, ...]
    max_tokens: int
    mode: Literal["reply", "scoring", "echo"] = "reply"
    system: str = ""
    temperature: float | None = None
    seed: int | None = None
    schema: Json | None = None
    logprobs: bool = False
    tool: Tool | None = None  # The model must call it.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    unsupported: frozenset[str] = frozenset()  # Parameters that this model is known to reject or ignore.


@dataclass(frozen=True)
class Token:
    text: str
    logprob: float
    alternatives: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    text: str
    finish: Finish = "stop"
    thinking: str = ""
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    tokens: tuple[Token, ...] = ()
    tools_called: tuple[str, ...] = ()
    probabilities: Json = field(default_factory=dict)  # From scoring: shaped like the answer, by option.


@dataclass(frozen=True)
class Fault:
    """A call that brought no reply.

    - `throttled`: too many requests; everybody should wait.
    - `transient`: worth another try.
    - `unsupported`: worth another try without `parameter`.
    - `rejected`: this request will never work, though others may.
    - `fatal`: nothing will work until somebody acts.
    """

    kind: Literal["throttled", "transient", "unsupported", "rejected", "fatal"]
    message: str
    retry_after: float | None = None
    parameter: str = ""
    maybe_billed: bool = False


@dataclass(frozen=True)
class Exchange:
    """A call as it went over the wire, and what it came to."""

    request: Json
    result: Reply | Fault
    response: str = ""
    status: int | None = None


class Provider(Protocol):
    def send(self, request: Request) -> Exchange:
        """Make exactly one call. Safe to use from many threads; a failure is returned, not raised."""


def storable(text: str) -> str:
    """`text` without NULs and lone surrogates, which models can write and databases can't keep."""
    return text.replace("\x00", "\ufffd").encode("utf-8", "replace").decode()
