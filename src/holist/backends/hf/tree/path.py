"""The fastest path: every distinct prefix goes through the model once, with no padding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from holist.backends.hf.jobs import Generation, Job, PassSize, Scoring
from holist.backends.hf.logits import advance, record_scores
from holist.backends.hf.pasts import Pasts
from holist.backends.hf.tree.decoding import Decoder
from holist.backends.hf.tree.packs import TreeAttention, TreeAttentionFactory
from holist.backends.hf.tree.passes import Passes
from holist.backends.hf.tree.prefixes import PrefixTree

_NODES_WITH_PASTS = 8
"""How many times the token budget a pack may hold when most of it is recalled."""


class TreePath:
    note = "Shared prefixes were computed once, in a tree."

    def __init__(self, model: Any, trim: bool = False) -> None:
        self._passes = Passes(model, trim)
        self.tree_attention: TreeAttentionFactory = TreeAttention
        self.pasts = Pasts()

    @property
    def computed_tokens(self) -> int:
        return self._passes.computed_tokens

    def run(self, jobs: Sequence[Job], budget: PassSize) -> Iterator[Job]:
        pasts = self.pasts.claim(jobs, budget.past_bytes)
        inputs = [job.inputs for job in jobs]
        tails = [len(job.targets) if isinstance(job, Scoring) else 1 for job in jobs]
        known = {index: pasts[job].usable for index, job in enumerate(jobs) if job in pasts}
        tree = PrefixTree(inputs, tails, known)
        most_nodes = budget.tokens * (_NODES_WITH_PASTS if known else 1)
        slots = min(max(map(len, inputs)) + most_nodes, len(tree.tokens))
        cache = self._passes.one_slot.resized(slots)
        attention = self.tree_attention(cache)
        del inputs

        reads: defaultdict[int, list[tuple[Scoring, int]]] = defaultdict(list)
        ending: defaultdict[int, list[Job]] = defaultdict(list)
        for index in tree.order:
            job, tail = jobs[index], tree.tails[index]
            ending[tail[-1]].append(job)
            if isinstance(job, Scoring):
                for node, target in zip(tail, job.targets, strict=True):
                    reads[node].append((job, target))
        generations = [job for index in tree.order if isinstance(job := jobs[index], Generation)]
        decoder = Decoder(self._passes, self.pasts, generations, budget)

        for pack in tree.packs(budget.tokens, most_nodes):
            in_place = sum(slot == position for position, slot in enumerate(pack.kept))
            if moved := pack.kept[in_place:]:
                cache.write(in_place, cache.select(moved))
            for index, depths, first_slot in pack.recalled:
                cache.copy_from(pasts[jobs[index]].parts, depths, first_slot)
            if not (fed := pack.fed):
                continue

            read = [place for place, node in enumerate(fed) if node in reads or node in ending]
            attention.begin(pack, read)
            tokens, positions = [tree.tokens[n] for n in fed], [tree.depths[n] for n in fed]
            logits = self._passes.forward(attention, tokens, positions, read)
            rows = [(row, fed[place]) for row, place in enumerate(read)]
            record_scores(logits, [(r, *each) for r, node in rows for each in reads.pop(node, ())])
            ended = [(row, node, job) for row, node in rows for job in ending.pop(node, ())]
            starting = [(row, node, job) for row, node, job in ended if isinstance(job, Generation)]
            advance(logits[[row for row, _, _ in starting]], [job for _, _, job in starting])
            del logits

            yield from (job for _, _, job in ended if isinstance(job, Scoring))
            for _, node, job in starting:
                yield from decoder.admit(job, cache, pack, node)
