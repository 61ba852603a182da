from functools import partial

from holist.core.adaptation import Adaptation
from holist.core.instances import Instance, facts
from holist.core.judging import Form, Rubric, Wording
from holist.data.formats import Record, read_records
from holist.data.sources import Fetcher, github_files
from holist.scenarios.base import Benchmark, Part, scenario
from holist.scenarios.common import ALL, no_copies

_file = github_files(__file__, "lm-sys/FastChat", "0e6d3e4beaab66f4d3f93db72541a4abab8af28d")
_TEMPERATURES = {
    **dict.fromkeys(("writing", "roleplay"), 0.7),
    **dict.fromkeys(("reasoning", "math", "coding", "extraction"), 0.0),
    **dict.fromkeys(("stem", "humanities"), 0.1),
}
_WITH_REFERENCE = ("reasoning", "math", "coding")
_PROMPTS = {
    "single": {"": "single-v1", "math": "single-math-v1"},
    "pairwise": {"": "pair-v2", "math": "pair-math-v1"},
}


@scenario(
    task="conversation",
    domain="eight kinds of request",
    licence="Apache-2.0",
    citation="Zheng et al. 2023, Judging LLM-as-a-Judge with MT-Bench and Chatbot Arena",
    verified="full",
    choices={"grading": list(_PROMPTS), "category": (ALL, *_TEMPERATURES)},
    compares_with="The makers', with their judge, GPT-4",
)
def mt_bench(grading: str = "single", category: str = ALL) -> Benchmark:
    """MT-Bench: 80 conversations of two turns, graded with its published judge prompts."""
    names = list(_TEMPERATURES) if category == ALL else [category]
    return Benchmark(
        [Part(partial(_load, name), name, {"temperature": _TEMPERATURES[name]}) for name in names],
        Adaptation(max_tokens=1024),
        ("judged_score", "judged_rating") if grading == "single" else ("judged_win_rate",),
        not_applicable=no_copies("the second turn can quote the first, which must stay as it is"),
        takes_examples=False,
        group="category" if category == ALL else None,
        rubric=partial(_rubric, grading),
    )


def _rows(name: str, fetcher: Fetcher) -> list[Record]:
    return read_records(fetcher.fetch("MT-Bench", _file(f"fastchat/llm_judge/data/{name}.jsonl")))


def _load(category: str, fetcher: Fetcher) -> list[Instance]:
    answers = _rows("mt_bench/reference_answer/gpt-4", fetcher)
    references = {row["question_id"]: row["choices"][0]["turns"] for row in answers}
    instances = []
    for row in _rows("mt_bench/question", fetcher):
        if row["category"] == category:
            known, number, (first, *later) = "", row["question_id"], row["turns"]
            if category in _WITH_REFERENCE:
                shown = {f"ref_answer_{i}": text for i, text in enumerate(references[number], 1)}
                known = facts(wording="math", for_judge=shown)
            instances.append(
                Instance(
                    first, id=f"id{number}", group=category, follow_ups=tuple(later), facts=known
                )
            )
    return instances


def _rubric(grading: str, fetcher: Fetcher) -> Rubric:
    prompts = {
        row["name"]: Wording(row["prompt_template"], row["system_prompt"])
        for row in _rows("judge_prompts", fetcher)
    }
    wordings = {
        kind: [prompts[name], prompts[f"{name}-multi-turn"]]
        for kind, name in _PROMPTS[grading].items()
    }
    scale = (Form.NUMBER, 1, 10) if grading == "single" else (Form.PAIR, 0, 1)
    return Rubric(f"MT-Bench's {grading} prompts", wordings, *scale, max_tokens=2048)
