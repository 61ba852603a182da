"""lm-evaluation-harness's results file, with the files that `--log_samples` puts beside it."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from holist.core.adaptation import Adaptation
from holist.core.errors import DataError
from holist.core.evaluation import Category
from holist.core.hashing import digest, file_sha256
from holist.core.models.backend import ModelInfo
from holist.importing.base import imported_model
from holist.importing.logs.evaluation import Figure, Json, Log, as_number, without_secrets
from holist.importing.logs.lm_eval_samples import METHODS, figure_name, read_sample

TOOL = "lm-eval"
_TIME = re.compile(r"_\d{4}-\d\d-\d\dT[\d.-]+$")
_WORDING = "description doc_to_text doc_to_choice doc_to_target fewshot_config gen_prefix".split()
_SCORING = "metric_list filter_list process_results".split()
_OF_THE_MACHINE = """base_url batch_size device gpu_memory_utilization max_retries num_concurrent
    parallelize tensor_parallel_size timeout trust_remote_code""".split()


def read_logs(file: Path) -> list[Log]:
    run = _Run(file, json.loads(file.read_bytes()))
    members = {name for names in run.groups.values() for name in names}
    tops = [name for name in {**run.results["results"], **run.groups} if name not in members]
    if not tops:
        raise DataError("it holds no task's results")
    return [log for name in tops for log in run.logs(name, family=name)]


@dataclass(frozen=True)
class _Run:
    file: Path
    results: Json

    @property
    def groups(self) -> dict[str, list[str]]:
        return {name: own for name, own in self.results.get("group_subtasks", {}).items() if own}

    def logs(self, name: str, family: str) -> list[Log]:
        """A group is one scenario where its score is a mean of its samples' scores."""
        if name not in self.groups:
            return [replace(self._task(name), family=f"{TOOL}/{family}" * (family != name))]
        figures = self._figures(name)
        tasks = {task: self._task(task) for task in self._tasks_in(name)} if figures else {}
        if tasks and (group := _as_one(tasks, figures)):
            return [replace(group, scenario=f"{TOOL}/{name}")]
        own = [f"{key} {each.value:.4g}" for key, each in figures.items() if each.value is not None]
        note = f"{TOOL} gives the group {name} {', '.join(own)}. Its tasks are imported one by one."
        logs = [log for member in self.groups[name] for log in self.logs(member, family)]
        return [replace(log, notes=[*log.notes, note]) for log in logs] if own else logs

    def _tasks_in(self, name: str) -> list[str]:
        members = self.groups.get(name)
        return [task for each in members for task in self._tasks_in(each)] if members else [name]

    def _figures(self, name: str) -> dict[str, Figure]:
        # A group of groups has no directions of its own, so its tasks' stand for them.
        stated = self.results.get("higher_is_better", {})
        figures, owners = {}, (name, *self._tasks_in(name))
        for key, value in self._in_order(name).items():
            metric, comma, filter_name = key.partition(",")
            if comma and not metric.endswith("_stderr"):
                higher = {(stated.get(each) or {}).get(metric) for each in owners} - {None}
                lower = not higher.pop() if len(higher) == 1 else None
                figures[figure_name(metric, filter_name)] = Figure(as_number(value), lower)
        return figures

    def _in_order(self, name: str) -> Json:
        """As the task lists its metrics and filters, since the file's keys may have been sorted."""
        config = self.results["configs"].get(self._tasks_in(name)[0], {})
        metrics = [each["metric"] for each in config.get("metric_list") or ()]
        filters = [each["name"] for each in config.get("filter_list") or ()] or ["none"]
        own: Json = self.results["results"].get(name, {})
        listed = (f"{metric},{filter_name}" for filter_name in filters for metric in metrics)
        return {key: own[key] for key in listed if key in own} | own

    def _task(self, name: str) -> Log:
        config, figures = self.results["configs"][name], self._figures(name)
        time = _TIME.search(self.file.stem)
        file = self.file.with_name(f"samples_{name}{time[0] if time else ''}.jsonl")
        if not file.is_file():
            raise DataError(
                f"{file.name} is not beside it. Run {TOOL} with --log_samples, and keep the "
                "files' names"
            )
        behind_chat_api = "chat" in self.results["config"]["model"]
        samples = [read_sample(each, config, behind_chat_api) for each in self._lines(name, file)]
        if "acc" in figures and config["output_type"] == "multiple_choice":
            # A task's own code may mean anything by it.
            figures["acc"] = replace(figures["acc"], confident="process_results" not in config)
        decoding = config.get("generation_kwargs") or {}
        adaptation = Adaptation(
            METHODS[config["output_type"]],
            shots=config.get("num_fewshot") or 0,
            max_tokens=int(decoding.get("max_gen_toks", 256)),
            temperature=float(decoding.get("temperature") or 0),
            whole_options=True,
        )
        return Log(
            tool=TOOL,
            version=self.results.get("lm_eval_version", "(version unknown)"),
            scenario=f"{TOOL}/{name}",
            model=self._model(),
            adaptation=adaptation,
            samples=[sample for sample, _ in samples],
            figures=figures,
            protocol={
                "version": self.results.get("versions", {}).get(name),
                "prompts": self._wording(config) or digest([asked for _, asked in samples], 16),
                "adaptation": {"shots": adaptation.shots, "repeats": config.get("repeats", 1)},
                "decoding": digest(decoding, 16),
                "scorers": _config_digest(config, _SCORING),
            },
            unmeasured={
                Category.CALIBRATION: f"{TOOL} logs a confidence only for multiple choice by acc",
                Category.EFFICIENCY: f"{TOOL} does not log each request's time or tokens",
            },
            checksum=digest([file_sha256(self.file), file_sha256(file)]),
            available=self.results.get("n-samples", {}).get(name, {}).get("original", 0),
        )

    def _lines(self, name: str, file: Path) -> Iterator[list[Json]]:
        """For each document, its line for each filter."""
        by_document = defaultdict(list)
        with file.open("rb") as lines:
            for line in map(json.loads, filter(bytes.strip, lines)):
                by_document[line["doc_id"]].append(line)
        count = len(by_document)
        expected = self.results["results"][name].get("sample_len", count)
        if count != expected or len(set(map(len, by_document.values()))) != 1:
            raise DataError(f"{file.name} does not hold each of its {expected:,} samples in full")
        return (by_document[each] for each in sorted(by_document))

    @property
    def _is_chat(self) -> bool:
        return self.results.get("chat_template") is not None

    def _wording(self, config: Json) -> str | None:
        """A chat model's prompts hold its own template, so the task's wording stands for them."""
        if not self._is_chat:
            return None
        run = [self.results.get(key) for key in ("system_instruction", "fewshot_as_multiturn")]
        seed = self.results["config"].get("fewshot_seed")
        return digest([_config_digest(config, _WORDING), run, seed], 16)

    def _model(self) -> ModelInfo:
        config = self.results["config"]
        arguments = config.get("model_args") or {}
        if isinstance(arguments, str):
            arguments = dict(pair.partition("=")[::2] for pair in arguments.split(","))
        settings = {key: each for key, each in arguments.items() if key not in _OF_THE_MACHINE}
        identity = digest([TOOL, config["model"], without_secrets(settings)])
        revision = str(arguments.get("revision", "main"))
        name = self.results.get("model_name") or config["model"]
        model = imported_model(
            name, identity, self._is_chat, None if revision == "main" else revision
        )
        return replace(model, parameters=config.get("model_num_parameters"))


def _config_digest(config: Json, keys: Sequence[str]) -> str:
    """A function is logged with its address, which is another in each run."""
    return digest(re.sub(r" at 0x\w+", "", json.dumps([config.get(key) for key in keys])), 16)


def _as_one(tasks: dict[str, Log], figures: dict[str, Figure]) -> Log | None:
    """The log does not say whether tasks weigh by their sizes, but the group's score tells."""
    logs, (name, figure) = list(tasks.values()), next(iter(figures.items()))
    alike = len({log.adaptation.method for log in logs}) == 1
    if figure.value is None or not alike:
        return None
    if not all(name in sample.scores for log in logs for sample in log.samples):
        return None
    means = [fmean(sample.scores[name] for sample in log.samples) for log in logs]
    by_size = math.isclose(fmean(means, [len(log.samples) for log in logs]), figure.value)
    if not (by_size or math.isclose(fmean(means), figure.value)):
        return None
    samples = [
        replace(
            sample,
            instance=replace(
                sample.instance,
                id=f"{task}/{sample.instance.id}",
                group=task,
                sub_split="" if by_size else task,
            ),
        )
        for task, log in tasks.items()
        for sample in log.samples
    ]
    confident = all("acc" in log.figures and log.figures["acc"].confident for log in logs)
    protocols = [tasks[task].protocol for task in sorted(tasks)]
    protocol = {part: digest([each[part] for each in protocols], 16) for part in protocols[0]}
    return replace(
        logs[0],
        samples=samples,
        figures={k: replace(v, confident=confident and k == "acc") for k, v in figures.items()},
        protocol=protocol | {"group": "task"},
        checksum=digest([log.checksum for log in logs]),
        available=sum(log.available for log in logs),
    )
