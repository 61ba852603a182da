"""What is particular to a GPU, as far as a CPU can show it."""

from types import SimpleNamespace

import pytest
import torch
import transformers
from accelerate import dispatch_model

from holist.backends.hf import logits
from holist.backends.hf.budgets import accelerator_budget
from holist.backends.hf.executor import Executor
from holist.backends.hf.jobs import Scoring
from holist.backends.hf.tree import packs
from holist.backends.hf.tree.path import TreePath
from holist.data import devices, pretrained
from holist.data.devices import among_cards
from support import tiny
from support.architectures import assert_plain, branching_jobs, generation, model_of
from support.architectures import run as run_jobs
from support.scripted import define, run

GB = 10**9
LLAMA_8B = transformers.LlamaConfig(vocab_size=128256, hidden_size=4096)


@pytest.mark.parametrize(
    ("weights", "free", "device_map"),
    [
        (16, [80, 80], {"": 0}),
        (16, [10, 80], {"": 1}),
        (140, [80], {"": 0}),
        (120, [80, 80], "balanced"),
    ],
)
def test_a_model_is_spread_only_if_no_one_card_holds_it(weights, free, device_map):
    placed = among_cards(weights * GB, [each * GB for each in free])
    assert placed["device_map"] == device_map
    assert set(placed.get("max_memory", {0, 1})) == {0, 1}


def test_a_model_that_all_the_cards_cannot_hold_is_refused_before_it_loads(tmp_path, monkeypatch):
    monkeypatch.setattr(pretrained, "placement", lambda _, size: among_cards(size, [1000, 1000]))
    backend = tiny.backend(tmp_path, model_of("llama"))
    with pytest.raises(Exception, match=r"the GPUs have room for .* dtype=bfloat16"):
        backend.run_alone(generation([3], 1).request)


def test_budgets_follow_free_memory_and_leave_some_of_it():
    small, large, two = (
        accelerator_budget(LLAMA_8B, 2, [each * GB for each in free])
        for free in ([6], [62], [62, 6])
    )
    assert small.tokens < large.tokens
    assert small.rows < large.rows
    assert (two.tokens, two.cache_bytes) == (small.tokens, 2 * small.cache_bytes)
    logits_bytes = small.tokens * LLAMA_8B.vocab_size * 2
    assert logits_bytes + small.cache_bytes + small.past_bytes < 6 * GB


@pytest.mark.parametrize("architecture", ["llama", "gpt_oss"])
def test_a_pack_has_one_attention_call_a_layer(monkeypatch, architecture):
    calls, attention = [], packs.scaled_dot_product_attention

    def counted(query, *rest, **named):
        calls.append(len(query))
        return attention(query, *rest, **named)

    monkeypatch.setattr(packs, "scaled_dot_product_attention", counted)
    model = model_of(architecture, window=512)
    executor = Executor(model)
    calls.clear()
    jobs = [Scoring([first], [5] * 100) for first in range(5)]
    with torch.inference_mode():
        list(TreePath(model).run(jobs, executor.budget))
    assert calls == [4] * model.config.num_hidden_layers
    assert_plain(model, jobs)


@pytest.mark.parametrize("architecture", ["gpt_oss", "lfm2"])
def test_sharing_works_through_the_hooks_that_spread_a_model(architecture):
    model = dispatch_model(model_of(architecture), {"": "cpu"}, force_hooks=True)
    jobs = branching_jobs(0)
    assert "computed once" in run_jobs(Executor(model), jobs, 0).pop()
    assert_plain(model_of(architecture), jobs)


def test_noise_drawn_on_the_device_gives_the_same_distribution_whatever_the_batch(monkeypatch):
    monkeypatch.setattr(logits, "noise_on_host", logits.noise_on_device)
    scores = torch.tensor([[0.0, 1.0, 2.0, -1.0]])

    def drawn(seeds):
        jobs = [generation([3], 1, temperature=2.0, seed=seed) for seed in seeds]
        logits.advance(scores.expand(len(jobs), -1), jobs)
        return [job.tokens[0] for job in jobs]

    tokens = drawn(range(2000))
    shares = torch.bincount(torch.tensor(tokens)) / len(tokens)
    assert shares.tolist() == pytest.approx((scores[0] / 2).softmax(0).tolist(), abs=0.035)
    assert drawn(range(50, 70)) == tokens[50:70]


@pytest.fixture
def saved_in_bfloat16(tmp_path, monkeypatch):
    """Gives a function that runs it, perhaps as if there were a GPU, and lists what was loaded."""
    define([("Sky?", "blue"), ("Grass?", "green")])
    tiny.save(tmp_path / "m", model_of("llama", window=256).bfloat16())
    loaded, start = [], Executor.__init__

    def recorded(self, model, *rest):
        loaded.append(model.dtype)
        start(self, model, *rest)

    def running(options="", gpu=False):
        loaded.clear()
        present = SimpleNamespace(type="cuda" if gpu else "cpu")
        monkeypatch.setattr(devices, "choose_device", lambda: present)
        run("quiz", f"hf/{tmp_path / 'm'},{options}", metrics="accuracy")
        return loaded.copy()

    monkeypatch.setattr(Executor, "__init__", recorded)
    return running


def test_a_gpu_uses_the_checkpoint_s_precision_and_its_replies_never_pass_for_float32(
    saved_in_bfloat16,
):
    assert saved_in_bfloat16(gpu=True) == [torch.bfloat16]
    assert saved_in_bfloat16(gpu=True) == saved_in_bfloat16("dtype=bfloat16") == []
    assert saved_in_bfloat16(gpu=False) == []
    assert saved_in_bfloat16("dtype=float32", gpu=True) == [torch.float32]


def test_a_store_that_was_begun_in_float32_resumes_on_a_gpu(saved_in_bfloat16):
    assert saved_in_bfloat16() == [torch.float32]
    assert saved_in_bfloat16(gpu=True) == []
