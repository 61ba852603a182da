"""Choosing the fastest way to run a model that leaves its answers unchanged."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from holist.backends.hf.equivalence import FAULTS, SHORT_TRUNK, disagreement
from holist.backends.hf.forks.path import ForkedPath
from holist.backends.hf.jobs import Generation, Job, reach_of
from holist.backends.hf.plain import PlainPath
from holist.backends.hf.tree.path import TreePath

TESTED_IN_A_TREE = frozenset(
    """cohere cohere2 deepseek_v3 gemma gemma2 gemma3_text gemma4_text glm4 gpt2 gpt_bigcode
    gpt_neox gpt_oss granite llama llama4_text ministral3 mistral mixtral olmo olmo2 olmo3 olmoe opt
    phi phi3 qwen2 qwen2_moe qwen3 qwen3_moe smollm3 stablelm starcoder2""".split()
)
TESTED_HYBRIDS = frozenset(
    "granitemoehybrid lfm2 lfm2_moe qwen3_5_moe_text qwen3_5_text qwen3_next".split()
)
"""The tests compare these and the above with plain passes, on prompts longer than their windows."""

_ATTENTION = {"full_attention", "sliding_attention", "chunked_attention"}
_NAMES_A_WINDOW = re.compile("window|attention_chunk|local|floor_scale|index_topk")
_PAST_A_WINDOW = 32
_SHORT_REPLY = 16
"""Up to this many tokens, a shared prompt saves more than generating alone loses."""

SharingPath = TreePath | ForkedPath
Path = SharingPath | PlainPath


class Route(NamedTuple):
    path: Path
    note: str


class Router:
    def __init__(self, model: Any, share: bool) -> None:
        self._model, self._config = model, model.config.get_text_config()
        self.is_tested = self._config.model_type in TESTED_IN_A_TREE | TESTED_HYBRIDS
        self._why_not = "" if share else "share=false was given"
        if share and model.config.is_encoder_decoder:
            self._why_not = "it is an encoder-decoder model"
        self.sharing = None if self._why_not else self._first_that_agrees()
        self._windows = [] if self.is_tested else _windows(self._config)
        self._rope_changes_at = _where_rope_changes(self._config)
        self._fault_past = cache(self._check_past)
        self._checked_tokens = self.sharing.computed_tokens if self.sharing else 0

    @property
    def computed_tokens(self) -> int:
        paths = self.sharing, vars(self).get("_plain")
        return sum(path.computed_tokens for path in paths if path) - self._checked_tokens

    def route(self, job: Job) -> Route:
        reason = self._why_not_shared(job) if self.sharing else self._why_not
        if self.sharing and not reason:
            return Route(self.sharing, self.sharing.note)
        return Route(self._plain, f"Plain batching, with no prefix sharing: {reason}.")

    def _why_not_shared(self, job: Job) -> str:
        long_reply = isinstance(job, Generation) and job.max_new_tokens > _SHORT_REPLY
        if long_reply and isinstance(self.sharing, ForkedPath) and not self.sharing.may_merge:
            return "forks of its cache cannot generate side by side"
        if (limit := self._rope_changes_at) and reach_of(job) > limit:
            return f"its position encoding changes for prompts of over {limit:,} tokens"
        # A long check costs as much as a few long prompts, so it waits until there is one.
        passed = [window for window in self._windows if window < reach_of(job)]
        if passed and (fault := self._fault_past(passed[-1])):
            return f"{fault} past its window of {passed[-1]:,} tokens"
        return ""

    def _first_that_agrees(self) -> SharingPath | None:
        ways: list[Callable[[], SharingPath]] = [
            partial(ForkedPath, self._model, may_merge) for may_merge in (True, False)
        ]
        if set(getattr(self._config, "layer_types", None) or ()) <= _ATTENTION:
            ways.insert(0, partial(TreePath, self._model, trim=self.is_tested))
        for make in ways:
            with suppress(*FAULTS):
                path = make()
                self._why_not = self._check(path)
                if not self._why_not:
                    return path
        return None

    def _check(self, path: Path, trunk: int = SHORT_TRUNK) -> str:
        return disagreement(self._model, path.run, trunk, strict=not self.is_tested)

    def _check_past(self, window: int) -> str:
        assert self.sharing
        longest = getattr(self._config, "max_position_embeddings", None) or 2 * window + 64
        trunk = window + max(window // 8, _PAST_A_WINDOW)
        return self._check(self.sharing, min(trunk, longest - SHORT_TRUNK))

    @cached_property
    def _plain(self) -> PlainPath:
        may_pad = self._model.config.is_encoder_decoder or not (
            self._rope_changes_at or self._check(PlainPath(self._model))
        )
        return PlainPath(self._model, may_pad)


def _windows(config: Any) -> list[int]:
    """Every length that the settings suggest could change what a token attends to."""
    named = (value for name, value in config.to_dict().items() if _NAMES_A_WINDOW.search(name))
    return sorted({value for value in named if type(value) is int and value > SHORT_TRUNK})


def _where_rope_changes(config: Any) -> int | None:
    """The length past which these encodings treat the whole prompt differently."""
    rope = getattr(config, "rope_parameters", None) or {}
    kinds = [rope, *(each for each in rope.values() if isinstance(each, dict))]
    limits = [
        kind.get("original_max_position_embeddings") or config.max_position_embeddings
        for kind in kinds
        if kind.get("rope_type") in ("dynamic", "longrope")
    ]
    return min(limits, default=None)
