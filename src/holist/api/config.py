"""An evaluation file: a run's targets, models and options, in TOML."""

from pathlib import Path
from typing import Any

from pydantic import Field

from holist.core.errors import UsageError
from holist.data.lexicons import BUNDLED, PUBLISHED
from holist.data.tables.hub import PREFIX as HUB
from holist.data.tomlfile import Strict, read_toml
from holist.scenarios.files.load import READING_KEYS, DataFile, as_data_file
from holist.scenarios.files.rubrics import names_a_file
from holist.scenarios.files.spec import layout_from

_Names = str | list[str]


class _Data(Strict):
    file: str
    name: str | None = None
    input: _Names | None = None
    target: _Names | None = None
    choices: _Names | None = None
    group: str | None = None
    task: str | None = None
    prompt: str | None = None
    system: str | None = None
    labels: list[str] | None = None
    examples: str | None = None
    image: _Names | None = None
    language: str | None = None
    rubric: str | None = None
    scale: str | None = None
    pairwise: bool | None = None
    grades: str | None = None
    graded: _Names | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: bool | None = None
    config: str | None = None
    split: str | None = None
    answer_separator: str | None = None
    answers_are: str | None = None
    decimal: str | None = None


class _Evaluation(Strict):
    targets: list[str] = Field(default_factory=list)
    data: list[_Data] = Field(default_factory=list)
    models: list[str] | None = None
    plugins: list[str] | None = None
    limit: int | None = None
    shots: int | None = None
    trials: int | None = None
    seed: int | None = None
    metrics: _Names | None = None
    max_tokens: int | None = None
    perturbations: _Names | None = None
    strategy: str | None = None
    prompt_variants: int | None = None
    lexicons: dict[str, str] | None = None
    toxicity_model: str | None = None
    scorers: dict[str, str] | None = None
    confidence: str | None = None
    judges: list[str] | None = None
    baseline: str | None = None
    until_decided: bool | None = None
    margin: float | None = None
    precision: float | None = None
    skip_unavailable: bool | None = None
    max_cost: float | None = None
    concurrency: int | None = None
    private: bool | None = None


def read_config(path: Path) -> tuple[list[str | DataFile], dict[str, Any]]:
    """The file's targets, and its options by their names in `run`. Paths start from the file."""
    evaluation = read_toml(path, _Evaluation)

    def located(name: str) -> str:
        return name if name.startswith((HUB, "~")) else (path.parent / name).as_posix()

    def target(name: str) -> str:
        return located(name) if name.endswith((".py", ".conf")) or as_data_file(name) else name

    def model(name: str) -> str:
        provider, _, rest = name.partition("/")
        local = rest.startswith(".") or (provider == "py" and ".py:" in rest)
        if not local or path.parent == Path():
            return name
        return f"{provider}/{'' if path.is_absolute() else './'}{located(rest)}"

    targets: list[str | DataFile] = [target(name) for name in evaluation.targets]
    for data in evaluation.data:
        given = data.model_dump(exclude_none=True)
        file, name = given.pop("file"), given.pop("name", "")
        keys = {key: str(given.pop(key)) for key in READING_KEYS if key in given}
        if "examples" in given:
            given["examples"] = located(given["examples"])
        if names_a_file(given.get("rubric", "")):
            given["rubric"] = located(given["rubric"])
        targets.append(DataFile(located(file), keys, layout_from(**given), name or file))
    if not targets:
        raise UsageError(f"{path} names nothing to run. Add targets = [...] or a [[data]] section.")

    options = evaluation.model_dump(exclude_none=True, exclude={"targets", "data"})
    for key, locate in (("plugins", located), ("models", model), ("judges", model)):
        if key in options:
            options[key] = list(map(locate, options[key]))
    for kind, choice in options.get("lexicons", {}).items():
        options["lexicons"][kind] = choice if choice in (BUNDLED, PUBLISHED) else located(choice)
    return targets, options
