"""One training example, and its line in TRL's and OpenAI's chat formats."""

from dataclasses import dataclass
from typing import Literal

from studies.llm.exchange import Json
from studies.llm.training.reward import Reference

Format = Literal["trl", "openai"]


@dataclass(frozen=True)
class Example:
    """Supervised with a `reply`; a preference with a `rejected` one too; with neither, a prompt for rewards."""

    case: str
    system: str
    user: str
    reply: str = ""
    rejected: str = ""
    reference: Reference | None = None
    corrupted: bool = False

    @property
    def prompt(self) -> list[Json]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.user}]

    def line(self, file_format: Format) -> Json:
        """OpenAI refuses fields that it doesn't know, except in a file for rewards."""
        reply, rejected = ([{"role": "assistant", "content": text}] for text in (self.reply, self.rejected))
        about = {"case": self.case} | (self.reference.columns() if self.reference and not self.reply else {})
        if file_format == "trl":
            replies = {"chosen": reply, "rejected": rejected} if self.rejected else {"completion": reply}
            return {"prompt": self.prompt, **(replies if self.reply else {}), **about}
        if self.rejected:
            return {"input": {"messages": self.prompt}, "preferred_output": reply, "non_preferred_output": rejected}
        return {"messages": self.prompt + reply} if self.reply else {"messages": self.prompt, **about}
