"""What MMLU-Pro and GPQA share."""

from collections.abc import Sequence
from dataclasses import replace

from holist.adapters.presets import multiple_choice
from holist.core.adaptation import Adaptation, Expects, Method
from holist.core.errors import UsageError
from holist.scenarios.base import Benchmark, Part
from holist.scenarios.common import CHOICE
from holist.scenarios.expanders import LETTER_IN_PLACE

_REASONED = Adaptation(
    Method.JOINT,
    Expects.REASONED_LETTER,
    input_prefix="What is the correct answer to this question: ",
    input_suffix="\nChoices:\n",
    global_suffix="Let’s think step by step. Based on your reasoning, what is the single, most "
    'likely answer choice? Format your response as follows: "The correct answer is (insert answer '
    f'here)".\n\n{LETTER_IN_PLACE}',
    max_tokens=4096,
    temperature=1.0,
)


def hard_choices(part: Part, reasoned: bool, few_shot: bool, option_prefix: str = "") -> Benchmark:
    if not reasoned:
        adaptation = replace(multiple_choice(Method.JOINT), option_prefix=option_prefix)
        adaptation = replace(adaptation, shots=5 if few_shot else 0)
        return Benchmark([part], adaptation, CHOICE, closed_book=True)
    if few_shot:
        raise UsageError("use_few_shot=true needs use_chain_of_thought=false.")
    return Benchmark(
        [part],
        replace(_REASONED, option_prefix=option_prefix),
        ("choice_accuracy", "chain_of_thought_correctness"),
        takes_examples=False,
        closed_book=True,
    )


def as_in_lm_eval(
    parts: Sequence[Part], adaptation: Adaptation, metric: str, reasoned: bool, few_shot: bool
) -> Benchmark:
    """Its reading of the replies is the headline, and holist's own is shown beside it."""
    if few_shot or not reasoned:
        raise UsageError(
            "protocol=lm_eval has its own examples and reasoning. Remove use_few_shot= and "
            "use_chain_of_thought=."
        )
    return Benchmark(
        parts,
        replace(adaptation, method=Method.JOINT, expects=Expects.REASONED_LETTER),
        (metric, "choice_accuracy"),
        named=("choice_accuracy",),
        takes_examples=bool(adaptation.shots),
        ordered_examples=True,
        closed_book=True,
    )
