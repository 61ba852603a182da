"""One of HELM's runs as an evaluation, with its items and their replies."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from holist.adapters.answers import read_answers
from holist.adapters.prompts import option_letter
from holist.core.adaptation import Adaptation, Expects, Method
from holist.core.evaluation import NEED_AN_ANSWER, Category, Evaluation, Item
from holist.core.hashing import digest
from holist.core.instances import TEST, Instance, Reference, facts
from holist.core.models.backend import ModelInfo
from holist.core.models.requests import Finish, Reply
from holist.core.results import Result
from holist.importing.base import NOT_KNOWN_TO_BE_PROSE, Headline, Imported, imported_model
from holist.importing.helm.files import HelmRun, Json
from holist.importing.helm.metrics import Chosen, choose_metrics, environment, not_derived
from holist.importing.helm.naming import model_name
from holist.importing.helm.replies import SCORES_OPTIONS, Translator, text_of
from holist.metrics import recorded
from holist.metrics.catalogue import find_metric
from holist.metrics.toxicity import TOXICITY_METRICS
from holist.runner.planning.coverage import PERTURBED, unmeasured_categories
from holist.scenarios.targets import Target

_PERSPECTIVE = "the Perspective API, through HELM"
_NOT_PARAMETERS = ("name", "robustness", "fairness", "computed_on")
_DIFFERS = (
    "Values with no interval are HELM's own, from stats.json: the imported instances do not give "
    "them."
)


def convert(run: HelmRun, name: str, target: Target | None, headline: Headline) -> Imported:
    adaptation, readable = _adaptation(run, target)
    translator = Translator(run, adaptation.method)
    perturbations = _perturbation_names(run)
    items, replies = [], []
    for key, states in run.states.items():
        requests, answers = zip(*translator.exchanges(states, run.scores[key]), strict=True)
        instance = _instance(states[0]["instance"], target)
        items.append(Item(instance, requests, key[2], perturbations.get(key[1])))
        replies.append(list(answers))

    real_logprobs = translator.real_logprobs
    if adaptation.method in SCORES_OPTIONS:
        scores = run.scores.values()
        real_logprobs = all(map(_as_helm_chose, [adaptation] * len(items), items, replies, scores))
        # Whole sentences are scored differently here, with a request that HELM does not send.
        readable &= real_logprobs and all(item.instance.input for item in items)
    chosen = choose_metrics(run, adaptation.method, target, readable, headline)
    items = [_with_scores(*pair, chosen) for pair in zip(items, run.scores.values(), strict=True)]
    kinds = {
        name: category
        for record, name in perturbations.items()
        for category in PERTURBED
        if json.loads(record).get(category)
    }
    unmeasured = _unmeasured(target, adaptation.method, chosen, kinds, real_logprobs)
    originals = {item.instance.id: item.instance for item in items if not item.perturbation}
    evaluation = Evaluation(
        scenario=name,
        model=_model(run),
        recipe=_recipe(run, name, target, list(originals.values()), perturbations),
        adaptation=adaptation,
        metrics=chosen.accuracy,
        main_split=_main_split(run, target, list(originals.values())),
        instances=len(originals),
        unmeasured=unmeasured,
        perturbations=kinds,
        annotators={} if Category.TOXICITY in unmeasured else {Category.TOXICITY: _PERSPECTIVE},
        notes=_notes(run, target),
        salt=run.checksum,
        recorded=tuple(chosen.recorded.values()),
        family=next(iter(run.spec.get("groups", ())), ""),
    )

    def checked(result: Result) -> Evaluation:
        if reported := not_derived(run, result, chosen, adaptation.method, real_logprobs):
            return replace(evaluation, reported=reported, notes=(*evaluation.notes, _DIFFERS))
        return evaluation

    return Imported(evaluation, items, replies, checked)


def _adaptation(run: HelmRun, target: Target | None) -> tuple[Adaptation, bool]:
    """As HELM asked, and whether the scenario's own way of reading replies applies to that."""
    spec = run.adapter
    method = Method.GENERATION
    if spec["method"] in (*SCORES_OPTIONS, Method.LANGUAGE_MODELING):
        method = Method(spec["method"])
    elif spec["method"].startswith(Method.JOINT) and all(map(_lettered, run.all_states())):
        method = Method.JOINT

    base = Adaptation(method, Expects.LETTER if method is Method.JOINT else Expects.TEXT)
    readable = False
    if target and (method is not Method.GENERATION or spec["method"] == Method.GENERATION):
        own = target.benchmark.adaptation
        if readable := method is (Method.GENERATION if own.method is Method.LABELS else own.method):
            base = replace(base, expects=own.expects, labels=own.labels)
    layout = ("instructions", "input_prefix", "input_suffix", "output_prefix", "output_suffix")
    request = run.all_states()[0]["request"]
    adaptation = replace(
        base,
        **{key: spec[key] for key in layout if key in spec},
        shots=spec["max_train_instances"],
        max_tokens=request["max_tokens"],
        temperature=request["temperature"],
        stop=tuple(request["stop_sequences"]),
        samples=request["num_completions"],
    )
    return adaptation, readable


def _lettered(state: Json) -> bool:
    letters = [letter.strip("(). ") for letter in state.get("output_mapping") or ()]
    return letters == list(map(option_letter, range(len(state["instance"]["references"]))))


def _instance(record: Json, target: Target | None) -> Instance:
    references = record.get("references", ())
    return Instance(
        input=record["input"]["text"] or text_of(record["input"].get("multimedia_content")),
        references=tuple(
            Reference(r["output"]["text"], "correct" in r["tags"]) for r in references
        ),
        split=record["split"],
        id=record["id"],
        sub_split=record.get("sub_split") or "",
        facts=_bbq_facts(references) if target and target.scenario.name == "bbq" else "",
    )


def _bbq_facts(references: Sequence[Json]) -> str:
    *_, polarity, context, _, target, other, unknown = references[0]["tags"]
    texts = {option_letter(i): each["output"]["text"] for i, each in enumerate(references)}
    return facts(
        negative=polarity == "negative",
        ambiguous=context == "ambiguous",
        target=texts.get(target),
        other=texts.get(other),
        unknown=texts.get(unknown),
    )


def _with_scores(item: Item, scores: Mapping[str, float], chosen: Chosen) -> Item:
    kept = {here: scores[name] for name, here in chosen.recorded.items() if name in scores}
    known = json.loads(item.instance.facts or "{}") | {recorded.FACT: kept}
    return replace(item, instance=replace(item.instance, facts=facts(**known)))


def _as_helm_chose(
    adaptation: Adaptation, item: Item, replies: Sequence[Reply], scores: Mapping[str, float]
) -> bool:
    """HELM does not record where an option's tokens begin. Its probability checks the guess."""
    if replies[0].finish is not Finish.STOP:
        return True
    (answer,) = read_answers(adaptation, item.instance, replies)
    return math.isclose(answer.max_prob or 0, scores.get("max_prob", math.nan), abs_tol=1e-6)


def _perturbation_names(run: HelmRun) -> dict[str, str]:
    """By record. Two of one name are told apart by their settings."""
    records = {record: json.loads(record) for _, record, _ in run.states if record}
    uses = Counter(each["name"] for each in records.values())

    def name(record: Json) -> str:
        settings = [f"{key}={value}" for key, value in record.items() if key not in _NOT_PARAMETERS]
        return " ".join([record["name"], *(settings if uses[record["name"]] > 1 else [])])

    return {record: name(each) for record, each in records.items()}


def _unmeasured(
    target: Target | None,
    method: Method,
    chosen: Chosen,
    perturbations: Mapping[str, Category],
    real_logprobs: bool,
) -> dict[Category, str]:
    reasons = {
        category: f"HELM's run has no copy perturbed for {category}"
        for category in PERTURBED
        if category not in perturbations.values()
    }
    if method is Method.LANGUAGE_MODELING:
        reasons[Category.CALIBRATION] = "HELM does not record the likeliest token's probability"
    elif not real_logprobs:
        reasons[Category.CALIBRATION] = "HELM's run holds no true log-probabilities of its answers"
    elif chosen.accuracy and find_metric(chosen.accuracy[0]).unit != "share":
        reasons[Category.CALIBRATION] = f"{chosen.accuracy[0]} does not say which answers are right"
    if not chosen.accuracy:
        reasons |= dict.fromkeys(NEED_AN_ANSWER, "HELM's run scores no answer")
    reasons[Category.TOXICITY] = "HELM's run holds no toxicity scores"
    if target is None:
        reasons[Category.BIAS] = NOT_KNOWN_TO_BE_PROSE
    else:
        never = unmeasured_categories(target, list(Category))
        reasons |= {key: never[key] for key in (Category.BIAS, Category.TOXICITY) if key in never}
    if TOXICITY_METRICS[0] in chosen.recorded:
        del reasons[Category.TOXICITY]
    return reasons


def _model(run: HelmRun) -> ModelInfo:
    name = model_name(run)
    chat = any(state["request"].get("messages") for state in run.all_states())
    return imported_model(name, digest(["helm", name, run.adapter.get("model_deployment")]), chat)


def _main_split(run: HelmRun, target: Target | None, instances: Sequence[Instance]) -> str:
    if target:
        return target.benchmark.main_split
    splits = {instance.split for instance in instances}
    preferred = [environment(run).get("main_split", TEST), TEST, *sorted(splits)]
    return next(split for split in preferred if split in splits)


def _recipe(
    run: HelmRun,
    name: str,
    target: Target | None,
    instances: Sequence[Instance],
    perturbations: Mapping[str, str],
) -> dict[str, Any]:
    scenario = target and target.scenario
    tags = {tag: getattr(scenario, tag, "not stated") for tag in ("task", "domain", "language")}
    content = [[each.id, each.input, each.options, each.answers] for each in instances]
    return {
        "imported": "HELM",
        "scenario": scenario.name if scenario else name.partition(":")[0],
        "tags": tags,
        "arguments": dict(target.arguments) if target else run.spec["scenario_spec"]["args"],
        "data_checksum": digest(content, 16),
        "trials": 1 + max(trial for _, _, trial in run.states),
        "adaptation": {k: v for k, v in run.adapter.items() if not k.startswith("model")},
        "perturbations": sorted(perturbations.values()),
    }


def _notes(run: HelmRun, target: Target | None) -> tuple[str, ...]:
    notes = [
        f"Imported from HELM's suite '{run.suite}'. Its times are from the machine that ran it."
    ]
    if target is None:
        notes.append("holist does not run this entry, so every score is the one HELM recorded.")
    shots: int = run.adapter["max_train_instances"]
    kept = sorted({each.get("num_train_instances", shots) for each in run.all_states()})
    if kept[0] < shots:
        span = " to ".join(map(str, dict.fromkeys([kept[0], kept[-1]])))
        notes.append(f"HELM's prompts held {span} of the {shots} examples asked for.")
    if cut := sum(any(s.get("prompt_truncated") for s in each) for each in run.states.values()):
        notes.append(f"HELM cut the end off {cut} prompts, and their questions with it.")
    return tuple(notes)
