"""The fast path: every distinct prefix goes through the model once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor

from holist.backends.hf.attention import (
    Attention,
    DecodingAttention,
    TreeAttention,
    TreeAttentionFactory,
    attending,
)
from holist.backends.hf.jobs import Generation, Job, PassSize, Scoring
from holist.backends.hf.logits import advance, record_scores
from holist.backends.hf.tree import Group, Pack, PrefixTree, group_for_decoding


class SharedPath:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.computed_tokens = 0
        self.tree_attention: TreeAttentionFactory = TreeAttention
        last = f".{model.config.num_hidden_layers - 1}.mlp"
        self._last_mlp = next((m for name, m in model.named_modules() if name.endswith(last)), None)

    def run(self, jobs: Sequence[Job], budget: PassSize) -> Iterator[Job]:
        inputs = [job.inputs for job in jobs]
        tree = PrefixTree(inputs, [len(j.targets) if isinstance(j, Scoring) else 1 for j in jobs])
        slots = min(max(map(len, inputs)) + budget.tokens, len(tree.tokens))
        layers = self._model.config.num_hidden_layers
        attention = self.tree_attention(layers, slots, self._model.device)
        del inputs

        reads: defaultdict[int, list[tuple[Scoring, int]]] = defaultdict(list)
        ending: defaultdict[int, list[Job]] = defaultdict(list)
        for index in tree.order:
            job, tail = jobs[index], tree.tails[index]
            ending[tail[-1]].append(job)
            if isinstance(job, Scoring):
                for node, target in zip(tail, job.targets, strict=True):
                    reads[node].append((job, target))
        decoder = _Decoder(self, [jobs[index] for index in tree.order], budget)

        for pack in tree.packs(budget.tokens):
            nodes = [node for node in pack.nodes if node in reads or node in ending]
            span = slice(pack.nodes.start, pack.nodes.stop)
            keep = [node - span.start for node in nodes]
            attention.begin(pack, keep)
            logits = self.forward(attention, tree.tokens[span], tree.depths[span], keep)
            rows = list(enumerate(nodes))
            record_scores(logits, [(r, *read) for r, node in rows for read in reads.pop(node, ())])
            ended = [(row, node, job) for row, node in rows for job in ending.pop(node, ())]
            starting = [(row, node, job) for row, node, job in ended if isinstance(job, Generation)]
            advance(logits[[row for row, _, _ in starting]], [job for _, _, job in starting])
            del logits

            yield from (job for _, _, job in ended if isinstance(job, Scoring) or job.finish)
            for _, node, job in starting:
                yield from decoder.admit(job, attention.cache, pack, node)

    def forward(
        self, attention: Attention, tokens: list[int], positions: list[int], keep: list[int]
    ) -> Tensor:
        """The logits at the indices in `keep`."""

        def on_device(values: list[int]) -> Tensor:
            return torch.tensor(values, dtype=torch.long, device=self._model.device)

        rows = on_device(keep or [0])
        sparse = self._last_mlp if len(keep) < len(tokens) else None
        with attending(self._model, attention), _only_at(rows, len(tokens), sparse):
            logits: Tensor = self._model(
                input_ids=on_device(tokens)[None],
                position_ids=on_device(positions)[None],
                logits_to_keep=rows,
                use_cache=False,
            ).logits[0]
        self.computed_tokens += len(tokens)
        return logits


@contextmanager
def _only_at(rows: Tensor, length: int, layer: Any) -> Iterator[None]:
    """Makes a layer that treats each position alone compute just those rows, and leave 0s."""

    def spread(module: Any, inputs: Any, output: Tensor) -> Tensor:
        return output.new_zeros(1, length, output.shape[-1]).index_copy_(1, rows, output)

    with ExitStack() as hooks:
        if layer is not None:
            hooks.enter_context(layer.register_forward_pre_hook(lambda _, given: given[0][:, rows]))
            hooks.enter_context(layer.register_forward_hook(spread))
        yield


class _Decoder:
    """Collects generating jobs as the tree reaches them, and runs each group once it is whole."""

    def __init__(self, path: SharedPath, ordered_jobs: Sequence[Job], budget: PassSize) -> None:
        self._path, self._budget = path, budget
        self._jobs = [j for j in ordered_jobs if isinstance(j, Generation) and j.max_new_tokens > 1]
        self._groups: dict[Generation, Group] = {}
        self._rows: list[Generation] = []
        self._attention: DecodingAttention | None = None

    def admit(self, job: Generation, cache: Tensor, pack: Pack, node: int) -> Iterator[Generation]:
        if job.max_new_tokens == 1:
            return
        group = self._group_of(job, cache)
        if job.finish is None:
            path = pack.path(node)
            self._attention = self._attention or DecodingAttention(group, cache, path)
            self._attention.admit(cache, path)
            self._rows.append(job)
        if job is self._jobs[group.members[-1]] and self._attention:
            yield from self._generate(self._attention)
            self._attention = None

    def _group_of(self, job: Generation, cache: Tensor) -> Group:
        if not self._groups:
            slot_bytes = cache.element_size() * cache.numel() // cache.shape[3]
            groups = group_for_decoding(
                [each.inputs for each in self._jobs],
                [each.max_new_tokens - 1 for each in self._jobs],
                self._budget.rows,
                self._budget.cache_bytes // slot_bytes,
            )
            self._groups = {self._jobs[i]: group for group in groups for i in group.members}
        return self._groups[job]

    def _generate(self, attention: DecodingAttention) -> Iterator[Generation]:
        rows = self._rows
        while rows:
            attention.begin()
            tokens = [job.tokens[-1] for job in rows]
            positions = [len(job.inputs) + len(job.tokens) - 1 for job in rows]
            advance(self._path.forward(attention, tokens, positions, list(range(len(rows)))), rows)
            for row in reversed(range(len(rows))):
                if rows[row].finish:
                    attention.drop(row)
                    rows[row], rows[-1] = rows[-1], rows[row]
                    yield rows.pop()
