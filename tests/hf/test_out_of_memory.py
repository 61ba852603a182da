"""Carrying on when a pass does not fit in memory."""

import random
from dataclasses import replace

import pytest
import torch

from holist.backends.hf.executor import Executor
from holist.backends.hf.jobs import Scoring
from holist.core.models.requests import Finish
from support import tiny
from support.architectures import generation, model_of


def limited(model, too_large, error=torch.OutOfMemoryError):
    """Makes the model run out of memory on some inputs. Gives the shapes that it has run."""
    shapes = []

    def check(_, arguments, named):
        if too_large(named["input_ids"]):
            raise error("CUDA out of memory")
        shapes.append(tuple(named["input_ids"].shape))

    model.register_forward_pre_hook(check, with_kwargs=True)
    return shapes


def under_way(jobs):
    return sum(bool(job.tokens and not job.finish) for job in jobs)


def test_running_out_of_memory_shrinks_the_batch_but_not_to_one():
    model = tiny.random_model("llama", window=131072)
    executor = Executor(model, share=False)
    shapes = limited(model, lambda tokens: len(tokens) > 4)
    jobs = [Scoring([number, 2, 3], [4]) for number in range(20)]
    assert len(list(executor.run(jobs))) == 20
    assert [rows for rows, _ in shapes[-5:]] == [4] * 5


def test_the_fast_path_carries_on_after_running_out_of_memory():
    model = tiny.random_model("llama")
    executor = Executor(model)
    limited(model, lambda tokens: tokens.numel() > 40)
    jobs = [Scoring([1, 2, number, 5, 6], [7, 8, 9]) for number in range(20)]
    assert len(list(executor.run(jobs))) == 20
    for job in jobs:
        expected = tiny.plain_scores(model, job.context, job.targets)
        assert job.logprobs == pytest.approx(expected, abs=1e-4)


def test_a_request_too_large_for_memory_fails_alone():
    model = tiny.random_model("llama")
    executor = Executor(model, share=False)
    shapes = limited(model, lambda tokens: tokens.shape[1] > 20)
    jobs = [Scoring([1] * length, [2]) for length in (3, 30, 5)]
    list(executor.run(jobs))
    assert [job.reply().finish for job in jobs] == [Finish.STOP, Finish.FAILED, Finish.STOP]
    list(executor.run([Scoring([n] * 18, [2]) for n in range(10)]))
    assert shapes[-1] == (10, 18)


def test_each_further_request_that_is_too_large_is_tried_once():
    def attempts(count):
        model, tried = tiny.random_model("llama"), []
        executor = Executor(model, share=False)
        limited(model, lambda tokens: tried.append(tokens) or tokens.shape[1] > 20)
        jobs = [Scoring([1] * length, [2]) for length in [3, 5, *[30] * count]]
        assert sum(bool(job.error) for job in executor.run(jobs)) == count
        return len(tried)

    assert attempts(20) - attempts(10) == 10


def test_runaway_replies_among_short_ones_do_not_each_repeat_every_halving():
    model, refusals = tiny.random_model("llama"), []
    executor = Executor(model, share=False)
    jobs = [
        generation([3 + n, 5, 5], 40, ends=range(tiny.VOCABULARY) if n % 2 else ())
        for n in range(80)
    ]

    def too_large(_):
        refusals.append(any(len(job.tokens) >= 3 and not job.error for job in jobs))
        return refusals[-1]

    limited(model, too_large)
    assert len(list(executor.run(jobs))) == 80
    assert [bool(job.error) for job in jobs] == [True, False] * 40
    assert sum(refusals) < 2 * 40


def test_a_run_left_at_a_failed_request_keeps_its_budget():
    model = tiny.random_model("llama")
    executor = Executor(model, share=False)
    shapes = limited(model, lambda tokens: tokens.shape[1] > 20)
    run = executor.run([Scoring([1] * n, [2]) for n in (30, 30, 3)])
    next(job for job in run if job.error)
    run.close()
    list(executor.run([Scoring([n] * 18, [2]) for n in range(10)]))
    assert shapes[-1] == (10, 18)


def test_batches_stay_halved_for_long_requests_and_full_for_short_ones():
    model = tiny.random_model("llama")
    executor = Executor(model, share=False)
    shapes = limited(model, lambda tokens: tokens.numel() > 100)
    assert not any(job.error for job in executor.run([generation([n] * 60, 2) for n in (3, 4)]))
    shapes.clear()
    list(executor.run([generation([n] * 50, 2) for n in (5, 6)]))
    assert {rows for rows, _ in shapes} == {1}
    list(executor.run([Scoring([n, 2], [3]) for n in range(40)]))
    assert shapes[-1] == (40, 2)


def test_short_requests_keep_full_batches_beside_long_ones_that_must_run_singly():
    def passes(long_prompts):
        model = tiny.random_model("llama")
        executor = Executor(model)
        long = [generation(prompt, 4) for prompt in long_prompts]
        short = [generation([10 + n, 5], 4) for n in range(60)]
        shapes = limited(model, lambda _: under_way(long) > 1)
        assert [job.error for job in executor.run(short + long)] == [None] * len(short + long)
        return len(shapes), [job.tokens for job in short]

    (alone, expected), (beside, tokens) = passes([]), passes([[3] * 60, [4] * 60])
    assert tokens == expected
    assert beside - alone < 60


@pytest.mark.parametrize("share", [True, False])
def test_batch_sizes_that_fitted_are_kept_for_later_calls(share):
    model, chance, refusals = tiny.random_model("llama"), random.Random(0), []
    executor = Executor(model, share)
    limited(model, lambda tokens: refusals.append(tokens.numel() > 130) or refusals[-1])
    lengths = [int(2 ** chance.uniform(2, 6.6)) for _ in range(32)]

    def refused():
        refusals.clear()
        jobs = [generation(chance.choices(range(3, 200), k=length), 2) for length in lengths]
        assert [job.error for job in executor.run(jobs)] == [None] * len(jobs)
        return sum(refusals)

    assert refused() > 0
    assert refused() == 0


@pytest.mark.parametrize("architecture", ["llama", "lfm2"])
def test_episodes_keep_their_pasts_beside_long_ones_that_must_run_singly(architecture):
    def last_step(most_long):
        model, jobs = tiny.random_model(architecture, window=1024), []
        executor = Executor(model)
        executor.budget = replace(executor.budget, past_bytes=1 << 22)
        limited(model, lambda _: under_way(jobs[:2]) > most_long)
        prompts = [[3 + n] * length for n, length in enumerate([300, 300, 70, 70, 70])]
        for _ in range(3):
            before = executor.computed_tokens
            jobs[:] = [generation(each, 3, goes_on=True) for each in prompts]
            assert [job.error for job in executor.run(jobs)] == [None] * 5
            prompts = [job.inputs + job.tokens + [9] * 5 for job in jobs]
        return executor.computed_tokens - before

    assert last_step(most_long=1) == last_step(most_long=2) < 300


@pytest.mark.parametrize("architecture", ["llama", "lfm2"])
def test_pasts_make_way_for_a_request_that_fits_alone(architecture):
    model, refusals = tiny.random_model(architecture, window=1024), []
    executor = Executor(model)
    pasts = executor.router.sharing.pasts
    list(executor.run([generation([3] * 100, 3, goes_on=True)]))
    room = 1.5 * pasts.nbytes
    jobs = [generation([4 + n] * 100, 3, goes_on=True) for n in range(12)]

    def too_large(_):
        if pasts.nbytes > room and under_way(jobs):
            refusals.append(pasts.nbytes)
            return True
        return under_way(jobs) > 1

    limited(model, too_large)
    assert [job.error for job in executor.run(jobs)] == [None] * 12
    assert len(refusals) == 1


@pytest.mark.parametrize("architecture", ["exaone4", "gpt_neo"])
def test_the_check_past_a_window_reads_its_long_prompts_one_at_a_time(architecture):
    model = model_of(architecture)
    executor = Executor(model)
    limited(model, lambda tokens: tokens.numel() > 150)
    (job,) = executor.run([Scoring([3] * 40, [4])])
    assert executor.router.route(job).path is executor.router.sharing


@pytest.mark.parametrize("error", [torch.OutOfMemoryError, MemoryError])
def test_a_check_that_does_not_fit_says_so_and_the_request_is_answered_plainly(error):
    model = model_of("exaone4")
    executor = Executor(model)
    limited(model, lambda tokens: tokens.shape[1] > 45, error)
    (job,) = executor.run([Scoring([3] * 40, [4])])
    assert job.logprobs == pytest.approx(tiny.plain_scores(model, job.context, [4]), abs=1e-4)
    assert "too little memory to check sharing past its window" in executor.router.route(job).note
