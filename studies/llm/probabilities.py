"""Option probabilities, from the log-probabilities at the first token of each value in a JSON reply."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from studies.llm.exchange import Json, Token

LEAST_COVERAGE = 0.5


def option_probabilities(tokens: Sequence[Token], schema: Json) -> Json:
    """Shaped like the answer, with each value replaced by its options' probabilities, scaled to add up to 1.

    An option that the endpoint didn't list is left out. So is a value whose first token could begin two options.
    """
    text = "".join(token.text for token in tokens)
    starts = [0, *accumulate(len(token.text) for token in tokens)]

    def at(position: int, options: Sequence[str]) -> Json:
        index = bisect_right(starts, position) - 1
        token = tokens[index]
        lead = token.text[: position - starts[index]]  # The opening quote can share a token with the value.
        weights: dict[str, float] = {}
        for written, logprob in {token.text: token.logprob, **token.alternatives}.items():
            begun = written.removeprefix(lead).casefold() if written.startswith(lead) else ""
            fits = [code for code in options if begun and _could_begin(begun, code)]
            if len(fits) > 1:
                return {}
            if fits and logprob <= 0:
                weights[fits[0]] = weights.get(fits[0], 0) + math.exp(logprob)
        total = sum(weights.values())
        return {code: weight / total for code, weight in weights.items()} if total >= LEAST_COVERAGE else {}

    def within(node: Json, start: int) -> Json:
        found = {}
        for name, inner in node.get("properties", {}).items():
            key = re.compile(rf'{re.escape(json.dumps(name))}\s*:\s*(?:"(?=.)|\{{)').search(text, start)
            if key and (values := at(key.end(), inner["enum"]) if "enum" in inner else within(inner, key.end())):
                found[name] = values
        return found

    return within(schema, 0) if tokens else {}


def _could_begin(written: str, code: str) -> bool:
    whole = code.casefold() + '"'
    return whole.startswith(written) or written.startswith(whole)
