"""The precision of local models that were given none."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from holist.core.models.backend import ModelInfo
from holist.core.models.endpoint import Model
from holist.runner.settings import Settings
from holist.store.store import Store

_STATE = "precision:"


@runtime_checkable
class _Local(Protocol):
    info: ModelInfo

    @property
    def has_open_precision(self) -> bool: ...

    def precision_for_device(self) -> str: ...

    def use_precision(self, dtype: str) -> None: ...


def choose_precisions(
    models: Sequence[Model], store: Store | None, settings: Settings, remember: bool
) -> None:
    """Precision changes answers, so on any machine a model goes on as its store began it."""
    for model in models:
        if not (isinstance(model, _Local) and model.has_open_precision):
            continue
        in_float32 = model.info.identity
        half = store.state(_STATE + in_float32) if store else ""
        if not half and not (store and store.mentions(in_float32)):
            half = model.precision_for_device()
        if half:
            model.use_precision(half)
            settings.progress.note(
                f"{model.info.label} runs in its own {half}. Add dtype= for another."
            )
            if store and remember:
                store.save_state(_STATE + in_float32, half)
