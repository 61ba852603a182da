"""From a run's models, prompt files and settings to its candidates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from holist.backends.function import FunctionModel
from holist.backends.registry import ModelSpec, connect, parse_model, with_distinct_labels
from holist.core.candidates import SAMPLING, Candidate, Setup
from holist.core.errors import UsageError
from holist.core.models.endpoint import Model
from holist.data.prompt_files import read_prompt, read_prompts
from holist.data.tables.table import abbreviated
from holist.options.base import declared, given_in
from holist.options.run import CandidateOptions, RunOptions

_TEXTS = ("system", "prompt")
_OPTIONS = declared(RunOptions)


@dataclass(frozen=True)
class _Draft:
    """A candidate whose model is not yet connected. The spec has its label."""

    spec: ModelSpec
    own: Setup

    @property
    def model_system(self) -> str:
        """A function's option of that name is only an argument."""
        return "" if self.spec.provider == "py" else self.spec.options.get("system", "")


class Lineup:
    """Reads the prompts, which the targets need before the models are known."""

    def __init__(self, options: RunOptions) -> None:
        self._options = options
        self._common = Setup(**{name: getattr(options, name) for name in SAMPLING})
        self._files: dict[str, dict[str, str]] = {}
        for kind in _TEXTS:
            flag, files = _OPTIONS[f"{kind}_file"].flag, getattr(options, f"{kind}_file")
            if files and getattr(options, kind):
                raise UsageError(f"Give --{kind} or {flag}. To compare them, put each in a file.")
            self._files[kind] = read_prompts(files, flag)
        self._listed = list(map(self._from_section, options.candidates))

    @property
    def prompts(self) -> list[str | None]:
        """The templates in use. None stands for a data file's own wording."""
        wanted = [each.own.prompt for each in self._listed]
        wanted += [None] if self._options.models or not self._listed else []
        if None in wanted and self._files["prompt"]:
            wanted = [*filter(None, wanted), *self._files["prompt"].values()]
        return list(dict.fromkeys(wanted))

    @property
    def reads_columns(self) -> bool:
        """Whether a function among the models takes the other cells of a row."""
        drafts = [
            *(self._with_settings(parse_model(m)) for m in self._options.models),
            *self._listed,
        ]
        functions = (connect(each.spec, None) for each in drafts if each.spec.provider == "py")
        return any(each.info.capabilities.reads_columns for each in functions)

    def system_prompts(self) -> Iterator[str]:
        """The first prompt that a data file shows has only the first of them."""
        for name, text in () if self._options.private else self._files["system"].items():
            yield f"System prompt {name}: {abbreviated(' '.join(text.split()))}"

    def candidates(self, models: Sequence[str]) -> list[Candidate]:
        specs = with_distinct_labels(list(map(parse_model, models)))
        drafts = [*map(self._with_settings, specs), *self._listed]
        for kind, texts in self._files.items():
            if texts and all(kind in each.own.given for each in drafts):
                flag = _OPTIONS[f"{kind}_file"].flag
                raise UsageError(f"{flag} has no effect: every candidate has its own. Remove it.")
        connected = self._connected([each.spec for each in drafts])
        candidates = [
            Candidate(label, model, own, self._common, draft.model_system)
            for draft, model in zip(drafts, connected, strict=True)
            for label, own in self._with_each_file(draft)
        ]
        for label, count in Counter(each.label for each in candidates).items():
            if count > 1:
                raise UsageError(f"Two candidates have the label '{label}'. Give each its own.")
        for each in candidates:
            if isinstance(each.model, FunctionModel):
                each.model.check_takes(self._common.given | each.own.given)
        return candidates

    def _with_settings(self, spec: ModelSpec) -> _Draft:
        """They leave the model's options, so that its identity is the same with any of them."""
        names = spec.options.keys() & {*SAMPLING}
        # A function may have a top_p of its own, which needs no temperature.
        if spec.provider == "py" and names == {"top_p"} and self._common.temperature is None:
            names = set()
        own = Setup(**{name: _OPTIONS[name].from_entry(spec.options[name]) for name in names})
        rest = {key: value for key, value in spec.options.items() if key not in names}
        return _Draft(replace(spec, options=rest), own)

    def _from_section(self, section: CandidateOptions) -> _Draft:
        given = given_in(section, CandidateOptions)
        if section.system == "":
            # To try going without the one that a data file has.
            given["system"] = ""
        draft = self._with_settings(parse_model(given.pop("model", "")))
        spec, settings = draft.spec, given
        if spec.label == f"{spec.provider}/{spec.name}":
            settings = draft.own.given | given
        label = spec.label + "".join(f",{k}={settings[k]:g}" for k in SAMPLING if k in settings)
        for kind in _TEXTS:
            if file := given.pop(f"{kind}_file", None):
                if kind in given:
                    raise UsageError(f"A [[candidate]] has {kind} and {kind}_file. Remove one.")
                given[kind] = read_prompt(file, f"{kind}_file")
                label += f"+{Path(file).stem}"
        spec = replace(spec, label=given.pop("label", label))
        return _Draft(spec, replace(draft.own, **given))

    def _with_each_file(self, draft: _Draft) -> Iterator[tuple[str, Setup]]:
        """Of each kind, unless it has its own. A name joins the label only if there are several."""
        files = {k: texts for k, texts in self._files.items() if texts and k not in draft.own.given}
        for names in product(*files.values()):
            chosen = dict(zip(files, names, strict=True))
            telling = [name for kind, name in chosen.items() if len(files[kind]) > 1]
            texts: dict[str, Any] = {kind: files[kind][name] for kind, name in chosen.items()}
            yield "+".join([draft.spec.label, *telling]), replace(draft.own, **texts)

    def _connected(self, specs: Sequence[ModelSpec]) -> list[Model]:
        """Specs that differ only in their labels get one model, which goes by its own name."""
        bare = [replace(each, label=f"{each.provider}/{each.name}") for each in specs]
        models = {
            first: connect(
                bare[first] if bare.count(bare[first]) > 1 else specs[first],
                self._options.concurrency,
            )
            for first in dict.fromkeys(map(bare.index, bare))
        }
        return [models[bare.index(each)] for each in bare]
