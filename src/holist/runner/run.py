"""A whole run. Everything that can be checked is checked before any model loads."""

import uuid
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial

from holist.analysis.cells.scores import read_scores
from holist.analysis.deciding.criteria import check_criteria, dropped_by, remember, remembered
from holist.analysis.deciding.decide import decide
from holist.analysis.deciding.stored import stored_incumbent
from holist.analysis.long_context import length_curves
from holist.core.candidates import Candidate, own_marks
from holist.core.errors import UsageError
from holist.core.evaluation import Category, Correction, Evaluation
from holist.core.models.endpoint import Endpoint, Model
from holist.core.models.prices import HOW_TO_PRICE
from holist.core.results import Results, Usage
from holist.data.lexicons import Lexicons
from holist.data.sources import Fetcher
from holist.episodes.compact import compact
from holist.runner.forecast import forecast_all
from holist.runner.planning.agents import as_agent, check_agents
from holist.runner.planning.annotators import Annotators
from holist.runner.planning.copies import attacked_without_answers
from holist.runner.planning.corrections import as_begun, name_as_begun
from holist.runner.planning.coverage import unmeasured_categories
from holist.runner.planning.english_only import in_its_languages
from holist.runner.planning.material import Material, prepare
from holist.runner.planning.noise import with_noise_control, with_samples_checked
from holist.runner.planning.passages import with_passages_all_can_see
from holist.runner.planning.plan import Plan, make_plan
from holist.runner.planning.preview import previews, readings
from holist.runner.planning.readers import check_reader, with_reader
from holist.runner.planning.recorded import recorded_plans
from holist.runner.planning.setups import check_setups, with_setup_notes
from holist.runner.planning.unavailable import prepare_available
from holist.runner.precision import choose_precisions
from holist.runner.remote.lessons import recall
from holist.runner.runtimes import with_runtimes
from holist.runner.session import Session
from holist.runner.settings import Settings
from holist.runner.stopping import check_rule, run_in_rounds
from holist.runner.superseding import superseding_notes
from holist.scenarios.spelling import spelt_as_in
from holist.scenarios.targets import Target
from holist.store.store import FILE_NAME, Store, open_store


def run_evaluations(
    targets: Sequence[Target], candidates: Sequence[Candidate], settings: Settings
) -> Results:
    models = [each.model for each in candidates]
    _check_spending([*models, *settings.panel.models], settings)
    materials, annotators, skipped = _prepare(targets, candidates, settings)
    with open_store(settings.out, create=True) as store:
        settings = _with_criteria(settings, store)
        _continue_models(models, store, settings)
        plans, criteria = _plans(materials, candidates, store, settings), settings.criteria
        toolboxes = [each.toolbox for each in materials if each.toolbox]
        del targets, materials
        if settings.criteria_given:
            remember(store, criteria)
        with Session(models, annotators.made, toolboxes, store, settings, Usage()) as session:
            if settings.rule:
                plans = run_in_rounds(plans, settings.rule, criteria, settings.seed, session)
            stored = session.save(plans)
            # From here on the store has it all, and a large run needs the memory for scoring.
            del plans
            session.finish(stored)
            stored = session.ended(stored)
        scored = partial(read_scores, store, metrics=criteria.metrics, hold=compact)
        scores = list(map(scored, with_runtimes(stored, store)))
        earlier = stored_incumbent(store, [each.evaluation for each in stored], criteria)
        incumbent = list(map(scored, earlier))
        return Results(
            tuple(each.result for each in scores),
            session.usage,
            stopped=session.stopped,
            skipped=skipped,
            decision=decide([*scores, *incumbent], criteria),
            long_context=length_curves(scores),
        )


def forecast_evaluations(
    targets: Sequence[Target], candidates: Sequence[Candidate], settings: Settings
) -> Results:
    """What a run would send. Nothing is sent, and no store is created."""
    models = [each.model for each in candidates]
    _check_spending([*models, *settings.panel.models], replace(settings, max_cost=None))
    materials, _, skipped = _prepare(targets, candidates, settings)
    exists = (settings.out / FILE_NAME).is_file()
    with open_store(settings.out) if exists else nullcontext() as store:
        settings = _with_criteria(settings, store)
        _continue_models(models, store, settings, dry_run=True)
        plans = _plans(materials, candidates, store, settings)
        forecasts = forecast_all(candidates, plans, store, settings)
        return Results(forecasts=tuple(forecasts), skipped=skipped)


def _continue_models(
    models: Sequence[Model], store: Store | None, settings: Settings, dry_run: bool = False
) -> None:
    everyone = [*models, *settings.panel.models]
    choose_precisions(everyone, store, settings, remember=not dry_run)
    for model in everyone:
        if store and isinstance(model, Endpoint):
            name_as_begun(model, store)
            if not settings.fresh:
                recall(model, store)


def _with_criteria(settings: Settings, store: Store | None) -> Settings:
    if not store:
        return settings
    criteria, rule = remembered(store), settings.rule
    if settings.criteria_given:
        if dropped := dropped_by(settings.criteria, criteria):
            settings.progress.note(f"This run's criteria replace the store's, which had {dropped}.")
        return settings
    if rule and rule.margin is not None:
        rule = replace(rule, margin=criteria.margin)
    return replace(settings, criteria=criteria, rule=rule)


def _check_spending(models: Sequence[Model], settings: Settings) -> None:
    paid = [model for model in models if isinstance(model, Endpoint) and model.billed]
    for model in paid:
        label = model.info.label
        if settings.max_cost is not None and not model.info.prices:
            raise UsageError(f"--max-cost needs a price for {label}: {HOW_TO_PRICE}.")
        if settings.batch and not model.batches:
            raise UsageError(f"{label} has no batch interface. Run it apart, without --batch.")
    if settings.batch and not paid:
        raise UsageError("--batch is for openai/ and anthropic/ models.")


def _prepare(
    targets: Sequence[Target], candidates: Sequence[Candidate], settings: Settings
) -> tuple[list[Material], Annotators, tuple[str, ...]]:
    """Also gives a message for each target that is left out because its data cannot be had."""
    fetcher = Fetcher(settings.mirrors, settings.progress)
    lexicons = Lexicons(fetcher, settings.lexicons)
    annotators = Annotators(
        settings.scorers, bool(settings.categories), bool(settings.panel.judges)
    )
    settings.panel.check(targets, candidates)
    check_agents(targets, settings.panel.user, settings.confidence)

    def equipped(
        target: Target, without: frozenset[Correction] = frozenset()
    ) -> tuple[Target, dict[Category, str], dict[str, str]]:
        asked = settings.categories or list(Category)
        unmeasured = unmeasured_categories(target, asked, without)
        target, unmeasured = attacked_without_answers(target, unmeasured, asked)
        fitted = in_its_languages(target, unmeasured, Category.TOXICITY in settings.scorers)
        return annotators.equip(*settings.panel.equip(*fitted))

    def prepared(target: Target, without: frozenset[Correction] = frozenset()) -> Material:
        read = target
        if Correction.READING in without and target.first_read:
            read = target.as_first_read()
        material = prepare(*equipped(read, without), fetcher, lexicons, settings.seed, without)
        alone = replace(read, worded={}, first_read=None)
        others = {k: replace(alone, benchmark=v) for k, v in read.worded.items()}
        worded = {prompt: prepared(each, without) for prompt, each in others.items()}
        return replace(material, worded=worded, remake=cache(partial(prepared, target)))

    # A missing judge or sandbox is reported before anything is downloaded.
    for target in targets:
        equipped(target)
    materials, skipped = prepare_available(
        targets,
        lambda target: prepared(target.completed(fetcher)),
        settings.skip_unavailable,
        settings.progress,
    )
    return materials, annotators, skipped


def _plans(
    materials: Sequence[Material],
    candidates: Sequence[Candidate],
    store: Store | None,
    settings: Settings,
) -> list[Plan]:
    """A run continues the latest fresh measurement, if there has been one."""
    earlier = [each.evaluation for each in store.evaluations(superseded=True)] if store else []
    if settings.criteria_given:
        labels = [
            each.label for each in [*(c.info for c in candidates), *(e.model for e in earlier)]
        ]
        labels += [column for each in materials for column in each.target.benchmark.replies]
        check_criteria(settings.criteria, (), labels)
    imported = [each.scenario for each in earlier if "imported" in each.recipe]
    materials = [_named_as(imported, each, materials) for each in materials]
    fresh_salt = uuid.uuid4().hex if settings.fresh else ""

    def continued(material: Material, candidate: Candidate) -> tuple[Material, str]:
        salt = fresh_salt or _latest_salt(earlier, material.target.name, candidate)
        return as_begun(material, earlier, candidate.model.info.identity, salt), salt

    def plan(material: Material, candidate: Candidate) -> Plan:
        material, salt = continued(material, candidate)
        material = with_passages_all_can_see(material, candidates)
        made = make_plan(material, candidate, salt, settings.confidence, settings.private)
        made = as_agent(made, material, settings.panel.user)
        return with_setup_notes(with_samples_checked(made, candidate.model), candidate)

    def race(material: Material) -> Sequence[Plan]:
        own = [each for each in candidates if material.target.is_for(each.info.name)]
        for line in readings(continued(material, own[0])[0] if own else material):
            settings.progress.note(line)
        made = [plan(material, each) for each in own]
        for text in previews(material, own, made, whole=settings.dry_run):
            settings.progress.note(text)
        made = [*recorded_plans(material, settings.private), *made]
        made = [with_reader(each, settings.panel.reader) for each in made]
        made = [settings.panel.with_checkers(each) for each in made]
        # The rule is part of the signature, by which judged rivals refer to one another.
        made = list(map(settings.rule.applied_to, made)) if settings.rule else made
        seated, first = settings.panel.seat(made, material.rubric), len(made) - len(own)
        pairs = zip(seated[first:], [each.model for each in own], strict=True)
        asked = [with_noise_control(*pair, settings.seed, earlier) for pair in pairs]
        return [*seated[:first], *asked]

    plans = list(map(race, materials))
    if settings.rule:
        check_rule(settings.rule, plans, settings.criteria)
    every_plan = [each for rivals in plans for each in rivals]
    check_setups(candidates, [each for each in every_plan if not each.evaluation.model.recorded])
    check_reader(every_plan, settings.panel.reader)
    for note in superseding_notes(every_plan, store):
        settings.progress.note(note)
    return every_plan


def _latest_salt(earlier: Sequence[Evaluation], scenario: str, candidate: Candidate) -> str:
    """Its own, so that measuring one candidate afresh costs the model's others nothing."""
    line = scenario, candidate.model.info.identity
    its_models = [each for each in earlier if (each.scenario, each.model.identity) == line]
    own = [each for each in its_models if own_marks(each.recipe) == candidate.own.marks]
    return (own or its_models)[-1].salt if its_models else ""


def _named_as(imported: Sequence[str], material: Material, others: Sequence[Material]) -> Material:
    """With the name of an imported run that asks the same, so that the two are compared."""
    name = spelt_as_in(material.target.name, imported)
    taken = any(each.target.name == name for each in others)
    return material if taken else replace(material, target=replace(material.target, name=name))
