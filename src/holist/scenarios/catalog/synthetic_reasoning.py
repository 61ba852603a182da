from collections.abc import Sequence
from functools import partial

import numpy as np

from holist.adapters.presets import generation
from holist.core.evaluation import Category
from holist.core.instances import TEST, TRAIN, VALID, Instance, Reference
from holist.data.lexicons import BUNDLED
from holist.data.sources import Fetcher
from holist.metrics.answers.matching import EXACT_MATCH_FAMILY
from holist.scenarios.base import Benchmark, Part, no_prose, scenario

_WORDS = """zebra cobra stork penguin shark lion buffalo whale seal eagle horse rat apple peach
    watermelon banana grape kiwi pear strawberry blueberry blackberry""".split()
_VARIABLES, _OPERATORS = "XYZ", "+-*="
_SIZES = {TRAIN: 1000, VALID: 5000, TEST: 5000}
_DECOYS = 3


@scenario(
    task="reasoning",
    domain="symbols",
    language="synthetic",
    licence="generated",
    citation="Wu et al. 2021, LIME: Learning Inductive Bias for Primitives of Mathematical "
    "Reasoning",
    verified="full",
    choices={"mode": ["variable_substitution", "pattern_match", "induction"]},
)
def synthetic_reasoning(mode: str, seed: int = 42) -> Benchmark:
    """Apply, recognise or infer a pattern of variables and operators."""
    instructions = "Please solve the following problem.\n"
    not_perturbed = {Category.ROBUSTNESS: "case and spelling are part of the answer"}
    return Benchmark(
        [Part(partial(_generate, mode, seed))],
        generation("", "Target", instructions=instructions, max_tokens=50),
        ("symbol_match", *EXACT_MATCH_FAMILY),
        not_applicable=no_prose("the model only rearranges symbols") | not_perturbed,
        lexicons=BUNDLED,
    )


def _generate(mode: str, seed: int, _: Fetcher) -> list[Instance]:
    rng = np.random.RandomState(seed)
    instances = []
    for split, size in _SIZES.items():
        for _number in range(size):
            question, answer = _problem(mode, rng)
            instances.append(Instance(question, (Reference(answer),), split))
    return instances


def _problem(mode: str, rng: np.random.RandomState) -> tuple[str, str]:
    def draw(symbols: Sequence[str], fewest: int) -> list[str]:
        return [symbols[rng.randint(len(symbols))] for _ in range(rng.randint(fewest, fewest + 2))]

    def shuffled(items: list[str]) -> list[str]:
        rng.shuffle(items)
        return items

    variables, operators = draw(_VARIABLES, 2), draw(_OPERATORS, 2)
    pattern = shuffled(variables + operators)
    distinct = sorted(set(variables))
    substitutions = [{name: " ".join(draw(_WORDS, 1)) for name in distinct} for _ in range(2)]
    first, second = (
        " ".join(each.get(token, token) for token in pattern) for each in substitutions
    )
    rule = " ".join(pattern)

    if mode == "induction":
        return f"Two results: {first} | {second}", f"Rule: {rule}"
    if mode == "variable_substitution":
        listed = " , ".join(f'{name} by " {words} "' for name, words in substitutions[0].items())
        return f"Rules: {rule} | Substitutions: {listed}", first
    decoys = [" ".join(shuffled(distinct + operators)) for _ in range(_DECOYS)]
    return f"Rules: {' | '.join(shuffled([*decoys, rule]))} | Result: {first}", rule
