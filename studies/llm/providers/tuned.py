"""A local model with an adapter that was trained here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from studies.llm.exchange import Connection
from studies.llm.providers.local import Local, LocalModel
from studies.llm.training import networks


@dataclass(frozen=True)
class Adapter:
    base: str
    rank: int
    sha256: str
    #: Raises OSError or ValueError if the file is missing, or isn't the one that was stored.
    read: Callable[[], bytes] = field(compare=False)


class Tuned(Local):
    def __init__(self, connection: Connection, adapter: Adapter) -> None:
        networks.require("peft")
        super().__init__(connection)
        self.adapter = adapter

    def load(self, name: str) -> LocalModel:
        return _load(self.source(self.adapter.base), self.adapter)


@lru_cache(maxsize=1)
def _load(source: str, adapter: Adapter) -> LocalModel:
    """A copy of its own, since the adapter is merged into the weights."""
    weights, model = adapter.read(), LocalModel(source)
    model.network = networks.with_adapter(model.network, weights, adapter.rank)
    model.name += f"+lora:{adapter.sha256[:12]}"
    return model
