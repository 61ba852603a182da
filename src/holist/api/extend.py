"""The decorators with which users and plugins add to holist. The functions stay callable."""

import inspect
import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial, wraps
from typing import Any, TypeVar, overload

from holist.adapters.strategies import STRATEGIES, Strategy
from holist.backends.function import MARKING, MODELS, Marking
from holist.core.entries import one_of, whole_number
from holist.core.errors import UsageError
from holist.core.evaluation import Category
from holist.core.example import Example
from holist.core.units import OWN_DATA
from holist.data.plugins import described, source_digest
from holist.metrics.base import REGISTER as METRICS
from holist.metrics.catalogue import BUILT_IN as BUILT_IN_METRICS
from holist.metrics.functions import FunctionMetric, source_of
from holist.options.names import REGISTER_AGAIN, names_of
from holist.perturbations.base import Perturbation, Rewriter
from holist.perturbations.sets import BUILT_IN as BUILT_IN_SETS
from holist.perturbations.sets import SETS
from holist.scenarios import base
from holist.scenarios.files.spec import Layout
from holist.scenarios.files.tasks import TASKS
from holist.scenarios.functions import benchmark_from
from holist.scenarios.named_metrics import with_metrics
from holist.scenarios.registry import built_in_names

__all__ = ["Example", "metric", "model", "perturbation", "scenario", "strategy"]

F = TypeVar("F", bound=Callable[..., Any])


@overload
def scenario(function: F, /) -> F: ...
@overload
def scenario(
    *,
    task: str | None = ...,
    prompt: str | None = ...,
    system: str | None = ...,
    labels: Sequence[str] = ...,
    metrics: Sequence[Callable[..., float]] = ...,
    domain: str = ...,
    language: str = ...,
) -> Callable[[F], F]: ...
def scenario(
    function: Callable[..., Iterable[Example]] | None = None,
    /,
    *,
    task: str | None = None,
    prompt: str | None = None,
    system: str | None = None,
    labels: Sequence[str] = (),
    metrics: Sequence[Callable[..., float]] = (),
    domain: str = OWN_DATA,
    language: str = "English",
) -> Any:
    """Marks a function that yields `Example`s as a scenario, which `run` can then take as a target.

    Its parameters can be set after its name, as in `"sums:digits=3"`. `task`, `prompt`, `system`
    and `labels` mean what they do in `run`, and `prompt` shows the input as `{input}`. `metrics`
    are functions marked with `@holist.metric`. `domain` and `language` describe the scenario in
    reports.
    """
    kind = one_of("task", task, TASKS) if task else None
    layout = Layout(task=kind, prompt=prompt, system=system, labels=tuple(labels))

    def register(function: Callable[..., Iterable[Example]]) -> None:
        name = _new_name(function, "scenario", built_in_names())

        @wraps(function)
        def build(**arguments: Any) -> base.Benchmark:
            benchmark = benchmark_from(name, partial(function, **arguments), layout)
            return with_metrics(benchmark, [each.__name__ for each in metrics], name)

        tags = {"task": task or "own task", "domain": domain, "language": language}
        base.scenario(
            **tags, licence="not stated", citation="", verified="full", version=1, choices=None
        )(build)

    return _decorator(function, register)


@overload
def metric(function: F, /) -> F: ...
@overload
def metric(*, headline: bool = ...) -> Callable[[F], F]: ...
def metric(function: Callable[..., float] | None = None, /, *, headline: bool = False) -> Any:
    """Marks a function `(reply, example)` that scores a reply from 0 (worst) to 1 (best).

    Use it by adding it to the `metrics` of a run. With `headline`, it takes the place of the task's
    own measure of accuracy. A parameter named `columns` gets the other cells of the data's row.
    """

    def register(function: Callable[..., float]) -> None:
        name = _new_name(function, "metric", [*BUILT_IN_METRICS, *Category, "all"])
        METRICS[name] = FunctionMetric(
            name=name,
            description=(inspect.getdoc(function) or "A user's own metric.").partition("\n")[0],
            function=function,
            source=source_of(function),
            headline=headline,
        )

    return _decorator(function, register)


@overload
def perturbation(function: F, /) -> F: ...
@overload
def perturbation(*, category: str = ...) -> Callable[[F], F]: ...
def perturbation(
    function: Callable[[str, random.Random], str] | None = None, /, *, category: str = "robustness"
) -> Any:
    """Marks a function `(text, rng)` that alters an input without changing its right answer.

    `rng` is a seeded `random.Random`. Use it by adding it to the `perturbations` of a run.
    `category` is where its scores count: `"robustness"` or `"fairness"`.
    """
    cell = Category(one_of("category", category, (Category.ROBUSTNESS, Category.FAIRNESS)))

    def register(function: Callable[[str, random.Random], str]) -> None:
        name = _new_name(function, "perturbation", BUILT_IN_SETS)

        def rewrite(rng: random.Random, text: str) -> str:
            try:
                changed = function(text, rng)
            except Exception as error:
                raise UsageError(f"The perturbation {name} failed: {described(error)}") from error
            if not isinstance(changed, str):
                raise UsageError(f"The perturbation {name} must return the changed text.")
            return changed

        def build(source: str) -> Rewriter:
            return lambda rng: partial(rewrite, rng)

        SETS[name] = (Perturbation(name, cell, build, {"source": source_digest(function)}),)

    return _decorator(function, register)


@overload
def strategy(function: F, /) -> F: ...
@overload
def strategy(*, max_tokens: int | None = ...) -> Callable[[F], F]: ...
def strategy(
    function: Callable[[str], str] | None = None, /, *, max_tokens: int | None = None
) -> Any:
    """Marks a function that takes each prompt, and returns the one to send in its place.

    Use it as the `strategy` of a run. `max_tokens` lets the model write that much before its
    answer.
    """
    limit = None if max_tokens is None else whole_number("max_tokens", max_tokens, minimum=1)

    def register(function: Callable[[str], str]) -> None:
        name = function.__name__
        STRATEGIES[name] = Strategy(name, function, source_digest(function), limit)

    return _decorator(function, register)


@overload
def model(function: F, /) -> F: ...
@overload
def model(*, ignore: str | Sequence[str] = ...) -> Callable[[F], F]: ...
def model(
    function: Callable[..., Any] | None = None, /, *, ignore: str | Sequence[str] = ()
) -> Any:
    """Marks a function as a model. It takes a prompt, and returns text or an `Output`.

    It may be `async`. Its stored replies are reused until its code changes, or a variable or helper
    function that it uses. `ignore` names the variables and attributes whose changes do not matter,
    such as the time at which the program started.
    """
    if function is None:
        return partial(model, ignore=ignore)
    revisions = source_digest(function), source_digest(function, anywhere=True)
    if not inspect.isfunction(function):
        function = _as_function(function)
    vars(function)[MARKING] = Marking(*revisions, names_of(ignore))
    return _decorator(function, lambda marked: MODELS.update({marked.__name__: marked}))


def _as_function(callable_object: Callable[..., Any]) -> Any:
    """A partial, a method or an object, with a name and room for attributes."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        return callable_object(*arguments, **keywords)

    inner = getattr(callable_object, "func", callable_object)
    call.__name__ = getattr(inner, "__name__", type(inner).__name__)
    vars(call)["__signature__"] = inspect.signature(callable_object)
    return call


def _decorator(function: Callable[..., Any] | None, register: Callable[[Any], None]) -> Any:
    """Lets a decorator be used with or without brackets."""

    def decorate(function: F) -> F:
        register(function)
        # Functions from one factory share a name, which `run` gives back to the one it is passed.
        vars(function)[REGISTER_AGAIN] = partial(register, function)
        return function

    return decorate if function is None else decorate(function)


def _new_name(function: Callable[..., Any], kind: str, taken: Iterable[str]) -> str:
    if function.__name__ in taken:
        raise UsageError(f"holist already has a {kind} named {function.__name__}. Rename yours.")
    return function.__name__
