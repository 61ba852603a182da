"""Telling the user that a run takes the place of results under the same label."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from holist.core.candidates import CANDIDATE, own_marks
from holist.core.errors import listed
from holist.core.evaluation import Evaluation
from holist.core.hashing import digest
from holist.runner.planning.plan import Plan
from holist.store.store import Store

_WORDING = "instructions input_prefix input_suffix output_prefix chat_instructions".split()
_CALLED = dict.fromkeys(_WORDING, "prompt") | {
    "system": "system prompt",
    "top_p": "top-p",
    "data_checksum": "data",
    "sample": "sample of instances",
    "chat_max_tokens": "max_tokens",
}
_BY_LABELS = "run each under its own label, as in -m MODEL,label=NAME"
_RECORDED = "recorded replies or grades"
_ADVICE = {
    _RECORDED: "keep each set of replies in a column of its own",
    "system prompt": "put each system prompt in a file, and repeat --system-file",
    "prompt": "put each prompt in a file, and repeat --prompt-file",
    "temperature": "name the model once for each, as in -m MODEL,temperature=0.7",
}
_MOST_SCENARIOS_NAMED = 3


def superseding_notes(plans: Sequence[Plan], store: Store | None) -> Iterator[str]:
    """One for each set of changes. Measuring the same thing afresh needs none."""
    stored = [each.evaluation for each in store.evaluations()] if store else []
    current = {(each.scenario, each.model.label): each for each in stored}
    by_changes: dict[tuple[str, ...], list[Evaluation]] = {}
    for new in (plan.evaluation for plan in plans):
        if (old := current.get((new.scenario, new.model.label))) and (found := _changes(old, new)):
            by_changes.setdefault(found, []).append(new)
    for changes, replaced in by_changes.items():
        labels = listed([*dict.fromkeys(each.model.label for each in replaced)])
        names = [*dict.fromkeys(each.scenario for each in replaced)]
        where = f"{len(names)} scenarios" if names[_MOST_SCENARIOS_NAMED:] else listed(names)
        advice = _ADVICE.get(changes[0], _BY_LABELS) if len(changes) == 1 else _BY_LABELS
        yield (
            f"This run supersedes what is stored for {labels} on {where}, which differs in its "
            f"{listed(changes)}. `holist show --history` still shows that. To compare them, "
            f"{advice}."
        )


def _changes(old: Evaluation, new: Evaluation) -> tuple[str, ...]:
    source = _RECORDED if old.model.recorded and new.model.recorded else "model"
    names = [source] if old.model.identity != new.model.identity else []
    if old.signature != new.signature:
        before, after = _parts(old), _parts(new)
        names += [name for name in before | after if before.get(name) != after.get(name)]
    return tuple(dict.fromkeys(_CALLED.get(name, name) for name in names))


def _parts(evaluation: Evaluation) -> dict[str, object]:
    """A digest of each part of the recipe, with the adaptation field by field."""
    recipe = {k: v for k, v in evaluation.recipe.items() if k not in ("adaptation", CANDIDATE)}
    template = {"prompt": own_marks(evaluation.recipe).get("prompt")}
    return {k: digest(v) for k, v in (recipe | asdict(evaluation.adaptation) | template).items()}
