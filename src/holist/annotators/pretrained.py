"""What the annotators that run a pretrained model share."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from holist.core.errors import UsageError, missing_extra
from holist.data.checkpoints import Checkpoint, find_checkpoint

_LONGEST = 512


def checkpoint_for(name: str, use: str) -> Checkpoint:
    if advice := missing_extra("local"):
        raise UsageError(f"{use} {advice}")
    return find_checkpoint(name.removeprefix("hf/"))


def loaded(checkpoint: Checkpoint, auto_class: str, quick: bool = False) -> tuple[Any, Any]:
    """`quick`: in bfloat16, on a processor that has instructions for it."""
    import torch

    from holist.data.devices import choose_device
    from holist.data.pretrained import load_model, load_tokenizer

    device = choose_device()
    has_halves = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
    dtype = "bfloat16" if quick and device.type == "cpu" and has_halves() else "float32"
    return load_tokenizer(checkpoint), load_model(checkpoint, auto_class, device, dtype)


def window(tokenizer: Any) -> int:
    return int(min(tokenizer.model_max_length, _LONGEST))


def encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


class Chances(NamedTuple):
    entailed: float
    neutral: float
    """0 from a model that has no such label."""


class EntailmentModel:
    """Any classifier with a label for entailment. It is loaded on first use."""

    def __init__(self, name: str, example: str, quick: bool = False) -> None:
        self._checkpoint, self._quick = checkpoint_for(name, "the entailment model"), quick
        labels = self._checkpoint.settings("config.json").get("id2label", {}).items()
        self._entailed, self._neutral = (
            [int(place) for place, text in labels if text.lower().startswith(starts)][:1]
            for starts in (("entail", "support"), ("neutral",))
        )
        if not self._entailed:
            raise UsageError(f"'{name}' has no label for entailment. Try {example}.")
        self.identity = f"{name}@{self._checkpoint.revision}"

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return loaded(self._checkpoint, "AutoModelForSequenceClassification", self._quick)

    def unload(self) -> None:
        self.__dict__.pop("_loaded", None)

    def fits(self, premise: str, claim: str) -> bool:
        tokenizer, _ = self._loaded
        tokens = tokenizer([encodable(premise)], [encodable(claim)], verbose=False)
        return len(tokens["input_ids"][0]) <= window(tokenizer)

    def chances(self, premises: Sequence[str], claim: str) -> list[Chances]:
        """For each premise. A pair that does not fit is cut short."""
        tokenizer, model = self._loaded
        tokens = tokenizer(
            list(map(encodable, premises)),
            [encodable(claim)] * len(premises),
            padding=True,
            truncation=True,
            max_length=window(tokenizer),
            return_tensors="pt",
        )
        rows = model(**tokens.to(model.device)).logits.float().softmax(dim=-1)
        return [
            Chances(float(r[self._entailed].sum()), float(r[self._neutral].sum())) for r in rows
        ]
