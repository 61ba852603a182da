"""The precision of local models that were given none."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from holist.core.models.backend import ModelInfo
from holist.core.models.endpoint import Model
from holist.core.progress import Progress
from holist.store.store import Store


@runtime_checkable
class _HasPrecision(Protocol):
    info: ModelInfo

    def use_own_precision(self) -> str: ...


def choose_precisions(models: Sequence[Model], store: Store | None, progress: Progress) -> None:
    """Precision changes answers, so a model that a store began in float32 goes on in float32."""
    for model in models:
        if not isinstance(model, _HasPrecision) or (store and store.mentions(model.info.identity)):
            continue
        if own := model.use_own_precision():
            progress.note(f"{model.info.label} runs in its own {own}. Add dtype= for another.")
