from collections.abc import Callable
from dataclasses import replace
from functools import partial

from holist.adapters.prompts import WORKING
from holist.core.adaptation import Adaptation
from holist.core.instances import TEST, TRAIN, Instance, facts
from holist.data.formats import Record, stream_records
from holist.data.sources import Fetcher, hub_dataset
from holist.metrics.benchmarks.lm_eval import CUSTOM_EXTRACT
from holist.scenarios.base import HELM, LM_EVAL, PROTOCOLS, Benchmark, Part, scenario
from holist.scenarios.common import ALL, MULTIPLE_CHOICE, options_with_key
from holist.scenarios.families.reasoned import as_in_lm_eval, hard_choices

_HUB = ("TIGER-Lab/MMLU-Pro", "3373e0b32277875b8db2aa555a333b78a08477ea")
_SUBJECTS = """biology business chemistry computer_science economics engineering health history law
    math other philosophy physics psychology""".split()
_THINK = "Let's think step by step. "
_LM_EVAL = Adaptation(
    input_prefix="Question:\n",
    input_suffix="\nOptions:\n",
    output_prefix=f"Answer: {_THINK}",
    output_suffix="\n\n",
    separator="",
    shots=5,
    max_tokens=2048,
    stop=("Question:",),
    chat_turns=True,
)
_ABOUT = (
    f"{MULTIPLE_CHOICE} about {{}}. Think step by step and then finish your answer with "
    '"the answer is (X)" where X is the correct letter choice.\n'
)


@scenario(
    task="question answering",
    domain="exams in 14 fields",
    licence="MIT",
    citation="Wang et al. 2024, MMLU-Pro: A More Robust and Challenging Multi-Task Language "
    "Understanding Benchmark",
    verified="sample",
    choices={"subject": (ALL, *_SUBJECTS), "protocol": PROTOCOLS},
    compares_with="HELM Capabilities, by HELM's metrics; lm-eval's mmlu_pro, with protocol=lm_eval",
)
def mmlu_pro(
    subject: str = ALL,
    use_chain_of_thought: bool = True,
    use_few_shot: bool = False,
    path: str = "",
    protocol: str = HELM,
) -> Benchmark:
    """MMLU-Pro: hard exam questions with up to ten options.

    HELM's protocol has no examples, and samples at temperature 1. lm-eval's has five, and is
    greedy. `path` is a folder of Parquet or JSON Lines files whose names start with validation and
    test.
    """
    if protocol == LM_EVAL:
        subjects = _SUBJECTS if subject == ALL else [subject]
        # They have no names, so that each question weighs the same, as in lm-eval's mean.
        parts = [
            replace(
                _part(_worked, each, path),
                wording={"instructions": _ABOUT.format(each.replace("_", " "))},
            )
            for each in subjects
        ]
        made = as_in_lm_eval(parts, _LM_EVAL, CUSTOM_EXTRACT, use_chain_of_thought, use_few_shot)
        return replace(made, group="subject" if subjects[1:] else None)
    return hard_choices(_part(_instance, subject, path), use_chain_of_thought, use_few_shot)


def _part(read: Callable[[Record, str], Instance], subject: str, path: str) -> Part:
    def load(splits: tuple[str, ...], fetcher: Fetcher) -> list[Instance]:
        instances = []
        for split in splits:
            name = "validation" if split == TRAIN else split
            source = hub_dataset(*_HUB, f"data/{name}-00000-of-00001.parquet")
            data = fetcher.fetch("MMLU-Pro", source, path=path)
            for row in stream_records(data, (f"{name}*.parquet", f"{name}*.jsonl")):
                if subject in (ALL, row["category"].replace(" ", "_")):
                    instances.append(read(row, split))
        return instances

    return Part(partial(load, (TRAIN, TEST)), load_without_examples=partial(load, (TEST,)))


def _instance(row: Record, split: str) -> Instance:
    options = options_with_key(row["options"], "ABCDEFGHIJ".index(row["answer"]))
    return Instance(row["question"], options, split, f"id{row['question_id']}")


def _worked(row: Record, split: str) -> Instance:
    instance = _instance(row | {"options": [each.strip() for each in row["options"]]}, split)
    if split == TEST:
        return replace(instance, group=row["category"])
    working = row["cot_content"].replace(f"A: {_THINK}", "")
    return replace(instance, facts=facts(**{WORKING: working}))
