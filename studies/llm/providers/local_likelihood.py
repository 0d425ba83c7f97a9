"""The log-probability of one reply after each of many prompts, several prompts to a forward pass."""

from collections.abc import Sequence
from typing import Any

# These bound a pass's memory: its activations, and its logits, each row of which is as wide as the vocabulary.
MOST_TOKENS, MOST_LOGIT_ROWS = 4096, 512


def likelihoods(network: Any, prompts: Sequence[list[int]], reply: list[int]) -> tuple[float, ...]:
    import torch

    size = max(min(MOST_TOKENS // (max(map(len, prompts)) + len(reply)), MOST_LOGIT_ROWS // len(reply)), 1)
    by_length = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
    wanted = torch.tensor(reply, device=network.device)
    found: dict[int, float] = {}
    for start in range(0, len(prompts), size):
        batch = by_length[start : start + size]
        rows = [prompts[index] + reply[:-1] for index in batch]
        width = max(map(len, rows))
        # Padded on the left, so that the reply stands in the same columns of every row.
        ids = torch.tensor([[0] * (width - len(row)) + row for row in rows], device=network.device)
        real = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows], device=network.device)
        positions = (real.cumsum(1) - 1).clamp(min=0)
        with torch.inference_mode():
            output = network(
                ids, attention_mask=real, position_ids=positions, use_cache=False, logits_to_keep=len(reply)
            )
            for index, logits in zip(batch, output.logits[:, -len(reply) :], strict=True):
                found[index] = logits.double().log_softmax(-1).gather(1, wanted[:, None]).sum().item()
    return tuple(found[index] for index in range(len(prompts)))
