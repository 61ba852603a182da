"""The fastest path: every distinct prefix goes through the model once, with no padding."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from torch import Tensor

from holist.backends.hf.jobs import Generation, Job, PassSize, Scoring
from holist.backends.hf.logits import advance, record_scores
from holist.backends.hf.pasts import Pasts
from holist.backends.hf.tree.decoding import Decoder
from holist.backends.hf.tree.packs import TreeAttention, TreeAttentionFactory
from holist.backends.hf.tree.passes import Passes
from holist.backends.hf.tree.prefixes import PrefixTree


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
        claims = self.pasts.claim(jobs, budget.past_bytes)
        resumed = {
            n: job for n, job in enumerate(jobs) if isinstance(job, Generation) and job in claims
        }
        tree = PrefixTree(
            [job.inputs for job in jobs],
            [len(job.targets) if isinstance(job, Scoring) else 1 for job in jobs],
            {index: claims[job].usable for index, job in resumed.items()},
        )
        most_nodes = self._most_nodes(budget) if resumed else budget.tokens
        cache = self._passes.one_slot.resized(min(max(tree.depths) + most_nodes, len(tree.tokens)))
        attention, readers = self.tree_attention(cache), _Readers(jobs, tree)
        generations = [job for index in tree.order if isinstance(job := jobs[index], Generation)]
        decoder = Decoder(self._passes, self.pasts, generations, budget)

        for pack in tree.packs(budget.tokens, most_nodes):
            cache.move_to_front(pack.kept)
            for index, depths, first_slot in pack.recalled:
                cache.copy_from(claims[resumed[index]].parts, depths, first_slot)
            if not (fed := pack.fed):
                continue
            read = [place for place, node in enumerate(fed) if node in readers]
            attention.begin(pack, read)
            tokens, positions = [tree.tokens[n] for n in fed], [tree.depths[n] for n in fed]
            ended = readers.give(
                self._passes.forward(attention, tokens, positions, read), [fed[n] for n in read]
            )
            yield from (job for _, job in ended if isinstance(job, Scoring))
            for node, job in ended:
                if isinstance(job, Generation):
                    yield from decoder.admit(job, cache, pack, node)

    def _most_nodes(self, budget: PassSize) -> int:
        """Recalled nodes cost only memory, so a pack may hold more of them."""
        affordable = budget.cache_bytes // 4 // self._passes.one_slot.nbytes
        return max(budget.tokens, min(8 * budget.tokens, affordable))


class _Readers:
    """The jobs that read each node's logits."""

    def __init__(self, jobs: Sequence[Job], tree: PrefixTree) -> None:
        self._targets: defaultdict[int, list[tuple[Scoring, int]]] = defaultdict(list)
        self._ending: defaultdict[int, list[Job]] = defaultdict(list)
        for index in tree.order:
            job, tail = jobs[index], tree.tails[index]
            self._ending[tail[-1]].append(job)
            if isinstance(job, Scoring):
                for node, target in zip(tail, job.targets, strict=True):
                    self._targets[node].append((job, target))

    def __contains__(self, node: int) -> bool:
        return node in self._targets or node in self._ending

    def give(self, logits: Tensor, nodes: Sequence[int]) -> list[tuple[int, Job]]:
        """Takes a row for each node. Gives the jobs whose inputs end there, with their nodes."""
        rows = list(enumerate(nodes))
        reads = [(row, *each) for row, node in rows for each in self._targets.pop(node, ())]
        record_scores(logits, reads)
        ended = [(row, job) for row, node in rows for job in self._ending.pop(node, ())]
        starting = {job: row for row, job in ended if isinstance(job, Generation)}
        advance(logits[list(starting.values())], list(starting))
        return [(nodes[row], job) for row, job in ended]
