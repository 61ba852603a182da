"""From battles to ratings, intervals and ranks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from holist.core.errors import UsageError, listed, unknown
from holist.core.records import DOCUMENT_FORMAT, Document, Shown, notebook
from holist.data.battles.tally import A_WON, B_WON, TIED, Battle, Battles, counted
from holist.stats import bradley_terry
from holist.stats.bradley_terry import Flags, Tally
from holist.stats.resampling import Floats

if TYPE_CHECKING:
    import pandas

CENTRE, SCALE = 1000.0, 400 / math.log(10)
FEWEST_UNITS = 10
"""Resampling fewer battles or clusters than this says little about how they could have gone."""
_MOST_MODELS = 2000
_NAMES_LISTED = 6
UNBEATEN, WINLESS, DISCONNECTED, UNLINKED = "unbeaten", "winless", "disconnected", "unlinked"


@dataclass(frozen=True)
class Rating:
    """One model's rating. A lead of 100 means winning 64% of battles."""

    model: str
    rating: float | None = None
    ci: tuple[float | None, float | None] | None = None
    """The 95% interval. An end that the battles do not bound is None."""
    rank: int | None = None
    """1, plus the number of models whose interval lies wholly above this one's."""
    worst_rank: int | None = None
    """The number of rated models, less those whose interval lies wholly below."""
    wins: int = 0
    losses: int = 0
    ties: int = 0
    missing: str | None = None
    """Why there is no rating: `unbeaten`, `winless`, `disconnected` or `unlinked`."""


@dataclass(frozen=True, repr=False)
class Ratings(Document, Shown):
    """What `arena` returns. Iterating it gives each `Rating`, and a model's name looks one up."""

    ratings: tuple[Rating, ...]
    battles: int
    source: str
    """Who decided the battles."""
    resampled: str
    """What the bootstrap draws: `battle`, `prompt` or a column's name."""
    rounds: int
    seed: int
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Rating]:
        return iter(self.ratings)

    def __getitem__(self, model: str) -> Rating:
        return {each.model: each for each in self.ratings}[model]

    def to_pandas(self) -> "pandas.DataFrame":
        """A data frame with a row for each model."""
        return notebook().as_frame(map(asdict, self))

    def to_dict(self) -> dict[str, Any]:
        return {"format": DOCUMENT_FORMAT, **asdict(self)}


def rate(
    battles: Battles, rounds: int, seed: int, anchor: tuple[str, float] | None = None
) -> Ratings:
    """Only the largest group is rated, since no two groups share a scale."""
    models = battles.models
    if len(models) > _MOST_MODELS:
        raise UsageError(
            f"The battles name {len(models):,} models, and at most {_MOST_MODELS:,} can be rated. "
            "Check that --model-a and --model-b are the models' columns."
        )
    if anchor and anchor[0] not in models:
        raise unknown("model for --anchor", anchor[0], models, "holist arena")
    tally = _tally(battles.counts, models, battles.cluster)
    ratings, points = _records(tally, models), tally.points()
    main = bradley_terry.groups(points)[0]
    rated = [models[position] for position in np.flatnonzero(main)] if main.sum() > 1 else []
    reasons = _reasons(points, models, main if rated else None)
    warnings = list(_explain(reasons, bool(rated)))
    ratings |= {model: replace(ratings[model], missing=why) for model, why in reasons.items()}
    if anchor and anchor[0] in reasons:
        raise UsageError(f"{anchor[0]} is {reasons[anchor[0]]}, so it has no rating to anchor.")
    if rated:
        strengths = bradley_terry.fit(points[np.ix_(main, main)])
        among = _tally(battles.counts, rated, battles.cluster)
        bounds, doubts = _bootstrap(among, rated, strengths, battles.cluster, rounds, seed)
        warnings += doubts
        shift = anchor[1] - SCALE * strengths[rated.index(anchor[0])] if anchor else CENTRE
        lows, highs = bounds.T * SCALE + shift
        for model, strength, low, high in zip(rated, strengths, lows, highs, strict=True):
            ends = _finite(low), _finite(high)
            ratings[model] = replace(
                ratings[model],
                rating=float(strength * SCALE + shift),
                ci=None if ends == (None, None) else ends,
                rank=1 + int((lows > high).sum()),
                worst_rank=len(rated) - int((highs < low).sum()),
            )
    return Ratings(
        tuple(sorted(ratings.values(), key=_place)),
        battles.counts.total(),
        battles.source,
        battles.cluster or "battle",
        rounds,
        seed,
        tuple(warnings),
        tuple(battles.notes),
    )


def _tally(counts: Mapping[Battle, int], models: Sequence[str], clustered: str) -> Tally:
    """Of the battles among `models`, in an order that does not depend on the file's."""
    position = {model: number for number, model in enumerate(models)}
    merged: dict[tuple[int, int, float, str], int] = {}
    for (a, b, score, cluster), count in counts.items():
        if a in position and b in position:
            i, j = position[a], position[b]
            key = (i, j, score, cluster) if i < j else (j, i, 1 - score, cluster)
            merged[key] = merged.get(key, 0) + count
    keys = sorted(merged)
    first, second, scores = (np.array([key[n] for key in keys]) for n in range(3))
    numbers: dict[str, int] = {}
    clusters = np.array([numbers.setdefault(key[3], len(numbers)) for key in keys])
    sizes = np.array([merged[key] for key in keys])
    return Tally(len(models), first, second, scores, sizes, clusters if clustered else None)


def _records(tally: Tally, models: Sequence[str]) -> dict[str, Rating]:
    won, lost, tied = (tally.count * (tally.score == score) for score in (A_WON, B_WON, TIED))
    columns = (
        tally.per_model(*sides).tolist() for sides in [(won, lost), (lost, won), (tied,) * 2]
    )
    return {
        model: Rating(model, wins=wins, losses=losses, ties=ties)
        for model, wins, losses, ties in zip(models, *columns, strict=True)
    }


def _bootstrap(
    tally: Tally, models: Sequence[str], strengths: Floats, cluster: str, rounds: int, seed: int
) -> tuple[Floats, list[str]]:
    """Each model's bounds, infinite where it has none, and the reasons for those."""
    refitted = np.array(
        [bradley_terry.refit(points, strengths) for points in tally.resampled(rounds, seed)]
    )
    decisive = tally.count * (tally.score != TIED)
    only_ties = tally.per_model(decisive, decisive) == 0
    bounds = np.tile([-np.inf, np.inf], (len(models), 1))
    unit = f"values of {cluster}" if cluster not in ("", "prompt") else f"{cluster or 'battle'}s"
    doubts: dict[str, list[str]] = {}
    for position, units in enumerate(tally.units().tolist()):
        drawn, doubt = refitted[:, position], ""
        if units < FEWEST_UNITS:
            doubt = f"No interval for {{}}: that takes {FEWEST_UNITS} {unit} or more each."
        else:
            low, high = bradley_terry.bounds(drawn, units)
            if only_ties[position] or high - low < 1e-9:
                doubt = (
                    f"No interval for {{}}: the {unit} all went alike, and cannot show a spread."
                )
            else:
                bounds[position] = min(low, strengths[position]), max(high, strengths[position])
                if math.isinf(high - low):
                    doubt = (
                        "The interval is open for {}: in "
                        f"{np.mean(~np.isfinite(refitted).all(axis=1)):.0%} of the bootstrap "
                        "rounds a group was unbeaten, winless or disconnected. Add battles."
                    )
        if doubt:
            doubts.setdefault(doubt, []).append(models[position])
    return bounds, [doubt.replace("{}", _some(names), 1) for doubt, names in doubts.items()]


def _reasons(points: Floats, models: Sequence[str], main: Flags | None) -> dict[str, str]:
    """Why each model outside the main group has no rating."""
    if main is None:
        kinds = {UNBEATEN: ~points.any(axis=0), WINLESS: ~points.any(axis=1)}
        main = np.zeros(len(models), bool)
    else:
        above, below = bradley_terry.above_and_below(points, main)
        linked = bradley_terry.reached(points + points.T > 0, int(main.argmax()))
        kinds = {UNBEATEN: above, WINLESS: below, DISCONNECTED: ~linked}
    members = {kind: np.flatnonzero(mask) for kind, mask in kinds.items()}
    return {
        models[position]: next((kind for kind in kinds if position in members[kind]), UNLINKED)
        for position in np.flatnonzero(~main).tolist()
    }


def _explain(reasons: Mapping[str, str], some_rated: bool) -> Iterator[str]:
    against = "the rated models" if some_rated else "any model"
    causes = {
        UNBEATEN: f"Unbeaten: {{}}. With no loss or tie against {against}, no rating is too high.",
        WINLESS: f"Winless: {{}}. With no win or tie against {against}, no rating is too low.",
        DISCONNECTED: "Disconnected: {}. No chain of battles leads to the rated models. Add "
        "battles between the groups, or rate another group alone with --model.",
        UNLINKED: "Unlinked: {}. Every chain of battles to the others has a one-sided step.",
    }
    if not some_rated:
        yield "No model can be rated yet: every pairing so far is one-sided. Add battles."
    elif reasons:
        yield f"{counted(len(reasons), 'model')} cannot be rated. The ranks are among the rest."
    for kind, cause in causes.items():
        if names := [model for model, reason in reasons.items() if reason == kind]:
            yield cause.format(_some(names))


def _some(names: Sequence[str]) -> str:
    if len(names) > _NAMES_LISTED:
        names = [*names[: _NAMES_LISTED - 1], f"{len(names) - _NAMES_LISTED + 1} more"]
    return listed(names)


def _finite(bound: float) -> float | None:
    return float(bound) if math.isfinite(bound) else None


def _place(each: Rating) -> tuple[int, float, str]:
    order = [UNBEATEN, None, UNLINKED, WINLESS, DISCONNECTED]
    return order.index(each.missing), -round(each.rating or 0, 6), each.model
