"""Results in the Every Eval Ever schema, laid out as its datastore is: for each one, a record of
its scores, and a file of its samples."""

import json
import math
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from holist.analysis.cells.profile import measure_profile
from holist.analysis.privacy import may_quote
from holist.analysis.rows import Row, row_from
from holist.core.candidates import WRITING
from holist.core.evaluation import Category, Evaluation
from holist.core.hashing import digest, file_sha256
from holist.core.models.backend import ModelInfo
from holist.core.results import Estimate, Result
from holist.episodes.outcomes import Outcome
from holist.metrics.catalogue import find_metric
from holist.report.export import write_jsonl
from holist.report.files import open_document, write_document
from holist.store.store import StoredEvaluation

SCHEMA_VERSION = "0.3.0"
RELATIONSHIPS = ("first_party", "third_party", "collaborative", "other")
Json = dict[str, Any]
_AVAILABILITY = {"open": "open_weights", "closed": "closed_weights"}
"""By a model's access. One behind an API could be either."""
_UNPORTABLE = re.compile(r"^(data|con|prn|aux|nul|com\d|lpt\d)(?=\.|$)|^\.|\.$|^$", re.IGNORECASE)


@dataclass(frozen=True)
class Publisher:
    organization: str
    relationship: str
    """To the models' makers: one of `RELATIONSHIPS`."""
    with_samples: bool


def write_result(
    stored: StoredEvaluation, outcomes: Sequence[Outcome], publisher: Publisher, folder: Path
) -> Path | None:
    """Gives the record's path, or None if nothing was measured."""
    evaluation, result = stored.evaluation, measure_profile(stored, outcomes).result
    scores = [
        _score(evaluation, result, name, estimate)
        for name, estimate in result.metrics.items()
        # The schema has no place for a metric that is neither better nor worse when higher.
        if find_metric(name).higher_is_better is not None
    ]
    if not scores:
        return None
    model = _model(evaluation.model, publisher)
    developer, _, name = model["id"].rpartition("/")
    benchmark = _portable(str(result.recipe.get("scenario", result.scenario)))
    # Made from the run, so that exporting it again replaces its files.
    stem = uuid.UUID(digest(result.run_id), version=4)
    place = Path("data", benchmark, developer or "unknown", name)
    samples, file = place / f"{stem}_samples.jsonl", folder / place / f"{stem}.json"
    record = {
        "schema_version": SCHEMA_VERSION,
        "evaluation_id": f"{benchmark}/{model['id']}/{result.run_id}",
        "retrieved_timestamp": str(round(time.time())),
        "source_metadata": {
            "source_name": "holist",
            "source_type": "evaluation_run",
            "source_organization_name": publisher.organization,
            "evaluator_relationship": publisher.relationship,
        },
        "eval_library": _library(result),
        "model_info": model,
        "evaluation_results": scores,
    }
    if not result.imported:
        record["evaluation_timestamp"] = result.created

    headline = result.profile[Category.ACCURACY].metric
    quoted = outcomes if publisher.with_samples and may_quote(evaluation) else ()
    # The schema wants a score for every row, and 0 would make a failure a wrong answer.
    scored = [
        each
        for each in quoted
        if headline in each.scores
        and each.item.instance.split == result.split
        and not each.item.perturbation
    ]
    if headline and scored:
        with open_document(folder / samples) as lines:
            write_jsonl((_sample(record, headline, stored, each) for each in scored), lines)
        record["detailed_evaluation_results"] = {
            "format": "jsonl",
            "file_path": samples.as_posix(),
            "hash_algorithm": "sha256",
            "checksum": file_sha256(folder / samples),
            "total_rows": len(scored),
        }
    else:
        # An earlier export may have been made before the data became private.
        (folder / samples).unlink(missing_ok=True)
    write_document(json.dumps(record, indent=2, allow_nan=False) + "\n", file)
    return file


def _portable(name: str) -> str:
    """A folder's name that every system and the datastore accept."""
    return _UNPORTABLE.sub(r"\1_", re.sub(r"[^\w.+@-]", "_", name)[-80:])


def _model(model: ModelInfo, publisher: Publisher) -> Json:
    """Its id is DEVELOPER/MODEL, without the service that ran it or the folders that held it."""
    parts = model.name.removeprefix("hf/").split("/")
    is_path = parts[0] in ("", ".", "..", "~")
    named = parts[-1 if is_path else -2 :]
    if len(named) == 1 and publisher.relationship == "first_party":
        named.insert(0, publisher.organization)
    deployment = "externally_managed" if model.access == "limited" else "unknown"
    details = {
        "deployment_type": "self_deployed" if model.name.startswith("hf/") else deployment,
        "model_availability": _AVAILABILITY.get(model.access or "", "unknown"),
    }
    return {
        "name": parts[-1] if is_path and "/" in model.label else model.label,
        "id": "/".join(map(_portable, named)),
        "additional_details": details | ({"revision": model.revision} if model.revision else {}),
    }


def _library(result: Result) -> Json:
    if tool := result.recipe.get("imported"):
        imported = {"imported_by": f"holist {result.holist_version}"}
        return {"name": tool, "version": "unknown", "additional_details": imported}
    return {"name": "holist", "version": result.holist_version}


def _score(evaluation: Evaluation, result: Result, name: str, estimate: Estimate) -> Json:
    metric, adaptation = find_metric(name), evaluation.adaptation
    config: Json = {
        "metric_id": f"holist.{name}",
        "metric_name": name,
        "metric_unit": "proportion" if metric.unit == "share" else metric.unit,
        "lower_is_better": not metric.higher_is_better,
        "additional_details": {"category": metric.topic or metric.category.value},
    }
    ends = metric.range_in(evaluation)
    if ends and ends.low <= estimate.value <= ends.high:
        config |= {"score_type": "continuous", "min_score": ends.low, "max_score": ends.high}
    uncertainty: Json = {"num_samples": estimate.n}
    if estimate.ci and all(map(math.isfinite, estimate.ci)):
        interval = dict(zip(("lower", "upper"), estimate.ci, strict=True))
        uncertainty["confidence_interval"] = interval | {"confidence_level": 0.95}
    details = {"signature": result.signature, "split": result.split, "instances": result.instances}
    score = {
        "evaluation_result_id": name,
        "evaluation_name": result.scenario,
        "source_data": {"dataset_name": result.scenario, "source_type": "other"},
        "metric_config": config,
        "score_details": {
            "score": estimate.value,
            "details": {key: str(each) for key, each in (details | result.left_out).items()},
            "uncertainty": uncertainty,
        },
    }
    asked_here = not (result.imported or evaluation.model.recorded)
    if asked_here and adaptation.method in WRITING:
        score["generation_config"] = {
            "generation_args": {"temperature": adaptation.temperature, "top_p": adaptation.top_p},
            "additional_details": {"shots": str(adaptation.shots)},
        }
    return score


def _sample(record: Json, headline: str, stored: StoredEvaluation, outcome: Outcome) -> Json:
    row, instance = row_from(stored, outcome), outcome.item.instance
    has_options = len(instance.answers) < len(instance.options)
    score, metric = row["scores"][headline], find_metric(headline)
    ends = metric.range_in(stored.evaluation)
    sample = {
        "schema_version": SCHEMA_VERSION,
        "evaluation_id": record["evaluation_id"],
        "model_id": record["model_info"]["id"],
        "evaluation_name": row["scenario"],
        "evaluation_result_id": headline,
        "sample_id": "/".join(filter(None, [row["sub_split"], row["instance_id"]])),
        "input": {
            "raw": row["input"],
            "formatted": row["prompt"],
            "reference": row["references"],
            "choices": list(instance.options) if has_options else None,
        },
        "evaluation": {
            "score": score,
            "is_correct": bool(ends and score == ends[bool(metric.higher_is_better)]),
        },
        "performance": None if row["latency"] is None else {"latency_ms": 1000 * row["latency"]},
        "metadata": {"trial": str(row["trial"]), "status": row["status"]},
    }
    calls = any("calls" in step for step in row["steps"])
    if calls or instance.follow_ups:
        last = len(row["steps"]) - 1
        sample["interaction_type"] = "agentic" if calls else "multi_turn"
        sample["messages"] = list(_messages(row))
        source = {"turn_idx": last, "source": f"messages[{last}]"}
    else:
        sample["interaction_type"] = "single_turn"
        sample["output"] = {
            "raw": row["samples"] or [row["completion"] or ""],
            "reasoning_trace": row["thinking"] and [row["thinking"]],
        }
        source = {"turn_idx": 0, "source": "output.raw"}
    read = {
        "extracted_value": row["prediction"],
        "extraction_method": "custom",
        "is_terminal": True,
    }
    return sample | {"answer_attribution": [] if row["prediction"] is None else [source | read]}


def _messages(row: Row) -> Iterator[Json]:
    for turn, step in enumerate(row["steps"]):
        calls = [
            {"id": f"{turn}.{place}", "name": call["name"], "arguments": _texts(call["arguments"])}
            for place, call in enumerate(step.get("calls", ()))
        ]
        said = {"turn_idx": turn, "role": step["role"], "content": step["content"]}
        yield said | {"tool_calls": calls or None}


def _texts(arguments: object) -> dict[str, str]:
    """The schema takes only text for a value. Arguments that were no JSON object stay whole."""
    named = arguments if isinstance(arguments, dict) else {"": arguments}
    return {key: each if isinstance(each, str) else json.dumps(each) for key, each in named.items()}
