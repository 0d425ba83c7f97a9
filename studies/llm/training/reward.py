"""The reward for a reply (Ye et al., arXiv 2512.19691), and wrong labels for a noise ablation."""

import random
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from studies.kinds import QuestionSpec, Value
from studies.kinds.quantity import NOT_APPLICABLE, Quantity
from studies.llm.exchange import Json, Reply
from studies.llm.parse import parse
from studies.llm.prompts import Subject
from studies.llm.shown import show

RIGHT, WELL_FORMED, NOTHING = 1.0, 0.1, 0.0


@dataclass(frozen=True)
class Reference:
    question: QuestionSpec
    subject: Subject
    value: Value

    def reward(self, text: str, ended: bool = True) -> float:
        """The reply is parsed as a rater's is, so one that was cut short has no answer."""
        question, facts = self.question, self.subject.facts
        reply = Reply(text, "stop" if ended else "truncated")
        value = parse(reply, [show(question, facts, None)], self.subject)[question.key].value
        if value is None:
            return NOTHING
        return RIGHT if question.credit(value, self.value, facts) == 1 else WELL_FORMED

    def columns(self) -> Json:
        """What a grader elsewhere needs."""
        found: Json = {"question": self.question.key, "reference": self.value}
        if isinstance(self.question, Quantity):
            found |= {"type": self.question.type_for(self.subject.facts)}
            found |= {f"tolerance_{name}": amount for name, amount in self.question.tolerance}
        return found

    def wrong_value(self, chance: random.Random) -> Value:
        """A valid answer for which the true one would not be rewarded. With a single option, there is none."""
        cells = self.question.expand(self.value)
        return self.question.collect({part: self._wrong_cell(cell, chance) for part, cell in cells})

    def _wrong_cell(self, cell: str, chance: random.Random) -> str:
        question, facts = self.question, self.subject.facts
        if codes := question.codes(facts):
            return chance.choice([code for code in codes if code != cell] or [cell])
        if not isinstance(question, Quantity):
            return cell
        kind, sign = question.type_for(facts), chance.choice((-1, 1))
        if kind == "date":
            day = date(2020, 1, 1) if cell == NOT_APPLICABLE else date.fromisoformat(cell)
            sign = {date.min.year: 1, date.max.year: -1}.get(day.year, sign)
            return date.fromordinal(day.toordinal() + sign * chance.randint(1, 60)).isoformat()
        if cell == NOT_APPLICABLE:
            return str(chance.randint(1, 100))
        true = Decimal(cell)
        if kind == "decimal":
            share = Decimal(f"{2 * question.tolerance.relative + chance.uniform(0.1, 0.5):.2f}")
            distance = share * (abs(true) or 1)
        else:
            distance = Decimal(question.tolerance.integer + chance.randint(1, 3))
        for wrong in (true + sign * distance, true - sign * distance):
            text = question.clean_cell(f"{wrong:f}", facts)
            if (wrong >= 0 or true < 0) and not question.agrees(cell, text, facts):
                return text
        return NOT_APPLICABLE
