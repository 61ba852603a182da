"""One target put to one model: its items, their requests and the keys of their replies."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from holist.adapters.confidence import SAMPLES, with_confidence, witnesses
from holist.adapters.fallback import as_generation, cannot_score, for_picking
from holist.core.adaptation import Adaptation, Confidence, Expects, Method
from holist.core.candidates import Candidate
from holist.core.errors import UsageError
from holist.core.evaluation import Category, Evaluation, Item, PlannedItem
from holist.core.models.backend import Capabilities, ModelInfo
from holist.core.models.endpoint import Endpoint, Model
from holist.core.models.requests import Generate, Request
from holist.runner.planning.coverage import why_model_cannot
from holist.runner.planning.cutoffs import cutoff_notes, grouped_by_cutoff
from holist.runner.planning.material import Material
from holist.scenarios.base import no_prose

_CONVERSES = "later turns follow from what the model writes"
_CONSTRAINED = "Structured output was asked for, with the schema."
_CONFIDENCE_NOTES: dict[str, str] = {
    Confidence.STATED: "Confidence is what the model stated, in the same reply as its answer.",
    Confidence.SAMPLED: f"Confidence is the share of {SAMPLES} samples that give the same answer.",
}


@dataclass(frozen=True)
class Plan:
    evaluation: Evaluation
    items: list[Item]
    keys: list[tuple[str, ...]]

    @property
    def has_conversations(self) -> bool:
        return bool(self.evaluation.agent) or any(item.instance.follow_ups for item in self.items)

    @property
    def planned(self) -> Iterator[PlannedItem]:
        return zip(self.items, self.keys, strict=True)

    def requests(self) -> Iterator[tuple[str, Request]]:
        """Each with the key of its reply. An agent's episodes ask for their own."""
        if self.evaluation.agent:
            return
        for item, keys in self.planned:
            if item.reply is None:
                yield from zip(keys, item.asked, strict=True)


def plans_of(model: Model, plans: Sequence[Plan]) -> list[Plan]:
    """Those that it answers, under whatever label."""
    return [plan for plan in plans if plan.evaluation.model.identity == model.info.identity]


def make_plan(
    material: Material, candidate: Candidate, salt: str, confidence: str = "", private: bool = False
) -> Plan:
    model, own = candidate.model, candidate.own
    plain = grouped_by_cutoff(material, model.info)
    material = grouped_by_cutoff(material.in_words_of(own.prompt), model.info)
    target, benchmark = material.target, material.target.benchmark
    capabilities, method = model.info.capabilities, benchmark.adaptation.method
    _check_tools(material, model, candidate.label)
    unmeasured = dict(material.unmeasured)
    if reason := why_model_cannot(target, model.info, material.has_images):
        unmeasured = dict.fromkeys(Category, reason) | unmeasured
    # A conversation goes on from what the model wrote, so it cannot be scored instead.
    if material.has_conversations or (material.has_images and isinstance(model, Endpoint)):
        capabilities = replace(capabilities, scores_text=False)
    falls_back = cannot_score(method, capabilities)
    if method is Method.LABELS and not falls_back:
        unmeasured |= no_prose("the model only scores the labels")
    if falls_back and method is not Method.LABELS:
        material = material.with_each(lambda instance: for_picking(instance, material.seed))

    def fit(adaptation: Adaptation) -> Adaptation:
        adaptation = as_generation(adaptation) if falls_back else adaptation
        if falls_back and method is not Method.LABELS:
            # The run's settings passed over options that were to be scored.
            adaptation = candidate.common.applied_to(adaptation)
        how = "" if Category.CALIBRATION in unmeasured else confidence
        if adaptation.schema and not _why_unconstrained(material, capabilities, how):
            adaptation = replace(adaptation, constrained=True)
        return with_confidence(adaptation, how, capabilities.chat)

    def adapt(adaptation: Adaptation) -> Adaptation:
        return own.applied_to(fit(adaptation))

    adaptation = adapt(benchmark.adaptation)
    scored = "labels" if method is Method.LABELS else "options"
    why = _CONVERSES if material.has_conversations else f"this model cannot score the {scored}"
    notes = [f"Answers were generated and read, since {why}."] if falls_back else []
    notes += [_CONFIDENCE_NOTES[adaptation.confidence]] if adaptation.confidence else []
    if adaptation.schema:
        why = _why_unconstrained(material, capabilities, adaptation.confidence)
        notes += [f"The schema is only in the prompt, since {why}." if why else _CONSTRAINED]
    recipe = own.signed(recipe_of(material, adapt), recipe_of(plain, fit), model.info)
    evaluation = replace(
        evaluation_of(material, candidate.info, recipe, adaptation),
        unmeasured=unmeasured,
        notes=(*material.notes, *notes, *cutoff_notes(material, model.info)),
        private=private,
        salt=salt,
    )
    items = []
    if len(unmeasured) < len(Category):
        items = [_completed(i, adaptation, model) for i in material.items(adapt, capabilities.chat)]
    keys = [tuple(map(evaluation.reply_key, item.requests)) for item in items]
    return Plan(evaluation, items, keys)


def _why_unconstrained(material: Material, capabilities: Capabilities, confidence: str) -> str:
    if not capabilities.follows_schemas:
        return "this model has no structured output"
    if material.toolbox:
        return "many servers make no calls under structured output"
    return "a stated confidence must follow the JSON" if confidence == Confidence.STATED else ""


def _check_tools(material: Material, model: Model, label: str) -> None:
    """A model that is never shown the tools would pass for one that does not care to call them."""
    target = material.target
    if material.offers_tools:
        if why := model.why_no_tools():
            raise UsageError(f"{label} cannot be offered the tools of {target.name}: {why}")
        if material.toolbox and not model.info.capabilities.sees_results:
            raise UsageError(f"To see its calls' results, {label} needs a parameter messages.")
    elif target.benchmark.adaptation.expects is Expects.CALLS and not model.info.is_function:
        raise UsageError(
            f"{target.name} has no tools to offer {label}. Give them with --tools FILE.json, or "
            "in a column named tools."
        )


def evaluation_of(
    material: Material, model: ModelInfo, recipe: Mapping[str, Any], adaptation: Adaptation
) -> Evaluation:
    """With all that follows from the material alone."""
    target = material.target
    return Evaluation(
        scenario=target.name,
        model=model,
        recipe=recipe,
        adaptation=adaptation,
        metrics=tuple(target.benchmark.metrics),
        main_split=target.benchmark.main_split,
        instances=len(material.originals),
        available=sum(section.available for section in material.sections),
        perturbations={each.name: each.category for each in material.perturbations},
        bias_targets=material.bias_targets,
        annotators=material.annotators,
        notes=material.notes,
        command=target.command,
        family=target.family,
        corrections=material.corrections,
    )


def _completed(item: Item, adaptation: Adaptation, model: Model) -> Item:
    if item.instance.recordings or item.instance.tools:
        item = replace(item, instance=replace(item.instance, recordings=(), tools=()))
    if model.info.capabilities.reads_columns and (cells := item.instance.columns):
        asked = [each for each in item.requests if isinstance(each, Generate)]
        requests = (replace(r, prompt=replace(r.prompt, columns=cells.read())) for r in asked)
        item = replace(item, requests=tuple(requests))
    if adaptation.method is Method.LANGUAGE_MODELING:
        assert not isinstance(model, Endpoint)
        return replace(item, requests=tuple(model.windows(item.instance.input)))
    if adaptation.confidence == Confidence.SAMPLED and not item.perturbation:
        return replace(item, requests=item.requests + witnesses(item.requests[0]))
    return item


def recipe_of(material: Material, adapt: Callable[[Adaptation], Adaptation]) -> Mapping[str, Any]:
    """With what was changed for this model, so that its signature shows the difference."""
    asked = material.sections[0].adaptation
    changes = {k: v for k, v in asdict(adapt(asked)).items() if v != getattr(asked, k)}
    named = material.target.benchmark.named
    recipe = {**material.recipe, "metrics": list(named)} if named else material.recipe
    return {**recipe, "adaptation": material.recipe["adaptation"] | changes}
