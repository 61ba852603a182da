"""A result made from one figure, for simulations that have no store."""

from holist.core.evaluation import Category
from holist.core.results import Cell, Result
from holist.metrics.catalogue import find_metric


def result_of(metric, estimate, model="m", scenario="s"):
    profile = dict.fromkeys(Category, Cell(missing=""))
    profile[find_metric(metric).category] = Cell.of(metric, estimate)
    return Result(
        scenario=scenario,
        model=model,
        run_id=f"{scenario} {model}",
        instances=estimate.n,
        profile=profile,
        metrics={metric: estimate},
        by_split={},
        notes=(),
        recipe={},
        model_revision=None,
        **dict.fromkeys(["failed", "blocked", "cut_off", "shortened", "unfinished"], 0),
        **dict.fromkeys(["signature", "split", "prompt_format", "holist_version", "created"], ""),
    )
