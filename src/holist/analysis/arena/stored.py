"""A store's battles: people's votes, or model judges' verdicts."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache, partial

from holist.analysis.arena.entries import current_ways, model_version, read_sides, way_of_asking
from holist.core.errors import listed
from holist.data.battles.tally import A_WON, B_WON, TIED, Battles, counted
from holist.episodes.repeats import without_repeats
from holist.episodes.replay import read_outcomes
from holist.store.store import Store
from holist.store.votes import Side, load_votes

SCORES = {"model_a": A_WON, "model_b": B_WON, "tie": TIED, "both_bad": TIED}
_CLUSTER = "prompt"
"""Battles on one prompt share replies and difficulty, so they are not independent."""
_SUPERSEDED = (
    "Left out: {} on replies that a later run replaced, with another model, prompt, settings or "
    "data, or with --fresh."
)


def people_battles(store: Store, scenarios: Collection[str]) -> Battles:
    is_current = cache(partial(_test_of_replies, store))
    votes = [vote for vote in load_votes(store) if vote.scenario in scenarios]
    kept = [v for v in votes if all(is_current(v.scenario, s.model)(s) for s in (v.a, v.b))]
    voters = counted(len({vote.voter for vote in kept}), "person", "people")
    battles = Battles(f"voted blind by {voters}", cluster=_CLUSTER)
    for vote in kept:
        prompt = f"{vote.scenario} {vote.instance_id}"
        battles.counts[vote.a.model, vote.b.model, SCORES[vote.winner], prompt] += 1
    if stale := len(votes) - len(kept):
        battles.notes.append(_SUPERSEDED.format(counted(stale, "vote")))
    return battles


def _test_of_replies(store: Store, scenario: str, model: str) -> Callable[[Side], bool]:
    """Whether a reply is still the model's own. A smaller --limit replaces none."""
    own = [
        each
        for each in store.evaluations(superseded=True)
        if (each.evaluation.scenario, each.evaluation.model.label) == (scenario, model)
    ]
    if not own:
        return lambda side: False
    version, way = model_version(own[-1].evaluation), way_of_asking(own[-1].evaluation)
    own = [each for each in own if model_version(each.evaluation) == version]
    alike = [each for each in own if way_of_asking(each.evaluation) == way]
    if len(alike) == len(own):
        # No replies are read, also because release 0.1.0 gave some of them other digests.
        return lambda side: side.version == version
    return {side for each in alike for side in read_sides(store, each)}.__contains__


def judge_battles(store: Store, scenarios: Collection[str]) -> Battles:
    """A battle for each pair, instance, turn and judge, from the pair's newest evaluation."""
    battles, judges, stale = Battles("", cluster=_CLUSTER), set(), 0
    ways = current_ways(store)
    current = {
        each.run_id
        for each in store.evaluations(superseded=True)
        if ways[each.evaluation.scenario, each.evaluation.model.label]
        == way_of_asking(each.evaluation)
    }
    met: set[tuple[str, frozenset[str]]] = set()
    for stored in reversed(store.evaluations()):
        scenario, model = stored.evaluation.scenario, stored.evaluation.model.label
        run_ids = stored.evaluation.judging.get("rivals", {})
        pairs = {rival: (scenario, frozenset((model, rival))) for rival in run_ids}
        rivals = {rival for rival, pair in pairs.items() if pair not in met}
        met.update(pairs.values())
        if not (rivals and scenario in scenarios):
            continue
        _, outcomes = without_repeats(stored, list(read_outcomes(store, stored)))
        for outcome in outcomes:
            prompt = f"{scenario} {outcome.item.instance.unit}"
            for grade in () if outcome.item.perturbation else outcome.grades:
                if grade.rival not in rivals or (value := grade.value) is None:
                    continue
                if run_ids[grade.rival] in current:
                    battles.counts[model, grade.rival, value, prompt] += 1
                    judges.add(grade.judge)
                else:
                    stale += 1
    if stale:
        battles.notes.append(_SUPERSEDED.format(counted(stale, "judgment")))
    return replace(battles, source=f"model-judged by {listed(sorted(judges))}")
