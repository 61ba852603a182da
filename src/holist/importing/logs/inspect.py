"""Inspect's log of one task: a `.json` file, or an `.eval` archive with a file for each sample."""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from holist.core.adaptation import Adaptation
from holist.core.entries import format_entry
from holist.core.errors import DataError, first_line
from holist.core.evaluation import Category
from holist.core.hashing import digest, file_sha256
from holist.core.instances import Instance
from holist.core.models.requests import Generate, Prompt, failure
from holist.core.units import cluster_of
from holist.importing.base import imported_model
from holist.importing.logs.evaluation import Figure, Json, Log, Sample, as_number, without_secrets
from holist.importing.logs.inspect_samples import read_sample, scores_of

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

TOOL = "Inspect"
_MEANS = ("accuracy", "mean", "all")
"""The last is what `grouped` calls the whole."""
_SPREADS = re.compile(r"(bootstrap_)?stderr\d*")
_DECODING = "temperature top_p top_k max_tokens stop_seqs num_choices".split()
_OF_THE_MACHINE = """adaptive_connections attempt_timeout batch cache max_connections max_retries
    stream_idle_timeout timeout""".split()
_SHOWN_ARGUMENT = re.compile(r"[\w.+-]{1,24}")
_NEVER_RAN = failure("Inspect's run ended before this sample.")


def read_logs(file: Path) -> list[Log]:
    log, logged = _read_archive(file) if file.suffix == ".eval" else _read_json(file)
    spec, config = log["eval"], log["eval"]["config"]
    cluster = _cluster_key(spec)
    read = [read_sample(each, spec["model"], place, cluster) for place, each in enumerate(logged)]
    if not read:
        raise DataError("it holds no samples, as when a run fails at once or has --no-log-samples")
    samples = _with_reductions([sample for sample, _, _ in read], log.get("reductions") or ())
    samples = _in_clusters(samples)
    lacking = _never_ran(samples, log)
    generation = spec.get("model_generate_config", {}) | log["plan"].get("config", {})
    generation = {key: each for key, each in generation.items() if key not in _OF_THE_MACHINE}
    decoding = {key: generation.pop(key) for key in _DECODING if key in generation}
    generation.pop("system_message", None)
    identity = digest([TOOL, spec["model"], without_secrets(generation | spec["model_args"])])
    scorers = [[each["name"], each.get("options")] for each in spec.get("scorers") or ()]
    graders = {
        role: each["model"]
        for role, each in (spec.get("model_roles") or {}).items()
        if isinstance(each, dict)
    }
    return [
        Log(
            tool=TOOL,
            version=spec.get("packages", {}).get("inspect_ai", "(version unknown)"),
            scenario=_scenario(spec),
            model=imported_model(spec["model"], identity, chat=True),
            adaptation=Adaptation(
                max_tokens=decoding.get("max_tokens") or 0,
                temperature=decoding.get("temperature") or 0.0,
            ),
            samples=[*samples, *lacking],
            figures=_figures(log.get("results"), samples),
            protocol={
                "version": spec.get("task_version"),
                "prompts": digest(sorted({asked for _, asked, _ in read}), 16),
                "solvers": digest([[e["solver"], e["params"]] for e in log["plan"]["steps"]], 16),
                "limits": {key: each for key, each in config.items() if key.endswith("_limit")},
                "decoding": digest(decoding, 16),
                "scorers": digest([scorers, graders], 16),
            }
            | ({"cluster": cluster} if cluster else {}),
            unmeasured={Category.CALIBRATION: f"{TOOL}'s scores have no confidence"},
            checksum=file_sha256(file),
            notes=list(_notes(log, Counter(limit for _, _, limit in read if limit))),
            available=spec["dataset"].get("samples") or 0,
        )
    ]


def _read_json(file: Path) -> tuple[Json, Iterator[Json]]:
    log = json.loads(file.read_bytes())
    return log, iter(log.get("samples") or ())


def _read_archive(file: Path) -> tuple[Json, Iterator[Json]]:
    """Samples are read one at a time, since their events can run to gigabytes."""

    def members(wanted: str) -> Iterator[Json]:
        try:
            with zipfile.ZipFile(file) as archive:
                # A sample that was run again is in it twice, and its name gives the later one.
                for name in dict.fromkeys(archive.namelist()):
                    if re.fullmatch(wanted, name, re.DOTALL):
                        yield json.loads(archive.read(name))
        except (zipfile.BadZipFile, ZstdError, EOFError) as error:
            raise DataError(f"it is damaged, or is no .eval file ({first_line(error)})") from error

    # A run that was killed has only what it wrote at its start.
    log = [*members(r"header\.json"), *members(r"_journal/start\.json")][0]
    reductions = next(members(r"reductions\.json"), None)
    return log | {"reductions": reductions}, members(r"samples/.*\.json")


def _scenario(spec: Json) -> str:
    """A task with other arguments is another scenario. A long one is named by its digest."""
    arguments = {
        key: str(each) if _SHOWN_ARGUMENT.fullmatch(str(each)) else digest(each, 6)
        for key, each in sorted(without_secrets(spec.get("task_args_passed", {})).items())
    }
    return format_entry(f"inspect/{spec['task'].rpartition('/')[2]}", arguments)


def _cluster_key(spec: Json) -> str | None:
    """The key of the metadata by which a standard error is clustered, as `stderr(cluster=)`."""

    def options(part: object) -> Iterator[Json]:
        if isinstance(part, dict):
            yield part.get("options") or {}
            part = [each for key, each in part.items() if key != "options"]
        for each in part if isinstance(part, list) else ():
            yield from options(each)

    metrics = [spec.get("metrics"), *(each.get("metrics") for each in spec.get("scorers") or ())]
    return next(filter(None, (each.get("cluster") for each in options(metrics))), None)


def _in_clusters(samples: Sequence[Sample]) -> list[Sample]:
    """Each cluster is named by its content, so that it pairs only with the same samples."""
    members = defaultdict(list)
    for sample in samples:
        members[sample.instance.cluster].append(sample.instance)
    # Inspect can shuffle the options afresh in each run.
    names = {
        name: cluster_of([replace(each, references=()) for each in own])
        for name, own in members.items()
        if name
    }
    return [
        replace(each, instance=replace(each.instance, cluster=names.get(each.instance.cluster, "")))
        for each in samples
    ]


def _reduced(name: str, reducer: str | None) -> str:
    return name if reducer in (None, "mean") else f"{name}/{reducer}"


def _with_reductions(samples: Sequence[Sample], reductions: Sequence[Json]) -> list[Sample]:
    """A mean over epochs is holist's own way. For any other, each epoch gets Inspect's result."""
    reduced: dict[str, dict[str, tuple[str, float]]] = {}
    for each in reductions:
        for score in each["samples"] if each.get("reducer") not in (None, "mean") else ():
            for name, value in scores_of(each["scorer"], score).items():
                own = reduced.setdefault(str(score["sample_id"]), {})
                own[_reduced(name, each["reducer"])] = name, value

    def with_reduced(sample: Sample) -> Sample:
        own = reduced.get(sample.instance.id, {}).items()
        bases = {name: pair for name, pair in own if pair[0] in sample.scores}
        scores = {name: value for name, (_, value) in bases.items()}
        readings = {name: sample.readings[base] for name, (base, _) in bases.items()}
        return replace(
            sample, scores={**sample.scores, **scores}, readings={**sample.readings, **readings}
        )

    return sorted(map(with_reduced, samples), key=lambda each: each.epoch)


def _never_ran(samples: Sequence[Sample], log: Json) -> Iterator[Sample]:
    """A run that ended well may have left samples out on purpose, by stopping early."""
    if log.get("status") == "success":
        return
    instances = {each.instance.id: each.instance for each in samples}
    present = {(each.instance.id, each.epoch) for each in samples}
    for name in map(str, log["eval"]["dataset"].get("sample_ids") or instances):
        instance = instances.get(name, Instance("", id=name))
        for epoch in range(log["eval"]["config"].get("epochs") or 1):
            if (name, epoch) not in present:
                yield Sample(
                    instance, [(Generate(Prompt(instance.input), 0), _NEVER_RAN)], epoch=epoch
                )


def _figures(results: Json | None, samples: Sequence[Sample]) -> dict[str, Figure]:
    """A score's figure is its headline metric, or else its mean. Its other metrics follow."""
    figures, first = {}, ""
    headline = (results or {}).get("headline") or {}
    for score in (results or {}).get("scores", ()):
        scorer, reducer, metrics = score["scorer"], score.get("reducer"), score["metrics"]
        base = scorer if score["name"] == scorer else f"{scorer}.{score['name']}"
        name = _reduced(base, reducer)
        leads = [headline.get(key) for key in ("scorer", "score", "reducer")] == [
            scorer,
            score["name"],
            reducer,
        ]
        first = name if leads else first
        preferred = [headline.get("metric") if leads else None, *_MEANS, *metrics]
        main = next((each for each in preferred if each in metrics), None)
        for key, metric in metrics.items():
            if key == main:
                lower = False if key == "accuracy" else None
                figures[name] = Figure(as_number(metric["value"]), lower, of_epochs=name != base)
            elif not _SPREADS.fullmatch(key):
                figures[f"{name}/{key}"] = Figure(as_number(metric["value"]))
    for name in dict.fromkeys(name for each in samples for name in each.scores):
        figures.setdefault(name, Figure(None, lower_is_better=False))
    return dict(sorted(figures.items(), key=lambda pair: pair[0] != first))


def _notes(log: Json, limits: Counter[str]) -> Iterator[str]:
    if log.get("status") != "success":
        yield (
            f"{TOOL}'s run did not finish. Finish it with `inspect eval-retry`, and import the new "
            "log."
        )
    for kind, count in limits.items():
        yield f"{TOOL}'s {kind} limit ended {count:,} of the samples. They keep their scores."
    if cluster := _cluster_key(log["eval"]):
        yield f"The task clusters its samples by {cluster}, so n and the intervals count clusters."
