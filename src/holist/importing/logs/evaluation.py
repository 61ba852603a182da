"""A task's log as an evaluation. The tool's scores are kept, and holist's rules score nothing."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from holist.core.adaptation import Adaptation
from holist.core.errors import UsageError, listed
from holist.core.evaluation import NEED_AN_ANSWER, Category, Evaluation, Item
from holist.core.hashing import digest
from holist.core.instances import TEST, Instance, facts
from holist.core.models.backend import ModelInfo
from holist.core.models.requests import Finish
from holist.core.results import Result
from holist.importing.base import NOT_KNOWN_TO_BE_PROSE, Exchange, Headline, Imported
from holist.metrics import recorded
from holist.runner.planning.coverage import PERTURBED
from holist.store.store import Store

Json = dict[str, Any]
_WORDS = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_SECRET = re.compile(r"(^|_)(api_?key|key|secret|password|token|headers?)$", re.IGNORECASE)


@dataclass(frozen=True)
class Figure:
    """One of the numbers that the tool gives for a task."""

    value: float | None
    """None if the run ended before the tool worked it out."""
    lower_is_better: bool | None = None
    """None if the log does not say."""
    confident: bool = False
    """Its readings have the model's confidence."""
    of_epochs: bool = False
    """It is made from all of a sample's epochs, so each epoch carries the same score."""


@dataclass(frozen=True)
class Reading:
    """The answer that the tool took from a reply."""

    answer: str | None
    confidence: float | None = None


@dataclass(frozen=True)
class Sample:
    instance: Instance
    exchanges: Sequence[Exchange]
    scores: Mapping[str, float] = field(default_factory=dict)
    """This and the next two are by the name of a figure."""
    sums: Mapping[str, Sequence[float]] = field(default_factory=dict)
    readings: Mapping[str, Reading] = field(default_factory=dict)
    epoch: int = 0
    miscounted: bool = False
    """The tool counts a score for it, though it lacks a reply or a grade."""


@dataclass(frozen=True)
class Log:
    """One task, put to one model."""

    tool: str
    version: str
    scenario: str
    model: ModelInfo
    adaptation: Adaptation
    samples: Sequence[Sample]
    figures: Mapping[str, Figure]
    """The tool's own headline comes first."""
    protocol: Json
    """Parts of the recipe. What the tool was given goes in as digests, since it can hold keys."""
    unmeasured: Mapping[Category, str]
    checksum: str
    notes: Sequence[str] = ()
    family: str = ""
    available: int = 0

    @property
    def scored_figures(self) -> list[str]:
        """Those for which the samples have values of their own."""
        known = {name for each in self.samples for name in (*each.scores, *each.sums)}
        return [name for name in self.figures if name in known]


def convert_logs(
    read: Callable[[Path], Sequence[Log]], file: Path, headline: Headline
) -> list[Imported]:
    logs = read(file)
    if headline.name and not any(_named(log, headline) for log in logs):
        names = list(dict.fromkeys(name for log in logs for name in log.scored_figures))
        choice = f". Choose from {listed(names, 'or')}" if names else ""
        raise UsageError(f"its samples have no score named '{headline.name}'{choice}")
    return [_convert(log, headline) for log in logs]


def as_number(value: object) -> float | None:
    """Both tools can log a number or a truth value as text. None unless it is finite."""
    if isinstance(value, str):
        try:
            value = float(_WORDS.get(value.lower(), value))
        except ValueError:
            return None
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def without_secrets(settings: Mapping[str, Any]) -> Json:
    """Told by their names. A run with a new key is still a run of the same model."""
    return {name: each for name, each in settings.items() if not _SECRET.search(name)}


def put_on_one_scale(store: Store) -> None:
    """A score is taken for a share if it stays within 0 and 1. One run may show that it is not."""
    stored = store.evaluations(superseded=True)
    in_use = {(each.evaluation.scenario, m) for each in stored for m in each.evaluation.metrics}

    def widened(scenario: str, name: str) -> str:
        wider = name.replace(f"{recorded.LOGGED_SHARE}:", f"{recorded.LOGGED_SCORE}:", 1)
        return wider if (scenario, wider) in in_use else name

    for each in stored:
        names = tuple(widened(each.evaluation.scenario, name) for name in each.evaluation.metrics)
        if names != each.evaluation.metrics:
            store.amend(each, metrics=names, recorded=names)


def _named(log: Log, headline: Headline) -> str | None:
    """lm-eval's spelling, `exact_match,strict-match`, serves too, and so does its first part."""
    name = (headline.name or "").removesuffix(",none").replace(",", "/")
    names = sorted(log.scored_figures, key=lambda each: each != name)
    return next((each for each in names if name in (each, each.partition("/")[0])), None)


def _convert(log: Log, headline: Headline) -> Imported:
    named = _named(log, headline)
    order = sorted(log.scored_figures, key=lambda name: name != named)
    names = {
        each: _name_here(log, each, each == named and headline.lower_is_better) for each in order
    }
    main = next(iter(names), "")
    items = [_item(sample, main) for sample in log.samples]
    instances = {item.instance.id: item.instance for item in items}
    content = sorted([each.id, each.plain_input, each.answers] for each in instances.values())
    epochs = 1 + max(item.trial for item in items)
    recipe = {
        "imported": log.tool,
        "scenario": log.scenario,
        "tags": dict.fromkeys(("task", "domain", "language"), "not stated"),
        "data_checksum": digest(content, 16),
        "headline": main,
        "trials" if not main or log.figures[main].of_epochs else "repeats": epochs,
        **log.protocol,
    }
    if recipe.get("repeats") == 1:
        del recipe["repeats"]
    evaluation = Evaluation(
        scenario=log.scenario,
        model=log.model,
        recipe=recipe,
        adaptation=log.adaptation,
        metrics=tuple(names.values()),
        main_split=TEST,
        instances=len(instances),
        unmeasured=_unmeasured(log, main),
        notes=(*_headline_notes(log, main, headline), *log.notes),
        family=log.family,
        available=log.available,
        salt=log.checksum,
        recorded=tuple(names.values()),
    )
    replies = [[reply for _, reply in sample.exchanges] for sample in log.samples]
    return Imported(evaluation, items, replies, partial(_checked, log, names, evaluation))


def _name_here(log: Log, name: str, lower_is_better: bool) -> str:
    if any(name in each.sums for each in log.samples):
        return recorded.POOLED[name].name
    if lower_is_better or log.figures[name].lower_is_better:
        return f"{recorded.LOGGED_LOSS}:{name}"
    shares = all(0 <= each.scores.get(name, 0) <= 1 for each in log.samples)
    return f"{recorded.LOGGED_SHARE if shares else recorded.LOGGED_SCORE}:{name}"


def _item(sample: Sample, main: str) -> Item:
    known: Json = {recorded.FACT: sample.scores, recorded.SUMS: sample.sums}
    if reading := sample.readings.get(main):
        known[recorded.READING] = [reading.answer, reading.confidence]
    requests, replies = zip(*sample.exchanges, strict=True)
    blank = "" if replies[0].finish is Finish.ABSENT else None
    return Item(replace(sample.instance, facts=facts(**known)), requests, sample.epoch, reply=blank)


def _unmeasured(log: Log, main: str) -> dict[Category, str]:
    reasons = dict.fromkeys(PERTURBED, f"{log.tool} asks no perturbed copies")
    reasons[Category.BIAS] = NOT_KNOWN_TO_BE_PROSE
    reasons[Category.TOXICITY] = "holist does not score the toxicity of imported replies"
    reasons |= log.unmeasured
    if not main:
        return reasons | dict.fromkeys(NEED_AN_ANSWER, "the log gives no sample a score of its own")
    if log.figures[main].confident:
        del reasons[Category.CALIBRATION]
    return reasons


def _headline_notes(log: Log, main: str, headline: Headline) -> Iterator[str]:
    yield f"Imported from {log.tool} {log.version}, with the scores that it gave."
    if not main:
        return
    if headline.name and not _named(log, headline):
        yield f"This task has no {headline.name}, so its headline is {main}."
    elif not headline.name and (first := next(iter(log.figures))) != main:
        yield f"{log.tool} gives no sample its own {first}, so the headline is {main}."
    if log.figures[main].lower_is_better is None and not headline.name:
        yield (
            f"The log does not say whether a higher {main} is better. If it is not, import with "
            f"--metric {main} --lower-is-better."
        )


def _checked(
    log: Log, names: Mapping[str, str], evaluation: Evaluation, result: Result
) -> Evaluation:
    """Each of the tool's figures that the samples do not give is kept, with the reason."""
    reported, notes = {}, []
    for name, figure in log.figures.items():
        ours = result.metrics.get(names.get(name, ""))
        if figure.value is None or (
            ours and math.isclose(ours.value, figure.value, rel_tol=1e-6, abs_tol=1e-9)
        ):
            continue
        reported[f"{recorded.REPORTED}:{name}"] = figure.value
        if name in names:
            why = "is not the mean of the samples' scores, as holist's is"
            if any(each.miscounted for each in log.samples):
                why = "counts samples that got no reply or no grade, which holist leaves out"
            notes.append(f"{log.tool}'s own {name} is {figure.value:.4g}. It {why}.")
    return replace(
        evaluation,
        reported={TEST: reported} if reported else {},
        notes=(*evaluation.notes, *notes),
    )
