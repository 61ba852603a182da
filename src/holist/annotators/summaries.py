"""Local models that grade summaries: by likeness to a reference, and by entailment."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from holist.annotators.base import annotator
from holist.annotators.pretrained import EntailmentModel, checkpoint_for, encodable, loaded, window
from holist.core.entries import whole_number
from holist.core.errors import UsageError

DEFAULT_EMBEDDER = "FacebookAI/roberta-base,layer=10"
DEFAULT_ENTAILER = "cross-encoder/nli-MiniLM2-L6-H768"
_PAIRS_PER_BATCH = 16


@annotator("bertscore")
class BertScorer:
    """Gives precision, recall and F for a JSON pair of a summary and its reference.

    `--scorer bertscore=NAME,layer=N` chooses a masked language model, and the layer to read.
    """

    def __init__(self, spec: str = DEFAULT_EMBEDDER) -> None:
        name, _, layer = spec.partition(",layer=")
        if not layer:
            raise UsageError(f"Name BERTScore's layer too, as in bertscore={DEFAULT_EMBEDDER}.")
        self._checkpoint = checkpoint_for(name, "BERTScore")
        layers = self._checkpoint.settings("config.json").get("num_hidden_layers", 0)
        self._layer = whole_number("BERTScore's layer", layer, 0, layers)
        self.identity = f"{name}@{self._checkpoint.revision}:{self._layer}"

    def score(self, pairs: Sequence[str]) -> Iterator[tuple[str, list[float]]]:
        tokenizer, model = loaded(self._checkpoint, "AutoModelForMaskedLM")

        def embedded(text: str) -> Any:
            longest = window(tokenizer)
            tokens = tokenizer(
                encodable(text.strip()), truncation=True, max_length=longest, return_tensors="pt"
            )
            layers = model.base_model(**tokens.to(model.device), output_hidden_states=True)
            vectors = layers.hidden_states[self._layer][0]
            return vectors / vectors.norm(dim=-1, keepdim=True)

        for pair in pairs:
            summary, reference = map(embedded, json.loads(pair))
            likeness = summary @ reference.T
            # The start and end tokens can be matched, but are not themselves scored.
            best = (likeness.max(dim=side).values[1:-1] for side in (1, 0))
            precision, recall = (float(each.mean()) if len(each) else 0.0 for each in best)
            total = precision + recall
            yield pair, [precision, recall, 2 * precision * recall / total if total else 0.0]


@annotator("entailment")
class Entailer:
    """Gives the chance that a claim follows from the likeliest of an article's sentences.

    Contradiction is left out, since small models find it between any two unrelated sentences.
    `--scorer entailment=NAME` chooses any classifier with a label for entailment.
    """

    def __init__(self, name: str = DEFAULT_ENTAILER) -> None:
        self._model = EntailmentModel(name, DEFAULT_ENTAILER)
        self.identity = self._model.identity

    def score(self, pairs: Sequence[str]) -> Iterator[tuple[str, float]]:
        for pair in pairs:
            article, claim = json.loads(pair)
            premises, chances = sorted(article, key=len), []
            for start in range(0, len(premises), _PAIRS_PER_BATCH):
                chances += self._model.chances(premises[start : start + _PAIRS_PER_BATCH], claim)
            yield pair, max(each.entailed for each in chances)
        self._model.unload()
