"""Comparing texts by meaning, with a transformers encoder in this process. It needs the `local` extra."""

from functools import lru_cache
from typing import Any

#: Texts whose token vectors are kept: enough for one item's answers and options.
KEPT = 512
#: BERTScore's authors tuned a layer for each model. Any other uses its last, unless the study names one.
TUNED_LAYERS = {"distilbert-base-uncased": 5, "bert-base-uncased": 9, "roberta-base": 10, "roberta-large": 17}


class Encoder:
    def __init__(self, source: str, layer: int | None = None) -> None:
        """Raises OSError or ValueError for a model that can't be used. Text past the model's length is cut off."""
        import torch
        import transformers

        transformers.logging.disable_progress_bar()
        self.torch = torch
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        self.network = transformers.AutoModel.from_pretrained(source, use_safetensors=True, trust_remote_code=False)
        config = self.network.config
        self.layer = config.num_hidden_layers if layer is None else layer
        if self.layer > config.num_hidden_layers:
            raise ValueError(f"It has {config.num_hidden_layers} layers, and so no layer {layer}.")
        self.longest = min(self.tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512))
        self._vectors = lru_cache(KEPT)(self._encode)

    def embedding(self, reference: str, candidate: str) -> float:
        """The cosine of the two texts' mean token vectors, as in Sentence-BERT (Reimers and Gurevych, 2019)."""
        first, second = (self._vectors(text)[0].mean(0) for text in (reference, candidate))
        return float(self.torch.cosine_similarity(first, second, dim=0))

    def bertscore(self, reference: str, candidate: str) -> float:
        """The F1 of each token's best cosine with the other text's tokens (Zhang and others, 2020), with neither idf
        weights nor rescaling. The tokenizer's own marks can be matched, but aren't counted."""
        (first, wanted), (second, given) = self._vectors(reference), self._vectors(candidate)
        if not wanted.any() or not given.any():
            return 0.0
        unit = self.torch.nn.functional.normalize
        cosines = unit(first, dim=1) @ unit(second, dim=1).T
        recall, precision = float(cosines.amax(1)[wanted].mean()), float(cosines.amax(0)[given].mean())
        return 2 * precision * recall / (precision + recall) if precision + recall else 0.0

    def _encode(self, text: str) -> tuple[Any, Any]:
        """Tokens by dimensions, and which tokens are the text's own."""
        given = self.tokenizer(
            text.strip(), truncation=True, max_length=self.longest, return_special_tokens_mask=True, return_tensors="pt"
        )
        own = given.pop("special_tokens_mask")[0] == 0
        with self.torch.inference_mode():
            return self.network(**given, output_hidden_states=True).hidden_states[self.layer][0].float(), own
