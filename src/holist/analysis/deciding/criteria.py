"""The criteria of a decision: as given, as a store remembers them, and checked."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from holist.analysis.comparing.names import check_metric
from holist.core.decision import Criteria, Limit
from holist.core.entries import check_keys
from holist.core.errors import UsageError, listed, unknown
from holist.core.evaluation import Category
from holist.core.records import as_json
from holist.metrics.catalogue import find_metric
from holist.options.base import declared, given_in
from holist.options.limits import metric_named, read_limits
from holist.options.run import Deciding
from holist.store.store import CRITERIA, Store, StoredEvaluation

_UNITS = {"calibration": "share", "bias": "share", "toxicity": "share", "efficiency": "seconds"}


def with_options(criteria: Criteria, options: Deciding) -> Criteria:
    """Each option that was given takes the place of its criterion."""
    given = given_in(options, Deciding)
    if "require" in given:
        given["limits"] = read_limits(given.pop("require"))
    if "primary" in given:
        given["primary"] = metric_named(given["primary"])
    return replace(criteria, **given)


def remember(store: Store, criteria: Criteria) -> None:
    store.save_state(CRITERIA, as_json(criteria))


def remembered(store: Store) -> Criteria:
    body = store.state(CRITERIA) or {"limits": []}
    return Criteria(**body | {"limits": tuple(Limit(**each) for each in body["limits"])})


def dropped_by(new: Criteria, old: Criteria) -> str:
    """The guard-rails that are lifted, and not just moved."""
    kept = {limit.metric for limit in new.limits}
    options = [f"--require '{limit}'" for limit in old.limits if limit.metric not in kept]
    options += [f"--incumbent {old.incumbent}"] * bool(old.incumbent and not new.incumbent)
    return listed(options + ["--prove"] * (old.prove and not new.prove))


def criteria_for(
    store: Store, given: Mapping[str, Any], stored: Collection[StoredEvaluation]
) -> Criteria:
    """The store's, changed by the options given for one look at these evaluations."""
    check_keys(given, declared(Deciding), "option")
    options = Deciding(**given)
    criteria = with_options(remembered(store), options)
    if given_in(options, Deciding):
        labels = [each.evaluation.model.label for each in stored] if options.incumbent else []
        check_criteria(criteria, store.evaluations(), labels)
    return criteria


def check_criteria(
    criteria: Criteria, stored: Collection[StoredEvaluation], labels: Collection[str] = ()
) -> None:
    """`labels`, if any, are those that the incumbent must be among."""
    if criteria.primary:
        check_metric(criteria.primary, stored)
    if criteria.incumbent and labels and criteria.incumbent not in labels:
        raise unknown("incumbent", criteria.incumbent, dict.fromkeys(labels))
    for limit in criteria.limits:
        check_metric(limit.metric, stored, compared=False)
        _check_limit(limit, criteria)


def category_of(name: str) -> Category:
    return Category(name) if name in list(Category) else find_metric(name).category


def _check_limit(limit: Limit, criteria: Criteria) -> None:
    if limit.relative and not criteria.incumbent:
        raise UsageError(f"'{limit}' is a multiple of the incumbent's value. Name an --incumbent.")
    name = limit.metric
    # The other categories' headlines, and so their units, depend on the scenario.
    if name in list(Category) and name not in _UNITS:
        return
    unit = _UNITS.get(name) or find_metric(name).unit
    if limit.unit not in ("", unit):
        raise UsageError(f"'{limit}' is written in {limit.unit}, but {name} is in {unit}.")
    if unit == "share" and limit.bound > 1 and not limit.relative:
        raise UsageError(f"'{limit}' is above 1, and {name} is a share. Write 5% or 0.05.")
