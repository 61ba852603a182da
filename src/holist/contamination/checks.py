"""The contamination checks: one pass over the corpus, and the probabilities that the tests need."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from holist.adapters.sampling import with_ids
from holist.contamination.findings import (
    Contamination,
    ContaminationReport,
    Finding,
    Memorisation,
    Overlap,
)
from holist.contamination.memorisation import Probes, make_probes, min_k_finding, order_finding
from holist.contamination.ngrams import NgramSearch
from holist.contamination.overlap import Criterion, Scored, measure_overlap, stored_outcomes
from holist.core.errors import UsageError
from holist.core.instances import Instance
from holist.core.models.endpoint import Endpoint, Model
from holist.core.models.requests import Prompt, Reply, Request, Score, reply_key
from holist.core.progress import Progress
from holist.core.results import Usage
from holist.data.corpus import Corpus
from holist.data.sources import Fetcher
from holist.options.contamination import Checking
from holist.runner.session import Session
from holist.runner.settings import Settings
from holist.scenarios.targets import Target
from holist.store.connection import store_file
from holist.store.store import open_store

_NO_PROBABILITIES = Finding(missing="this model gives no probabilities for a text that we supply")


@dataclass(frozen=True)
class Checks:
    """The options, and what those that name something were found to be."""

    options: Checking
    corpus: Corpus | None
    control: Sequence[Target]
    mirrors: Sequence[Path]
    progress: Progress


def check_contamination(
    targets: Sequence[Target], models: Sequence[Model], checks: Checks
) -> ContaminationReport:
    options, fetcher = checks.options, Fetcher(checks.mirrors, checks.progress)
    runs = {target.name: _runs(target, fetcher) for target in targets}
    control = [each for target in checks.control for run in _runs(target, fetcher) for each in run]
    notes, usage = list(dict.fromkeys(fetcher.notes)), Usage()

    overlaps: Mapping[str, Overlap] = {}
    corpus_words = None
    if checks.corpus:
        instances = {name: list(chain(*each)) for name, each in runs.items()}
        overlaps, corpus_words = _search(checks.corpus, instances, checks)
        notes += checks.corpus.notes
        notes += [
            f"'{options.out}' has no result for {name}, so no score is shown without the overlap."
            for name, overlap in overlaps.items()
            if overlap.matches and not overlap.scores
        ]

    probes = {
        name: make_probes(each, control or None, options.limit, options.shuffles, options.seed)
        for name, each in (runs.items() if models else ())
    }
    documents = list(dict.fromkeys(text for each in probes.values() for text in each.documents))
    findings: dict[str, list[Memorisation]] = {name: [] for name in runs}
    complete = True
    for model in models:
        logprobs = _logprobs(model, documents, checks, usage, notes) if _scores(model) else None
        complete &= logprobs is None or len(logprobs) == len(documents)
        for name, each in probes.items():
            findings[name].append(_memorisation(model.info.label, each, logprobs))
    results = tuple(Contamination(name, overlaps.get(name), tuple(findings[name])) for name in runs)
    return ContaminationReport(results, corpus_words, tuple(notes), usage, complete)


def _runs(target: Target, fetcher: Fetcher) -> list[list[Instance]]:
    """All the evaluation instances as published, with a list for each part and split."""
    target = target.completed(fetcher)
    # The first line names a data file's columns. Those after it may quote its cells.
    for line in target.benchmark.explanation[:1]:
        fetcher.progress.note(line)
    parts, runs = target.benchmark.parts, []
    for part in parts:
        with fetcher.reading(target.scenario.name):
            instances = with_ids((part.load_without_examples or part.load)(fetcher))
        if part.name and len(parts) > 1:
            instances = [replace(each, id=f"{part.name}/{each.id}") for each in instances]
        runs += [[each for each in instances if each.split == split] for split in target.splits]
    if not any(runs):
        raise UsageError(f"{target.name} has no {' or '.join(target.splits)} instances.")
    return runs


def _search(
    corpus: Corpus, instances: Mapping[str, Sequence[Instance]], checks: Checks
) -> tuple[dict[str, Overlap], int]:
    stored: dict[str, list[Scored]] = {name: [] for name in instances}
    if store_file(checks.options.out).is_file():
        with open_store(checks.options.out) as store:
            stored = {name: list(stored_outcomes(store, name, instances[name])) for name in stored}
    # The stored instances are sought too, in case the data has changed since they were scored.
    scored = (o.item.instance for each in stored.values() for _, outcomes in each for o in outcomes)
    criterion = Criterion(checks.options.ngram, checks.options.min_share)
    texts = (text for each in chain(scored, *instances.values()) for text in criterion.texts(each))
    search = NgramSearch(texts, criterion.ngram)
    search.search(corpus.passages(checks.progress))
    if not search.corpus_words:
        raise UsageError("The corpus holds no text. Name text, JSON Lines or Parquet files.")
    return {
        name: measure_overlap(each, stored[name], criterion, search)
        for name, each in instances.items()
    }, search.corpus_words


def _scores(model: Model) -> bool:
    capabilities = model.info.capabilities
    return (
        capabilities.scores_text if isinstance(model, Endpoint) else capabilities.scores_documents
    )


def _logprobs(
    model: Model, documents: Sequence[str], checks: Checks, usage: Usage, notes: list[str]
) -> dict[str, list[float]]:
    """Of the documents that were scored in full. Replies are stored, as a run's are."""
    requests: dict[str, Request] = {}
    keys: dict[str, list[str]] = {text: [] for text in documents}
    for text in documents:
        for request in (
            [Score(Prompt(""), text)] if isinstance(model, Endpoint) else model.windows(text)
        ):
            keys[text].append(key := reply_key(model.info.identity, request))
            requests[key] = request
    with open_store(checks.options.out, create=True) as store:
        # A server's errors may repeat the text, so they are withheld as in a private run.
        settings = Settings(checks.options.out, private=True, progress=checks.progress)
        with Session([model], {}, (), store, settings, usage) as session:
            session.request(model, requests)
            session.finish()
        notes += session.stopped
        replies = store.replies(requests)

    def whole(reply: Reply | None) -> bool:
        return reply is not None and reply.logprobs is not None

    return {
        text: [logprob for key in its_keys for logprob in replies[key].logprobs or ()]
        for text, its_keys in keys.items()
        if all(whole(replies.get(key)) for key in its_keys)
    }


def _memorisation(
    label: str, probes: Probes, logprobs: Mapping[str, list[float]] | None
) -> Memorisation:
    if logprobs is None:
        return Memorisation(label, _NO_PROBABILITIES, _NO_PROBABILITIES)
    if lost := sum(text not in logprobs for text in probes.documents):
        finding = Finding(
            missing=f"{lost:,} of {len(probes.documents):,} texts could not be scored"
        )
        return Memorisation(label, finding, finding)
    return Memorisation(label, min_k_finding(probes, logprobs), order_finding(probes, logprobs))
