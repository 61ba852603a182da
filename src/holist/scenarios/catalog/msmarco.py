import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from holist.adapters.presets import ranking
from holist.core.errors import UsageError
from holist.core.instances import TRAIN, VALID, Instance, Reference, facts
from holist.data.archives import members
from holist.data.sources import CODALAB_IS_DOWN, Fetcher, Source, codalab, github, github_files
from holist.metrics import ranking as measures
from holist.scenarios.base import Benchmark, Part, scenario

_ARCHIVE = Source(
    "https://msmarco.z22.web.core.windows.net/msmarcoranking/collectionandqueries.tar.gz"
)
_trec = github_files(
    __file__, "castorini/anserini-tools", "5b819c1a45c8a0a3ec9426f476694f44a29dfaf3"
)
_RUNS = {
    TRAIN: "0x8c43d4ec02ea48d6a727683a9676b77b",
    "regular": "0xbc3dfacb2b7746809e582ee01fa5fe70",
    "trec": "0x2e80572f93b748d594b817249013bdac",
}
_OTHER_TREC_RUN = github(
    "castorini/rank_llm",
    "916102c7de2f7348a64427b89300946657997098",
    "retrieve_results/BM25/trec_results_dl19.txt",
    "cbada2e4f710f8cafb8f1fd54e2289011b3273cdc044adb2380af21f63a6c861",
    "The passages are those of Castorini's BM25 run, not of HELM's, so these scores may not "
    "compare with HELM's.",
)
_OTHER_RUN_DEPTH = 100
_IN_ARCHIVE = {TRAIN: "train", "regular": "dev.small"}
_EXAMPLES, _HARD_NEGATIVES = 1000, range(11, 21)
Numbers = Mapping[str, Mapping[str, int]]
"""A grade or a rank, by query and passage."""


@scenario(
    task="information retrieval",
    domain="web search",
    licence="non-commercial research",
    citation="Nguyen et al. 2016, MS MARCO; Craswell et al. 2020, Overview of the TREC 2019 Deep "
    "Learning Track",
    verified="format",
    choices={"track": ("regular", "trec")},
)
def msmarco(track: str, valid_topk: int = measures.PUBLISHED_DEPTH, path: str = "") -> Benchmark:
    """MS MARCO: re-ranking the passages that BM25 retrieves for a query.

    The download is 1 GB. `path` is a folder with the files of collectionandqueries.tar.gz, and
    BM25's run.train.tsv, run.regular.tsv or run.trec.tsv: query, passage and rank, or TREC's six
    columns.
    """
    if not 1 <= valid_topk <= 1000:
        raise UsageError("valid_topk= must be from 1 to 1000.")
    graded = track == "trec"
    metrics = [*([measures.RERANK_NDCG] if graded else []), measures.RERANK_RR, measures.UNREAD]
    metrics += [*(measures.HELM_GRADED if graded else ()), *measures.HELM_BINARY]
    if valid_topk == measures.PUBLISHED_DEPTH:
        metrics += [*([measures.HELM_TOP_NDCG] if graded else []), measures.HELM_TOP_RR]
    load = partial(_load, valid_topk, path)
    part = Part(partial(load, (TRAIN, track)), load_without_examples=partial(load, (track,)))
    return Benchmark([part], ranking(), metrics, VALID)


def _load(depth: int, path: str, parts: tuple[str, ...], fetcher: Fetcher) -> list[Instance]:
    chosen = {part: list(_queries(part, depth, path, fetcher)) for part in parts}
    wanted = {name for each in chosen.values() for *_, passages in each for name in passages}
    collection = _lines(fetcher.fetch("MS MARCO", _ARCHIVE, path=path), "collection.tsv")
    pairs = (line.split("\t", 1) for line in collection)
    texts = {name: repaired(text) for name, text in pairs if name in wanted}
    instances = []
    for part, queries in chosen.items():
        for name, query, passages in queries:
            grades, ranks = zip(*passages.values(), strict=True)
            references = tuple(
                Reference(texts[each], grade >= _relevant(part))
                for each, (grade, _) in passages.items()
            )
            known = facts(grades=grades, ranks=ranks, ideal=sorted(grades, reverse=True))
            split = TRAIN if part == TRAIN else VALID
            instances.append(Instance(query, references, split, f"{split}/{name}", facts=known))
    return instances


def repaired(text: str) -> str:
    """The collection's UTF-8 was read as Latin-1 and saved again. HELM's copy mends that too."""

    def decoded(garbled: re.Match[str]) -> str:
        try:
            return garbled[0].encode("latin-1").decode()
        except UnicodeDecodeError:
            return garbled[0]

    return re.sub("[\xc2-\xf4][\x80-\xbf]{1,3}", decoded, text)


def _relevant(part: str) -> int:
    return 2 if part == "trec" else 1


def _queries(
    part: str, depth: int, path: str, fetcher: Fetcher
) -> Iterator[tuple[str, str, dict[str, tuple[int, int | None]]]]:
    """Each query's id and text, with the grade and the rank of each passage to show."""
    # The run comes first, so that the gigabyte is not downloaded in vain.
    run = _run(part, depth, path, fetcher)
    if part == "trec":
        names = ("topics/topics.dl19-passage.txt", "qrels/qrels.dl19-passage.txt")
        topics, qrels = (_lines(fetcher.fetch("TREC 2019", _trec(name)), "*") for name in names)
    else:
        archive = fetcher.fetch("MS MARCO", _ARCHIVE, path=path)
        topics, qrels = (
            _lines(archive, f"{kind}.{_IN_ARCHIVE[part]}.tsv") for kind in ("queries", "qrels")
        )
    queries, grades = dict(line.split("\t", 1) for line in topics), _numbers(qrels, 1000)
    depth = _HARD_NEGATIVES[-1] if part == TRAIN else depth
    ranks = _numbers(_lines(run, f"run.{part}.tsv" if path else "*"), depth)
    usable = sorted(
        name
        for name, retrieved in ranks.items()
        if len(retrieved) == depth
        and max(grades.get(name, {}).values(), default=0) >= _relevant(part)
    )
    rng = random.Random(1885)
    rng.shuffle(usable)
    for name in usable[: _EXAMPLES if part == TRAIN else None]:
        judged, retrieved = grades[name], ranks[name]
        shown = sorted({*judged, *retrieved})
        if part == TRAIN:
            negatives = [
                p for p in retrieved if retrieved[p] in _HARD_NEGATIVES and not judged.get(p)
            ]
            shown = [max(judged, key=judged.__getitem__), *negatives[:1]]
        # The order breaks ties in HELM's measures, so it must not give the ranks away.
        rng.shuffle(shown)
        yield name, queries[name], {p: (judged.get(p, 0), retrieved.get(p)) for p in shown}


def _run(part: str, depth: int, path: str, fetcher: Fetcher) -> Path:
    others = [_OTHER_TREC_RUN] if part == "trec" and depth <= _OTHER_RUN_DEPTH else []
    obtain = f"{CODALAB_IS_DOWN} msmarco:track=trec,max_train_instances=0 runs without it."
    name = f"BM25's run for MS MARCO ({part})"
    return fetcher.fetch(
        name, codalab(_RUNS[part]), *others, path=path, obtain="" if others else obtain
    )


def _lines(data: Path, member: str) -> Iterator[str]:
    for _, stream in members(data, member):
        yield from filter(None, (line.decode().rstrip("\r\n") for line in stream))
        return
    raise FileNotFoundError(f"found no {member}")


def _numbers(lines: Iterator[str], most: int) -> Numbers:
    numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for cells in map(str.split, lines):
        query, passage, number = cells if len(cells) == 3 else (cells[0], *cells[2:4])
        if int(number) <= most:
            numbers[query][passage] = int(number)
    return numbers
