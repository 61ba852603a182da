"""A store's battles: people's votes, or model judges' verdicts."""

from collections.abc import Collection
from dataclasses import replace

from holist.core.candidates import own_marks
from holist.core.errors import listed
from holist.core.evaluation import Evaluation
from holist.core.hashing import digest
from holist.data.battles.tally import A_WON, B_WON, TIED, Battles, counted
from holist.episodes.repeats import without_repeats
from holist.episodes.replay import read_outcomes
from holist.store.store import Store
from holist.store.votes import load_votes

SCORES = {"model_a": A_WON, "model_b": B_WON, "tie": TIED, "both_bad": TIED}
_CLUSTER = "prompt"
"""Battles on one prompt share replies and difficulty, so they are not independent."""


def model_version(evaluation: Evaluation) -> str:
    own = own_marks(evaluation.recipe)
    return digest([evaluation.model.identity, evaluation.salt, *([own] if own else [])], 12)


def people_battles(store: Store, scenarios: Collection[str]) -> Battles:
    current = {
        (each.evaluation.scenario, each.evaluation.model.label): model_version(each.evaluation)
        for each in store.evaluations()
    }
    votes = [vote for vote in load_votes(store) if vote.scenario in scenarios]
    kept = [
        vote
        for vote in votes
        if all(current.get((vote.scenario, s.model)) == s.version for s in (vote.a, vote.b))
    ]
    voters = counted(len({vote.voter for vote in kept}), "person", "people")
    battles = Battles(f"voted blind by {voters}", cluster=_CLUSTER)
    for vote in kept:
        prompt = f"{vote.scenario} {vote.instance_id}"
        battles.counts[vote.a.model, vote.b.model, SCORES[vote.winner], prompt] += 1
    if stale := len(votes) - len(kept):
        battles.notes.append(
            f"Left out: {counted(stale, 'vote')} on a model that has since been replaced, or "
            "measured again with --fresh."
        )
    return battles


def judge_battles(store: Store, scenarios: Collection[str]) -> Battles:
    """A battle for each pair, instance, turn and judge, from the pair's newest evaluation."""
    battles, judges = Battles("", cluster=_CLUSTER), set()
    met: set[tuple[str, frozenset[str]]] = set()
    for stored in reversed(store.evaluations()):
        scenario, model = stored.evaluation.scenario, stored.evaluation.model.label
        pairs = {
            rival: (scenario, frozenset((model, rival)))
            for rival in stored.evaluation.judging.get("rivals", ())
        }
        rivals = {rival for rival, pair in pairs.items() if pair not in met}
        met.update(pairs.values())
        if not (rivals and scenario in scenarios):
            continue
        _, outcomes = without_repeats(stored, list(read_outcomes(store, stored)))
        for outcome in outcomes:
            prompt = f"{scenario} {outcome.item.instance.unit}"
            for grade in () if outcome.item.perturbation else outcome.grades:
                if grade.rival in rivals and (value := grade.value) is not None:
                    battles.counts[model, grade.rival, value, prompt] += 1
                    judges.add(grade.judge)
    return replace(battles, source=f"model-judged by {listed(sorted(judges))}")
