"""A later step computes only what is new, and rows come and go while others generate."""

import json
import random
from dataclasses import replace
from pathlib import Path

import pytest

import holist
from holist.backends.hf.executor import Executor
from holist.core.models.messages import ASSISTANT, USER, Message
from holist.core.models.requests import Generate, Prompt
from support import tiny
from support.architectures import assert_plain, generation, model_of, on_each_device


def play(executor, seed, episodes=3, steps=4, rewrite=False):
    """Gives all the jobs, and how many distinct tokens they hold."""
    rng = random.Random(seed)

    def some(least, most):
        return rng.choices(range(3, 40), k=rng.randint(least, most))

    opening, every = some(40, 60), []
    prompts = [opening + some(10, 30) for _ in range(episodes)]
    for _ in range(steps):
        jobs = [generation(each, rng.choice([1, 3, 6]), goes_on=True) for each in prompts]
        every += executor.run(jobs)
        said = [
            job.inputs[:-3] + some(2, 6) if rewrite else job.inputs + job.tokens for job in jobs
        ]
        prompts = [each + some(30, 60) for each in said]
    fed = (job.inputs + job.tokens[:-1] for job in every)
    return every, len({tuple(each[: n + 1]) for each in fed for n in range(len(each))})


@pytest.mark.parametrize(
    "architecture", ["llama", "gpt_oss", "gemma4_text", "llama4_text", "granitemoehybrid", "lfm2"]
)
@pytest.mark.parametrize("rewrite", [False, True], ids=["as said", "rewritten"])
@on_each_device
def test_a_later_step_computes_little_more_than_its_new_tokens(architecture, rewrite, device):
    executor = Executor(model_of(architecture, window=1024).to(device))
    executor.budget = replace(executor.budget, tokens=17 if rewrite else 200, rows=2)
    jobs, distinct = play(executor, architecture, rewrite=rewrite)
    assert_plain(model_of(architecture, window=1024), jobs, tolerance=5e-4)
    in_a_tree = "tree" in executor.router.sharing.note
    assert distinct <= executor.computed_tokens <= distinct * (1.01 if in_a_tree else 1.25)


@pytest.mark.parametrize("architecture", ["llama", "lfm2"])
def test_past_the_budget_some_episodes_keep_their_pasts_and_the_rest_start_again(architecture):
    def played(past_bytes):
        executor = Executor(model_of(architecture, window=1024))
        executor.budget = replace(executor.budget, past_bytes=past_bytes)
        jobs, _ = play(executor, 0, episodes=6)
        assert_plain(model_of(architecture, window=1024), jobs, tolerance=5e-4)
        return executor.computed_tokens, executor.router.sharing.pasts.nbytes

    least, needed = played(1 << 30)
    most, none = played(0)
    some, held = played(needed // 2)
    assert none == 0 < held <= needed // 2
    assert least < some < (least + most) / 2


@pytest.mark.parametrize("architecture", ["llama", "lfm2"])
def test_a_past_serves_only_as_far_as_a_prompt_agrees_with_it(architecture):
    executor, opening = Executor(model_of(architecture)), list(range(3, 103))
    for prompts in (
        [[*opening, 5, 6], [*opening, 7, 8]],
        [[*opening[:96], 9], opening[:95] + [4] * 9],
    ):
        jobs = [generation(each, 3, goes_on=True) for each in prompts]
        list(executor.run(jobs))
        assert_plain(model_of(architecture), jobs)


def test_a_timed_request_does_not_profit_from_an_earlier_one_like_it(tmp_path):
    backend = tiny.backend(tmp_path, model_of("llama"), tiny.tokenizer(template=tiny.TEMPLATE))
    history = Message(USER, "Hello there"), Message(ASSISTANT, "Good day")
    request = Generate(Prompt("And now?", chat=True, history=history), 1, goes_on=True)
    backend.run_alone(request)
    before = backend.computed_tokens
    assert backend.run_alone(request).prompt_tokens == backend.computed_tokens - before


def test_nothing_is_kept_for_a_request_that_does_not_go_on():
    executor = Executor(model_of("llama"))
    list(executor.run([generation([3] * 30, 5, goes_on=True)]))
    list(executor.run([generation([3] * 40, 5)]))
    assert executor.router.sharing.pasts.nbytes == 0


@pytest.mark.parametrize("metrics", ["accuracy", "accuracy,efficiency"])
def test_a_conversation_of_ten_turns_computes_its_tokens_once(metrics):
    tiny.save("m", model_of("llama", window=2048), tiny.tokenizer(template=tiny.TEMPLATE))

    more = [f"And what of part {turn}, which follows on? " * 2 for turn in range(9)]
    rows = [{"turns": [f"Question {n}?", *more], "answer": f"Answer {n}"} for n in range(2)]
    Path("talk.jsonl").write_text("\n".join(map(json.dumps, rows)))
    results = holist.run("talk.jsonl", "hf/./m", metrics=metrics, max_tokens=4, progress=False)
    assert 0 < results.usage.computed_tokens < 0.3 * results.usage.prompt_tokens


def test_a_row_is_admitted_as_soon_as_another_has_finished():
    model, widths = model_of("llama"), []
    executor = Executor(model)
    executor.budget = replace(executor.budget, rows=2)
    model.register_forward_pre_hook(
        lambda _, __, named: widths.append(named["input_ids"].shape[1]), with_kwargs=True
    )
    jobs = [generation([3, 4, 5], 21), *(generation([3, 4, 6 + n], 3) for n in range(10))]
    list(executor.run(jobs))
    assert widths[1:] == [2] * 20
    assert_plain(model_of("llama"), jobs)


def test_a_fork_joins_the_rows_that_are_still_generating():
    model, shapes = model_of("lfm2"), []
    executor = Executor(model)
    executor.budget = replace(executor.budget, rows=2)
    model.register_forward_pre_hook(
        lambda _, __, named: shapes.append(tuple(named["input_ids"].shape)), with_kwargs=True
    )
    jobs = [generation([3, 4, 5], 21), *(generation([3, 4, 6, 7 + n], 3) for n in range(10))]
    list(executor.run(jobs))
    assert shapes.count((2, 1)) >= 18
    assert_plain(model_of("lfm2"), jobs)
