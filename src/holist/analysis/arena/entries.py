"""The stored replies that people can vote on."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

from holist.analysis.privacy import may_quote
from holist.core.adaptation import Adaptation
from holist.core.candidates import own_marks
from holist.core.evaluation import Evaluation
from holist.core.hashing import digest
from holist.core.instances import Instance
from holist.core.models.messages import ASSISTANT, Message, as_pairs
from holist.core.models.requests import Finish, Generate
from holist.episodes.limits import SILENCE
from holist.episodes.outcomes import Outcome
from holist.episodes.replay import read_outcomes
from holist.store.store import Store, StoredEvaluation
from holist.store.votes import Side
from holist.text.thinking import without_thinking

Turn = tuple[str, str]
"""A role, and what was said."""
_SHAPES_REPLIES = ("data_checksum", "strategy", "agent")
"""The parts of a recipe that can change a reply, besides the adaptation and the seed."""


@dataclass(frozen=True, slots=True)
class Contender:
    """What one model said to one prompt."""

    prompt: str
    """A digest. Ids alone will not do: a data file can change between two models' runs."""
    scenario: str
    instance: Instance
    adaptation: Adaptation
    asking: str
    side: Side
    turns: tuple[Turn, ...]
    """The model's replies, with the user's later turns between them."""
    cut_off: bool


def model_version(evaluation: Evaluation) -> str:
    own = own_marks(evaluation.recipe)
    return digest([evaluation.model.identity, evaluation.salt, *([own] if own else [])], 12)


def way_of_asking(evaluation: Evaluation) -> str:
    """Evaluations that agree in this have the same reply to any instance that they share."""
    recipe = evaluation.recipe
    parts = [*map(recipe.get, _SHAPES_REPLIES), recipe.get("sample", {}).get("seed")]
    return digest([model_version(evaluation), asdict(evaluation.adaptation), parts])


def current_ways(store: Store) -> dict[tuple[str, str], str]:
    """By scenario and model."""
    evaluations = (each.evaluation for each in store.evaluations())
    return {(each.scenario, each.model.label): way_of_asking(each) for each in evaluations}


def read_entries(store: Store, stored: StoredEvaluation) -> Iterator[Contender]:
    """From the first trial's unperturbed instances. A private evaluation has none."""
    return _entries(store, stored) if may_quote(stored.evaluation) else iter(())


def read_sides(store: Store, stored: StoredEvaluation) -> Iterator[Side]:
    """They hold no text, so a private evaluation has them too."""
    return (each.side for each in _entries(store, stored))


def _entries(store: Store, stored: StoredEvaluation) -> Iterator[Contender]:
    evaluation, scenario = stored.evaluation, stored.evaluation.scenario
    label, version = evaluation.model.label, model_version(evaluation)
    asking = way_of_asking(evaluation)
    unscored = replace(stored, evaluation=replace(evaluation, metrics=()))
    for outcome in read_outcomes(store, unscored):
        item, instance = outcome.item, outcome.item.instance
        if item.perturbation or item.trial or not (outcome.scored and outcome.answers):
            continue
        if not isinstance(item.requests[0], Generate):
            continue
        asked = [instance.plain_input, as_pairs(instance.history), instance.follow_ups]
        images = [image.digest for image in instance.images]
        prompt = digest([scenario, instance.id, *asked, images])
        turns = _turns(outcome)
        side = Side(label, version, digest([prompt, label, version, turns], 16))
        cut_off = outcome.transcript[-1].replies[0].finish is Finish.LENGTH
        yield Contender(
            prompt, scenario, instance, evaluation.adaptation, asking, side, turns, cut_off
        )


def _turns(outcome: Outcome) -> tuple[Turn, ...]:
    # A leading space would give a base model away.
    earlier = [
        Message(each.role, each.text.strip() or SILENCE) if each.role == ASSISTANT else each
        for each in outcome.messages[: 2 * len(outcome.transcript) - 2]
    ]
    said = without_thinking(outcome.answers[0].completion).strip()
    return as_pairs([*earlier, Message(ASSISTANT, said)])
