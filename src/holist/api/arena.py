"""Ratings from pairwise votes, and the page on which a team casts them."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from holist.analysis.arena.ratings import Ratings, rate
from holist.analysis.comparing.leaderboard import select
from holist.analysis.privacy import private_scenarios
from holist.api.decisions import Location, Names, choose
from holist.core.adaptation import Expects, Method
from holist.core.errors import UsageError, listed, unknown
from holist.data.battles.columns import Naming
from holist.data.battles.reader import read_battles
from holist.data.battles.tally import Battles, counted
from holist.store.store import FILE_NAME, open_store

if TYPE_CHECKING:
    from holist.report.voting.server import VotingServer

_FEWEST_ROUNDS, _MOST_ROUNDS = 100, 100_000
_PEOPLE, _JUDGES = "people", "judges"


def arena(
    battles: Location | Sequence[Location] = "holist-results",
    *,
    model_a: str | None = None,
    model_b: str | None = None,
    winner: str | None = None,
    count: str | None = None,
    cluster: str | None = None,
    by: str | None = None,
    models: Names = (),
    scenarios: Names = (),
    anchor: tuple[str, float] | None = None,
    rounds: int = 1000,
    seed: int = 0,
) -> Ratings:
    """Rates models from votes between pairs of them, by the Bradley-Terry method.

    `battles` is a file of votes or of their counts, a list of such files, or a results folder.
    `model_a`, `model_b`, `winner`, `count` and `cluster` name a file's columns, where they cannot
    be guessed. For a folder, `by` says whose votes count: `"people"` or `"judges"`. `models` and
    `scenarios` keep only those named.

    The ratings average 1000, unless `anchor` gives a model and the rating that it should have.
    Intervals come from `rounds` resamples, drawn with `seed`.
    """
    paths = [*map(Path, [battles] if isinstance(battles, str | os.PathLike) else battles)]
    naming = Naming(model_a, model_b, winner, count, cluster)
    if not _FEWEST_ROUNDS <= rounds <= _MOST_ROUNDS:
        raise UsageError(f"--rounds must be from {_FEWEST_ROUNDS} to {_MOST_ROUNDS:,}.")
    if seed < 0:
        raise UsageError("--seed must be 0 or more.")
    if anchor and not math.isfinite(anchor[1]):
        raise UsageError("--anchor needs a finite rating, as in --anchor MODEL=1000.")
    if not any(path.is_dir() or path.name == FILE_NAME for path in paths):
        if by or scenarios:
            raise UsageError("--by and --scenario are for a results folder. Leave them out.")
        if len({path.resolve() for path in paths}) < len(paths):
            raise UsageError(
                "A file is named twice, so its battles would count double. Name it once."
            )
        found = read_battles(paths, naming)
    elif len(paths) > 1:
        raise UsageError("A results folder is rated alone. To join several, use `holist merge`.")
    elif naming != Naming():
        raise UsageError(f"'{paths[0]}' is a results folder, and has no columns to name.")
    else:
        found = _stored(paths[0], by, scenarios)
    if models:
        _keep(found, [models] if isinstance(models, str) else models)
    return rate(found, rounds, seed, anchor)


def _stored(folder: Path, by: str | None, scenarios: Names) -> Battles:
    from holist.analysis.arena.stored import judge_battles, people_battles

    if by not in (None, _PEOPLE, _JUDGES):
        raise unknown("value for --by", by, [_PEOPLE, _JUDGES])
    with open_store(folder) as store:
        names = {each.evaluation.scenario for each in choose(store.evaluations(), (), scenarios)}
        found = {_PEOPLE: people_battles(store, names), _JUDGES: judge_battles(store, names)}
    chosen = found.pop(by or (_PEOPLE if found[_PEOPLE].counts else _JUDGES))
    ((other, rest),) = found.items()
    if rest.counts:
        chosen.notes.append(
            f"Not included: {counted(rest.counts.total(), 'battle')} {rest.source}. "
            f"--by {other} rates those."
        )
    if not chosen.counts:
        lacking = {_PEOPLE: "votes", _JUDGES: "pairwise judgments", None: "votes or judgments"}
        parts = [f"There are no {lacking[by]} to rate in '{folder}'.", *chosen.notes]
        if by is None:
            parts += rest.notes
        if by != _JUDGES:
            parts.append(f"Vote with `holist arena serve {folder}`.")
        if by != _PEOPLE:
            parts.append("A model judges pairs in a run such as `mt_bench:grading=pairwise`.")
        raise UsageError(" ".join(parts))
    return chosen


def _keep(battles: Battles, patterns: Sequence[str]) -> None:
    chosen = select("model", patterns, battles.models, see="holist arena")
    among = {key: n for key, n in battles.counts.items() if key[0] in chosen and key[1] in chosen}
    battles.counts = Counter(among)
    if not among:
        raise UsageError(
            f"No battle has both sides among {listed(list(chosen))}. Name more models."
        )
    if idle := [model for model in chosen if model not in battles.models]:
        battles.notes.append(f"Left out, with no battle against those named: {listed(idle)}.")


def voting_server(
    out: Location, *, port: int, models: Names = (), scenarios: Names = ()
) -> tuple["VotingServer", list[str]]:
    """A server that is listening but not yet serving, and what to tell its user."""
    from holist.analysis.arena.booth import Booth
    from holist.analysis.arena.entries import read_entries
    from holist.report.voting.server import VotingServer
    from holist.store.votes import check_writable

    with open_store(Path(out)) as store:
        check_writable(store)
        stored = choose(store.evaluations(), models, scenarios)
        private = private_scenarios(stored)
        written = [
            each
            for each in stored
            if each.evaluation.adaptation.method is Method.GENERATION
            and each.evaluation.scenario not in private
        ]
        rivals = Counter(each.evaluation.scenario for each in written)
        written = [each for each in written if rivals[each.evaluation.scenario] > 1]
        prose = [each for each in written if each.evaluation.adaptation.expects is Expects.TEXT]
        served = written if scenarios else prose or written
        booth = Booth(Path(out), (entry for each in served for entry in read_entries(store, each)))
    notes = [f"Private, so not served: {listed(sorted(private))}."] if private else []
    if short := {each.evaluation.scenario for each in written if each not in served}:
        notes.append(
            f"Short answers, served only if --scenario names them: {listed(sorted(short))}."
        )
    if not booth.prompts:
        problem = (
            "There is nothing to vote on: no two models have written a reply to the same prompt. "
            f"Add one with `holist run ... -m MODEL --out {out}`."
        )
        raise UsageError(" ".join([problem, *notes]))
    size = f"{counted(booth.prompts, 'prompt')}, with replies from {len(booth.models)} models."
    return VotingServer(booth, port), [size, *notes]
