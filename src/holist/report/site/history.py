"""Each model's measurements over time, in the form that the page draws."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from holist.analysis.comparing.history import Measurement, Timeline
from holist.analysis.comparing.names import shared_metric
from holist.analysis.comparing.unanswered import unanswered
from holist.report.site.boards import AXES
from holist.report.site.chunks import stage_chunk


def history(lines: Sequence[Timeline], staging: Path) -> dict[str, Any]:
    """The lines that got worse come first, and then those that got better."""

    def urgency(line: Timeline) -> tuple[bool, bool]:
        moved = any(each.winner for change in line.changes for each in change.drift)
        return any(change.worse for change in line.changes), moved

    ordered = sorted(lines, key=urgency, reverse=True)
    baselines = [line.baseline for line in lines]
    return {
        "timelines": stage_chunk(staging, [_line(each) for each in ordered]),
        "regressions": [str(change) for change in baselines if change and change.worse],
    }


def _line(line: Timeline) -> dict[str, Any]:
    return {
        "scenario": line.scenario,
        "model": line.model,
        "changes": [each.to_dict() for each in line.changes],
        "measurements": [_measurement(each) for each in line.measurements],
    }


def _measurement(measurement: Measurement) -> dict[str, Any]:
    result, change = measurement.result, measurement.change
    metrics = {axis: shared_metric([result], name) for axis, name in AXES.items()}
    return {
        "run_id": result.run_id,
        "created": result.created,
        "model_revision": result.model_revision,
        "releases": measurement.releases,
        "unanswered": unanswered([result]),
        "resized": change and change.resized,
        "values": {
            axis: {"metric": metric, **result.metrics[metric].to_dict()}
            for axis, metric in metrics.items()
            if metric
        },
        "change": change and change.to_dict(),
    }
