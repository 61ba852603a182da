from dataclasses import replace
from functools import partial

from holist.adapters.presets import generation
from holist.core.adaptation import Expects
from holist.core.instances import TRAIN, Instance
from holist.data.formats import read_json, read_text
from holist.data.sources import Fetcher, github_files
from holist.scenarios.base import Benchmark, Part, no_prose, scenario
from holist.scenarios.common import ALL, accepting, no_copies

_file = github_files(
    __file__, "suzgunmirac/BIG-Bench-Hard", "9ee07bd481feebf959a6b59d61ea57bdcf30964d"
)
_SIZES = ("three", "five", "seven")
_TASKS = [
    *"""boolean_expressions causal_judgement date_understanding disambiguation_qa dyck_languages
    formal_fallacies geometric_shapes hyperbaton movie_recommendation multistep_arithmetic_two
    navigate object_counting penguins_in_a_table reasoning_about_colored_objects ruin_names
    salient_translation_error_detection snarks sports_understanding temporal_sequences web_of_lies
    word_sorting""".split(),
    *(f"logical_deduction_{size}_objects" for size in _SIZES),
    *(f"tracking_shuffled_objects_{size}_objects" for size in _SIZES),
]
_THINK = "A: Let's think step by step."


@scenario(
    task="reasoning",
    domain="23 hard BIG-bench tasks",
    licence="MIT",
    citation="Suzgun et al. 2022, Challenging BIG-Bench Tasks and Whether Chain-of-Thought Can "
    "Solve Them",
    verified="sample",
    choices={"task": (ALL, *_TASKS)},
    compares_with="The makers', roughly: answers are found by holist's rules",
)
def bbh(task: str = ALL, use_chain_of_thought: bool = True) -> Benchmark:
    """BIG-Bench Hard, with its three published examples. Its 27 files weigh equally."""
    adaptation = generation(
        "Q", "A", expects=Expects.CONCLUSION, shots=3, stop=("\nQ:",), max_tokens=128
    )
    if use_chain_of_thought:
        sentence = 'Answer only the last question, and end with "So the answer is ...".'
        adaptation = replace(
            adaptation, output_prefix=_THINK, max_tokens=1024, chat_instructions=sentence
        )
    benchmark = Benchmark(
        [],
        adaptation,
        ("conclusion_match",),
        not_applicable=no_prose("the model only works out puzzles")
        | no_copies("changing words or their case would change the puzzles"),
        ordered_examples=True,
    )

    def with_parts(fetcher: Fetcher) -> Benchmark:
        names = _TASKS if task == ALL else [task]
        return replace(
            benchmark, parts=[_part(each, use_chain_of_thought, fetcher) for each in names]
        )

    return replace(benchmark, from_data=with_parts)


def _part(task: str, reasoned: bool, fetcher: Fetcher) -> Part:
    text = read_text(fetcher.fetch(f"BBH's prompt for {task}", _file(f"cot-prompts/{task}.txt")))
    description, *blocks = text.partition("-----\n")[2].strip().split("\n\nQ: ")
    examples = []
    for block in blocks:
        question, working = block.split(f"\n{_THINK}")
        answer = working if reasoned else working.rpartition("the answer is ")[2].removesuffix(".")
        examples.append(Instance(question, accepting(answer), TRAIN))
    return Part(partial(_load, task, examples), task, {"instructions": f"{description}\n"})


def _load(task: str, examples: list[Instance], fetcher: Fetcher) -> list[Instance]:
    rows = read_json(fetcher.fetch(f"BBH's {task}", _file(f"bbh/{task}.json")))["examples"]
    return [*examples, *(Instance(row["input"], accepting(row["target"])) for row in rows)]
