"""The tools that a model may call while it reads. Each takes one text, and gives one."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from studies.llm.exchange import Tool, ToolUse, storable

LONGEST_RESULT = 8000


class ToolFailed(Exception):
    """The model's call didn't work. It is told why, and may try again."""


@dataclass(frozen=True)
class Instrument:
    name: str
    description: str
    argument: str
    run: Callable[[str], str]
    basis: str = ""
    """Changes whenever the same call might give another result."""

    @property
    def tool(self) -> Tool:
        properties = {self.argument: {"type": "string"}}
        return Tool(
            self.name, self.description, {"type": "object", "properties": properties, "required": [*properties]}
        )

    def answer(self, use: ToolUse) -> ToolUse:
        try:
            result, failed = self.run(self._given(use)), False
        except ToolFailed as failure:
            result, failed = str(failure), True
        if len(result) > LONGEST_RESULT:
            result = f"{result[: LONGEST_RESULT // 2]}\n[…]\n{result[-LONGEST_RESULT // 2 :]}"
        return replace(use, result=storable(result), failed=failed)

    def _given(self, use: ToolUse) -> str:
        try:
            given = json.loads(use.arguments, strict=False)[self.argument]
        except (ValueError, LookupError, TypeError, RecursionError):
            given = None
        if not isinstance(given, str):
            raise ToolFailed(f'Give the arguments as a JSON object with the text "{self.argument}".')
        return storable(given)
