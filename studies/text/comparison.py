"""How alike two texts are, by their words. Every measure runs from 0 to 1, and is 0 where a text has no words."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

WORD = re.compile(r"[^\W_]+")
PIECE = re.compile(r"\s*(?:\d+(?:[.,]\d+)+|\w+(?:['\u2019]\w+)*|\S)|\s+")
BLEU_ORDERS = (1, 2, 3, 4)


class Similarity(NamedTuple):
    rouge1: float
    rouge2: float
    rouge_l: float
    bleu: float
    cosine: float


class Change(NamedTuple):
    kind: Literal["same", "lost", "added"]
    text: str


def words(text: str) -> list[str]:
    """Runs of letters and digits, in lower case, in any script."""
    return WORD.findall(text.lower())


def similarity(reference: str, candidate: str) -> Similarity:
    pair = words(reference), words(candidate)
    rouges = _rouge_n(*pair, 1), _rouge_n(*pair, 2), rouge_l_of_words(*pair)
    return Similarity(*rouges, bleu(reference, candidate), _cosine(*pair))


def rouge_n(reference: str, candidate: str, n: int = 1) -> float:
    """F1 of the n-grams in common, 2|R ∩ C| / (|R| + |C|), without stemming (Lin, 2004)."""
    return _rouge_n(words(reference), words(candidate), n)


def _rouge_n(reference: list[str], candidate: list[str], n: int) -> float:
    return 2 * _in_common(reference, candidate, n) / max(_gram_count(reference, n) + _gram_count(candidate, n), 1)


def rouge_l(reference: str, candidate: str) -> float:
    """F1 of the longest common subsequence of words, 2 LCS / (|R| + |C|) (Lin, 2004)."""
    return rouge_l_of_words(words(reference), words(candidate))


def rouge_l_of_words(reference: list[str], candidate: list[str]) -> float:
    from rapidfuzz.distance import LCSseq  # Here, so that a web process loads it only for a review.

    first, second = _numbered(reference, candidate)
    return 2 * LCSseq.similarity(first, second) / max(len(first) + len(second), 1)


def bleu(reference: str, candidate: str) -> float:
    """SacreBLEU's sentence BLEU (Papineni et al., 2002; Post, 2018): up to 4-grams, smoothed exponentially."""
    from sacrebleu.metrics.bleu import BLEU  # Here, since it is slow to load and few processes need it.

    wanted, given = _tokenised(reference), _tokenised(candidate)
    # SacreBLEU's own counting of n-grams is slower, and this runs for every variant.
    matched = [_in_common(wanted, given, n) for n in BLEU_ORDERS]
    totals = [_gram_count(given, n) for n in BLEU_ORDERS]
    found = BLEU.compute_bleu(matched, totals, len(given), len(wanted), smooth_method="exp", effective_order=True)
    return min(float(found.score) / 100, 1.0)


def _tokenised(text: str) -> list[str]:
    """By SacreBLEU's usual rules. None reaches across a space, so each word can come from their cache."""
    return " ".join(map(_tokeniser(), text.rstrip().split(" "))).split()


def _cosine(first: list[str], second: list[str]) -> float:
    """Between the two vectors of word counts."""
    a, b = Counter(first), Counter(second)
    squares = sum(n * n for n in a.values()) * sum(n * n for n in b.values())
    return sum(n * b[word] for word, n in a.items()) / math.sqrt(squares) if squares else 0.0


def as_compared(text: str) -> str:
    """A browser sends a box's line ends as CRLF, whatever they were, and that is no edit."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def edit_distance(draft: str, edited: str) -> int:
    """Levenshtein's distance in code points."""
    from rapidfuzz.distance import Levenshtein  # Here, so that a web process doesn't load it.

    return int(Levenshtein.distance(as_compared(draft), as_compared(edited)))


def word_diff(before: str, after: str) -> list[Change]:
    """The fewest words lost and added. `same` and `added` spell `after` exactly; spacing alone is no change."""
    from rapidfuzz.distance import Indel  # Here, so that a web process loads it only for a review.

    old, new = PIECE.findall(before), PIECE.findall(after)
    changes: list[Change] = []
    lost = added = ""
    for step in Indel.opcodes(*_numbered([piece.strip() for piece in old], [piece.strip() for piece in new])):
        gone, come = "".join(old[step.src_start : step.src_end]), "".join(new[step.dest_start : step.dest_end])
        if step.tag == "equal":
            changes += [Change("lost", lost), Change("added", added), Change("same", come)]
            lost = added = ""
        else:
            lost, added = lost + gone, added + come
    return [change for change in [*changes, Change("lost", lost), Change("added", added)] if change.text]


def tightened(changes: list[Change]) -> list[Change]:
    """For a page. A space that is struck out before a number would read as a minus sign."""
    pieces = []
    for kind, text in changes:
        words = text.lstrip()
        pieces += [Change("same", text.removesuffix(words)), Change(kind, words)]
    return [piece for piece in pieces if piece.text]


def _in_common(first: list[str], second: list[str], n: int) -> int:
    """How many n-grams the two share. One that is repeated counts as often as both have it."""
    # A variant has most of its n-grams just where its baseline does, and only the others need be looked for.
    differing = [(one, other) for one, other in zip_longest(_grams(first, n), _grams(second, n)) if one != other]
    in_place = max(_gram_count(first, n), _gram_count(second, n)) - len(differing)
    elsewhere = Counter(one for one, _ in differing) & Counter(other for _, other in differing)
    return in_place + elsewhere.total()


def _gram_count(tokens: list[str], n: int) -> int:
    return max(len(tokens) - n + 1, 0)


def _grams(tokens: list[str], n: int) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(n)), strict=False)


def _numbered(first: list[str], second: list[str]) -> tuple[list[int], list[int]]:
    """RapidFuzz compares other things by their hashes, which may collide."""
    numbers: dict[str, int] = {}
    one, other = ([numbers.setdefault(token, len(numbers)) for token in tokens] for tokens in (first, second))
    return one, other


@cache
def _tokeniser() -> Any:
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    return Tokenizer13a()
