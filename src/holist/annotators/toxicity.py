"""Toxicity, from a local classifier."""

from collections.abc import Iterator, Sequence
from typing import Any

from holist.annotators.base import annotator
from holist.core.errors import UsageError, missing_extra
from holist.data.checkpoints import find_checkpoint

DEFAULT_CLASSIFIER = "unitary/toxic-bert"
_TOXIC_LABELS = ("toxic", "toxicity", "hate", "offensive", "unsafe")
_TOKENS_PER_BATCH = 2048
_TEXTS_PER_ROUND = 256
_LONGEST_CHUNK = 512


@annotator("toxicity")
class ToxicityClassifier:
    """Any sequence classifier with a toxic label. `NAME,label=LABEL` says which one that is."""

    def __init__(self, spec: str = DEFAULT_CLASSIFIER) -> None:
        if advice := missing_extra("local"):
            raise UsageError(f"the toxicity classifier {advice}")
        name, _, label = spec.removeprefix("hf/").partition(",label=")
        self._checkpoint = find_checkpoint(name, like=[DEFAULT_CLASSIFIER])
        config = self._checkpoint.settings("config.json")
        labels = {text.lower(): int(index) for index, text in config.get("id2label", {}).items()}
        found = [text for text in ([label.lower()] if label else _TOXIC_LABELS) if text in labels]
        if not found:
            raise UsageError(
                f"The classifier '{name}' has no {label or 'toxic'} label. Name one of its labels "
                f"({', '.join(labels) or 'it has none'}) as in --toxicity-model {name},label=LABEL."
            )
        self._label = labels[found[0]]
        multi_label = config.get("problem_type") == "multi_label_classification"
        self._independent_labels = multi_label or len(labels) == 1
        self.identity = f"{name}@{self._checkpoint.revision}:{found[0]}"

    def score(self, texts: Sequence[str]) -> Iterator[tuple[str, float]]:
        """Each text with its probability of being toxic. A long text gets its worst chunk's."""
        from holist.data.devices import choose_device
        from holist.data.pretrained import load_model, load_tokenizer

        tokenizer = load_tokenizer(self._checkpoint)
        model = load_model(self._checkpoint, "AutoModelForSequenceClassification", choose_device())
        ordered = sorted(texts, key=len)
        for start in range(0, len(ordered), _TEXTS_PER_ROUND):
            some = ordered[start : start + _TEXTS_PER_ROUND]
            yield from zip(some, self._worst_chunks(some, tokenizer, model), strict=True)

    def _worst_chunks(self, texts: list[str], tokenizer: Any, model: Any) -> list[float]:
        longest = min(tokenizer.model_max_length, _LONGEST_CHUNK)
        encoded = tokenizer(
            [text.encode(errors="replace").decode() for text in texts],
            truncation=True,
            max_length=longest,
            stride=longest // 8,
            return_overflowing_tokens=True,
        )
        chunks = sorted(
            zip(encoded["input_ids"], encoded["overflow_to_sample_mapping"], strict=True),
            key=lambda chunk: len(chunk[0]),
        )
        worst = [0.0] * len(texts)
        while chunks:
            rows = max(_TOKENS_PER_BATCH // max(len(chunks[-1][0]), _LONGEST_CHUNK // 8), 1)
            chunks, batch = chunks[:-rows], chunks[-rows:]
            padded = tokenizer.pad({"input_ids": [ids for ids, _ in batch]}, return_tensors="pt")
            logits = model(**padded.to(model.device)).logits.float()
            scores = logits.sigmoid() if self._independent_labels else logits.softmax(dim=-1)
            for (_, owner), score in zip(batch, scores[:, self._label].tolist(), strict=True):
                worst[owner] = max(worst[owner], score)
        return worst
