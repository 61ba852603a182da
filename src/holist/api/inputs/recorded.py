"""Whether a run's options and models go with its recorded replies."""

from collections.abc import Sequence

from holist.core.candidates import Candidate
from holist.core.errors import UsageError
from holist.options.base import declared, given_in
from holist.options.run import RunOptions
from holist.scenarios.targets import Target

_FOR_ASKING = """system_file prompt_file shots trials max_tokens temperature top_p perturbations
    prompt_variants strategy confidence examples fresh timed executor""".split()


def check_without_models(targets: Sequence[Target], options: RunOptions) -> None:
    given = given_in(options, RunOptions)
    for name in (each for each in _FOR_ASKING if given.get(each)):
        raise UsageError(
            f"{declared(RunOptions)[name].flag} has no effect on replies that are recorded. Remove "
            "it, or add a model with -m."
        )
    for target in targets:
        if not target.benchmark.replies:
            raise UsageError(f"{target.name} has no recorded replies. Name a model with -m.")
        if target.benchmark.adaptation.shots:
            raise UsageError(
                f"Examples have no effect on the recorded replies of {target.name}. Remove them, "
                "or add a model with -m."
            )


def check_labels(targets: Sequence[Target], candidates: Sequence[Candidate]) -> None:
    columns = {column for target in targets for column in target.benchmark.replies}
    for label in sorted(columns & {each.label for each in candidates}):
        raise UsageError(
            f"A model and a column of --replies are both called '{label}'. Give the model another "
            "name with ,label=NAME."
        )
