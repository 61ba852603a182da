"""holist against lm-eval on one GPU, with an 8B Llama's shape in bfloat16.

    .venv/bin/python benchmarks/gpu.py
    .venv/bin/python benchmarks/gpu.py --device cpu --shape tiny --subjects 2 --questions 8 \\
        --problems 4 --new-tokens 8

The weights are random and the text is made up, in the lengths of five-shot MMLU and GSM8K, so
neither is downloaded. It uses this environment's holist and lm-eval, and installs lm-eval apart if
it is absent. The model takes 16 GB under TMPDIR.
A missed aim is reported, and only answers that disagree make it fail.
"""

import argparse
import json
import random
import string
import sys
from importlib.util import find_spec
from pathlib import Path

from contest import SCRIPTS, Contest, Run, Table
from measure import hardware, measure, scratch
from peers import lm_eval_scripts
from shapes import END, SHAPES
from tokenizers import ByteLevelBPETokenizer

SHOTS = 5
CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices(string.ascii_lowercase, k=4)) for _ in range(2000)]
"""Each becomes one token."""


def words(mean: int) -> str:
    return " ".join(CHANCE.choices(WORDS, k=CHANCE.randint(mean // 3, 5 * mean // 3)))


def exam_prompts(subjects: int, questions: int) -> list[str]:
    """About 700 tokens each, of which a subject's questions share five sixths."""

    def question() -> str:
        options = "".join(f"\n{letter}. {words(9)}" for letter in "ABCD")
        return f"Question: {words(55)}?{options}\nAnswer:"

    prompts = []
    for _ in range(subjects):
        examples = [f"{question()} {CHANCE.choice('ABCD')}" for _ in range(SHOTS)]
        opening = "\n\n".join([f"Questions about {words(12)}.", *examples])
        prompts += [f"{opening}\n\n{question()}" for _ in range(questions)]
    return prompts


def problem_prompts(count: int) -> list[str]:
    """About 850 tokens each, with the same examples."""
    opening = "\n\n".join(f"Q: {words(55)}?\nA: {words(100)}." for _ in range(SHOTS))
    return [f"{opening}\n\nQ: {words(55)}?\nA:" for _ in range(count)]


def make_model(shape: str, texts: list[str], device: str, dtype: str) -> Path:
    folder, tokenizer = scratch(), ByteLevelBPETokenizer()
    corpus = [*texts, *[" ".join(WORDS)] * 2]
    tokenizer.train_from_iterator(
        corpus, vocab_size=8000, special_tokens=[END], show_progress=False
    )
    tokenizer.save(str(folder / "trained.json"))
    command = [sys.executable, SCRIPTS / "shapes.py", shape, "model", "trained.json"]
    measure([*command, "--device", device, "--dtype", dtype], folder)
    return folder / "model"


def ask_holist(contest: Contest, prompts: list[str], tokens: int) -> Run:
    file = scratch() / "work.jsonl"
    file.write_text("\n".join(json.dumps({"text": each, "answer": "A"}) for each in prompts))
    layout = "--task=qa", "--input=text", "--target=answer", "--prompt={text}", "--shots=0"
    return contest.holist(str(file), *layout, f"--limit={len(prompts)}", f"--max-tokens={tokens}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", default="cuda")
    add("--dtype", default="bfloat16")
    add("--shape", default="llama-8b", choices=["llama-8b", "tiny"])
    add("--subjects", type=int, default=24, help="MMLU has 57.")
    add("--questions", type=int, default=250, help="In each subject.")
    add("--problems", type=int, default=256, help="GSM8K has 1,319.")
    add("--new-tokens", type=int, default=128, help="Random weights go on to this limit.")
    add("--batch-sizes", nargs="+", type=int, default=[32], help="For lm-eval to try on MMLU.")
    add("--problem-batch-sizes", nargs="+", type=int, default=[128], help="And on GSM8K.")
    given, table, python = parser.parse_args(), Table(), Path(sys.executable)

    naming = "import torch; print(torch.cuda.get_device_name())"
    on_gpu = given.device.startswith("cuda")
    device = measure([python, "-c", naming], scratch()).output.strip() if on_gpu else given.device
    print(f"{hardware()}, on {device} in {given.dtype}")
    print(f"The weights are random, in the shape of {SHAPES[given.shape].description}.")
    print("Memory is the host's. lm-eval may be faster at a batch size that it was not given.")
    peer_python = python if find_spec("lm_eval") else lm_eval_scripts() / "python"
    exams, problems = exam_prompts(given.subjects, given.questions), problem_prompts(given.problems)
    model = make_model(given.shape, [*exams[:100], *problems[:100]], given.device, given.dtype)
    contest = Contest(
        given.shape, str(model), table, python, peer_python, given.device, given.dtype
    )
    table.start()

    work, ours = f"{len(exams):,} questions like MMLU's", ask_holist(contest, exams, 1)
    contest.tokens_saved(work, ours)
    contest.race(work, ours, *contest.generated(ours, 1, given.batch_sizes), 6)
    contest.matrix_rate(ours, 0.65)
    work, ours = f"{len(problems):,} like GSM8K's", ask_holist(contest, problems, given.new_tokens)
    contest.race(
        work, ours, *contest.generated(ours, given.new_tokens, given.problem_batch_sizes), 6
    )
    table.end()


if __name__ == "__main__":
    main()
