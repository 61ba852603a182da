"""The options of a run, and their checks."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from holist.core.adaptation import Confidence
from holist.core.entries import non_negative, one_of, whole_number
from holist.core.errors import UsageError, unknown
from holist.core.evaluation import Category
from holist.core.progress import SILENT
from holist.data.sources import mirror_folders
from holist.metrics.base import REGISTER
from holist.metrics.functions import FunctionMetric
from holist.report.console import TerminalProgress
from holist.runner.settings import Settings
from holist.runner.stopping import DEFAULT_MARGIN, StopRule
from holist.scenarios import settings as keys
from holist.scenarios.entries import Filter
from holist.scenarios.files.spec import Layout, layout_from

Location = str | os.PathLike[str]
Name = Location | Callable[..., Any]
"""A name, a path, or a function that one of holist's decorators has marked."""
Names = Name | Sequence[Name]


class Options(TypedDict, total=False):
    """As the options of `holist run`. None is the same as leaving one out."""

    out: Location | None
    limit: int | None
    shots: int | None
    trials: int | None
    seed: int | None
    metrics: Names | None
    max_tokens: int | None
    perturbations: Names | None
    prompt_variants: int | None
    strategy: Name | None
    lexicons: Mapping[str, Location] | None
    toxicity_model: str | None
    scorers: Mapping[str, str] | None
    confidence: str | None
    judges: Names | None
    baseline: str | None
    until_decided: bool | None
    margin: float | None
    precision: float | None
    plugins: Names | None
    private: bool | None
    priority: int | None
    groups: Names | None

    input: str | Sequence[str] | None
    target: str | Sequence[str] | None
    choices: str | Sequence[str] | None
    group: str | None
    task: str | None
    prompt: str | None
    system: str | None
    labels: str | Sequence[str] | None
    examples: Location | None
    image: str | Sequence[str] | None
    language: str | None
    rubric: Location | None
    scale: str | None
    pairwise: bool | None
    grades: str | None
    graded: str | Sequence[str] | None

    fresh: bool | None
    dry_run: bool | None
    max_cost: float | None
    batch: bool | None
    concurrency: int | None
    executor: str | None
    ray_address: str | None
    mirror: Location | None
    skip_unavailable: bool | None
    progress: bool | None


REGISTER_AGAIN = "holist_register"
_LAYOUT = """input target choices group task prompt system labels examples image language rubric
    scale pairwise grades graded""".split()
_COUNTS = {
    "limit": (keys.LIMIT, 1),
    "shots": (keys.SHOTS, 0),
    "trials": (keys.TRIALS, 1),
    "max_tokens": (keys.MAX_TOKENS, 1),
    "prompt_variants": (keys.FORMATS, 1),
}
_NO_EFFECT_ON_SCORES = (
    "out fresh dry_run max_cost batch concurrency executor ray_address mirror progress".split()
)
_CREDENTIALS = re.compile(
    r",\s*(?:api_?key|key|token|password|secret)=[^,]*|(?<=//)[^/@,]*@|\?[^,]*"
)


def names_of(names: Names | None) -> list[str]:
    if names is None:
        return []
    several = names if isinstance(names, Sequence) and not isinstance(names, str) else [names]
    functions = {each: _name_of(each) for each in several if callable(each)}
    if len(set(functions.values())) < len(functions):
        raise UsageError("Two of the functions have one name. Set a different __name__ on each.")
    return [functions[each] if callable(each) else os.fspath(each) for each in several]


def _name_of(function: Callable[..., Any]) -> str:
    if not hasattr(function, REGISTER_AGAIN):
        raise UsageError(f"{function!r} needs one of holist's decorators, such as @holist.model.")
    getattr(function, REGISTER_AGAIN)()
    return function.__name__


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    for key in options:
        if key not in Options.__annotations__:
            raise unknown("option", key, Options.__annotations__)
    return {key: value for key, value in options.items() if value is not None}


def settings_from(options: Mapping[str, Any]) -> Settings:
    max_cost, confidence = options.get("max_cost"), options.get("confidence")
    toxicity = options.get("toxicity_model")
    return Settings(
        out=Path(options.get("out", "holist-results")),
        categories=_metrics(options)[0],
        seed=whole_number("--seed", options.get("seed", 0), minimum=0, maximum=2**32 - 1),
        fresh=bool(options.get("fresh")),
        mirrors=mirror_folders(options.get("mirror")),
        skip_unavailable=bool(options.get("skip_unavailable")),
        rule=_rule(options),
        lexicons={kind: os.fspath(file) for kind, file in options.get("lexicons", {}).items()},
        scorers={**options.get("scorers", {}), **({"toxicity": toxicity} if toxicity else {})},
        max_cost=None if max_cost is None else non_negative("--max-cost", max_cost),
        batch=bool(options.get("batch")),
        confidence=one_of("--confidence", confidence, Confidence) if confidence else "",
        private=bool(options.get("private")),
        progress=TerminalProgress() if options.get("progress", True) else SILENT,
    )


def _rule(options: Mapping[str, Any]) -> StopRule | None:
    def width(option: str) -> float | None:
        if option in options and not 0 < non_negative(_flag(option), options[option]) < 1:
            raise UsageError(f"{_flag(option)} is a share between 0 and 1, such as 0.02.")
        return float(options[option]) if option in options else None

    if "margin" in options and not options.get("until_decided"):
        raise UsageError("--margin has no effect without --until-decided. Add that.")
    margin = (width("margin") or DEFAULT_MARGIN) if options.get("until_decided") else None
    return StopRule(margin, width("precision")) if margin or "precision" in options else None


def conf_filter(options: Mapping[str, Any]) -> Filter:
    priority = options.get("priority")
    most = None if priority is None else whole_number("--priority", priority, minimum=0)
    return Filter(most, tuple(_split(options.get("groups"))))


def model_names(models: Names | None) -> list[str]:
    several = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
    given = [each for each in several if each is not None]
    pairs = zip(given, names_of(given), strict=True)
    return [f"py/{name}" if callable(each) else name for each, name in pairs]


def entry_defaults(options: Mapping[str, Any]) -> dict[str, str]:
    """The options that a run entry can override, under the entry's keys."""
    defaults = {
        key: str(whole_number(_flag(option), options[option], minimum))
        for option, (key, minimum) in _COUNTS.items()
        if option in options
    }
    names = {
        keys.PERTURBATIONS: _split(options.get("perturbations")),
        keys.STRATEGY: names_of(options.get("strategy")),
        keys.OWN_METRICS: _metrics(options)[1],
    }
    return defaults | {key: keys.AND.join(values) for key, values in names.items() if values}


def layout_of(options: Mapping[str, Any]) -> Layout:
    return layout_from(**{key: options[key] for key in _LAYOUT if key in options})


def command_line(targets: Sequence[str], models: Sequence[str], options: Mapping[str, Any]) -> str:
    """The command that gives the same results."""
    words = ["holist", "run", *targets]
    for model in models:
        words += ["-m", _CREDENTIALS.sub("", model)]
    for option, value in options.items():
        if option in _NO_EFFECT_ON_SCORES or value is False:
            continue
        if option in ("lexicons", "scorers"):
            words += [f"--{option[:-1]}={kind}={os.fspath(each)}" for kind, each in value.items()]
        elif option == "plugins":
            words += [f"--plugin={file}" for file in names_of(value)]
        elif option == "judges":
            words += [f"--judge={_CREDENTIALS.sub('', judge)}" for judge in model_names(value)]
        elif value is True:
            words.append(_flag(option))
        else:
            words += [
                _flag(option),
                str(value) if isinstance(value, int | float) else ",".join(names_of(value)),
            ]
    return shlex.join(words)


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _split(names: Names | None) -> list[str]:
    return [name.strip() for each in names_of(names) for name in each.split(",") if name.strip()]


def _metrics(options: Mapping[str, Any]) -> tuple[list[Category] | None, list[str]]:
    """The categories asked for, or None for all that apply, and the user's own metrics."""
    if "metrics" not in options:
        return None, []
    own = [name for name, metric in REGISTER.items() if isinstance(metric, FunctionMetric)]
    names = [
        one_of("category", name, [*Category, "all", *own]) for name in _split(options["metrics"])
    ]
    if not names:
        raise UsageError(f"--metrics is empty. Choose from: {', '.join(Category)}.")
    categories = [
        Category.ACCURACY if name in own else Category(name) for name in names if name != "all"
    ]
    return None if "all" in names else categories, [name for name in names if name in own]
