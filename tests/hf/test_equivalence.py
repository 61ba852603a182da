"""Every path against one ordinary forward pass for each request."""

import random
from dataclasses import replace

import pytest
import torch
import transformers

from holist.adapters.presets import multiple_choice
from holist.adapters.prompts import Prompter
from holist.backends.hf.cpu.kernels import PackedLinear
from holist.backends.hf.cpu.tuning import fuse_activations, pack_linear_layers
from holist.backends.hf.executor import Executor
from holist.backends.hf.forks import state
from holist.backends.hf.forks.path import ForkedPath
from holist.backends.hf.jobs import Generation, Scoring
from holist.backends.hf.routing import TESTED_HYBRIDS, TESTED_IN_A_TREE
from holist.backends.hf.tree.packs import TreeAttention
from holist.backends.hf.tree.path import TreePath
from holist.backends.hf.tree.rows import RowAttention
from holist.backends.registry import connect_all
from holist.core.instances import Instance, options_with_answer
from holist.core.models.requests import Generate
from support import tiny
from support.architectures import (
    MULTIMODAL,
    assert_plain,
    branching_jobs,
    generation,
    model_of,
    on_each_device,
    run,
)

LONG_ROPE = {
    "rope_type": "longrope",
    "rope_theta": 1e4,
    "short_factor": [1.0] * 4,
    "long_factor": [4.0] * 4,
    "original_max_position_embeddings": 24,
}
TESTED = dict.fromkeys(TESTED_IN_A_TREE, TreePath) | dict.fromkeys(TESTED_HYBRIDS, ForkedPath)
TESTED |= {name: TESTED[text] for name, (text, _) in MULTIMODAL.items()}
UNKNOWN = {"exaone4": TreePath}
UNKNOWN |= dict.fromkeys(["bloom", "falcon_h1", "gpt_neo", "mamba2"], ForkedPath)


@pytest.mark.parametrize("architecture", sorted(TESTED))
@on_each_device
def test_sharing_gives_the_plain_answers(architecture, device):
    """First as on a GPU, and then with the kernels that this device is given."""
    model, untouched = model_of(architecture).to(device), model_of(architecture)
    executor = Executor(model)
    executor.router.sharing.tree_attention = TreeAttention
    for seed in range(3):
        if seed == 2 and device == "cpu" and torch.backends.mkldnn.is_available():
            executor.tune()
            if not isinstance(model.get_output_embeddings(), PackedLinear):
                pack_linear_layers(model)
            fuse_activations(model)
        executor._work = -10_000
        jobs = branching_jobs(f"{architecture}{seed}")
        assert run(executor, jobs, seed) == {TESTED[architecture].note}
        assert_plain(untouched, jobs)


@pytest.mark.parametrize("architecture", ["gemma2", "gemma4_text", "gpt_oss", "deepseek_v3"])
def test_forks_give_the_plain_answers_where_the_tree_would_too(architecture):
    executor = Executor(model_of(architecture))
    executor.router.sharing = ForkedPath(executor._model)
    jobs = branching_jobs(architecture)
    run(executor, jobs, 1)
    assert_plain(model_of(architecture), jobs)


@pytest.mark.parametrize("architecture", sorted(UNKNOWN))
@on_each_device
def test_an_unknown_architecture_shares_once_it_has_passed_the_checks(architecture, device):
    assert architecture not in TESTED
    executor, untouched = Executor(model_of(architecture).to(device)), model_of(architecture)
    for seed in range(2):
        jobs = [*branching_jobs(seed), generation([4, 5, 6] * 15, 3)]
        assert run(executor, jobs, seed) == {UNKNOWN[architecture].note}
        assert_plain(untouched, jobs)


def test_a_fault_that_shows_only_past_the_window_sends_long_prompts_to_plain_batches():
    def faulty():
        def by_place_in_the_row(_, arguments, named):
            if (positions := named.get("position_ids")) is not None:
                return arguments, named | {"position_ids": positions.clamp(max=24)}
            return None

        model = model_of("exaone4")
        model.register_forward_pre_hook(by_place_in_the_row, with_kwargs=True)
        return model

    executor = Executor(faulty())
    short, long = Scoring([3, 4] * 5, [5, 6]), Scoring([3, 4, 7] * 12, [5, 6])
    assert run(executor, [short], 0) == {TreePath.note}
    (note,) = run(executor, [long], 0)
    assert "changed its answers in a check past its window of 20 tokens" in note
    assert_plain(model_of("exaone4"), [short, long])


@pytest.mark.parametrize(
    ("architecture", "shares"),
    [("mamba", False), ("exaone4", True), ("falcon_h1", True), ("gpt_oss", True), ("lfm2", True)],
)
def test_rounding_in_half_precision_neither_hides_a_fault_nor_passes_for_one(architecture, shares):
    """Mamba's own code forgets its state when it is fed several tokens after a cache."""
    in_float32 = Executor(model_of(architecture)).router.sharing
    halved = Executor(model_of(architecture).bfloat16()).router.sharing
    assert type(halved) is type(in_float32)
    assert bool(halved) == shares


def test_a_gross_fault_in_generating_alone_is_caught_in_half_precision(monkeypatch):
    def forgetful(self, layer, query, key, value, rules):
        return torch.zeros_like(query).transpose(0, 1)

    monkeypatch.setattr(RowAttention, "attend", forgetful)
    assert isinstance(Executor(model_of("llama").bfloat16()).router.sharing, ForkedPath)


def test_a_cache_that_cannot_be_merged_shares_for_all_but_long_replies(monkeypatch):
    monkeypatch.setattr(state, "_joined", lambda name, longest, parts: longest)
    executor = Executor(model_of("lfm2"))
    jobs, long = branching_jobs(0), [generation([3, 4], 30), generation([5, 6, 7], 30)]
    assert run(executor, jobs, 1) == {ForkedPath.note}
    assert "cannot generate side by side" in run(executor, long, 1).pop()
    assert_plain(model_of("lfm2"), jobs + long)


@pytest.mark.parametrize(
    ("architecture", "changes", "share", "reason"),
    [
        ("t5", {}, True, "encoder-decoder"),
        ("rwkv", {"attention_hidden_size": 32, "rescale_every": 0}, True, "in a check"),
        ("gemma2", {}, False, "share=false"),
        ("qwen3_5_text", {}, False, "share=false"),
    ],
)
@on_each_device
def test_other_models_are_batched_plainly_and_say_so(architecture, changes, share, reason, device):
    executor = Executor(model_of(architecture, **changes).to(device), share)
    for seed in range(2):
        jobs = branching_jobs(seed)
        (note,) = run(executor, jobs, seed)
        assert note.startswith("Plain batching")
        assert reason in note
        assert_plain(model_of(architecture, **changes), jobs)


def test_positions_that_depend_on_length_are_shared_only_below_that_length():
    changes = {"rope_parameters": LONG_ROPE, "original_max_position_embeddings": 24}
    executor = Executor(model_of("phi3", **changes))
    jobs = [Scoring(list(range(length)), [7, 8]) for length in (3, 9, 23, 24, 40)]
    list(executor.run(jobs))
    notes = [executor.router.route(job).note for job in jobs]
    assert notes[:3] == [TreePath.note] * 3
    assert all("prompts of over 24 tokens" in note for note in notes[3:])
    assert_plain(model_of("phi3", **changes), jobs)


def test_a_model_that_ignores_positions_is_kept_out_of_the_tree():
    model = model_of("gpt2")
    model.register_forward_pre_hook(
        lambda _, arguments, named: (arguments, named | {"position_ids": None}), with_kwargs=True
    )
    jobs = branching_jobs(0)
    assert run(Executor(model), jobs, 0) == {ForkedPath.note}
    assert_plain(model_of("gpt2"), jobs)


def test_a_model_that_looks_ahead_does_not_share():
    executor = Executor(model_of("gemma3_text", use_bidirectional_attention=True))
    assert executor.router.sharing is None


def test_a_sample_does_not_depend_on_its_batch_or_on_sharing():
    def sampled(share, seed):
        jobs = branching_jobs(1, temperature=0.9)
        run(Executor(tiny.random_model("llama"), share), jobs, seed)
        return [job.tokens for job in jobs if isinstance(job, Generation)]

    assert sampled(True, 0) == sampled(True, 1) == sampled(False, 2)


def test_each_distinct_prefix_is_computed_once():
    executor = Executor(tiny.random_model("llama"))
    executor.budget = replace(executor.budget, tokens=17)
    jobs = [job for job in branching_jobs(3) if isinstance(job, Scoring)]
    before = executor.computed_tokens
    list(executor.run(jobs))
    prefixes = {tuple(job.inputs[: n + 1]) for job in jobs for n in range(len(job.inputs))}
    assert executor.computed_tokens - before == len(prefixes)


def test_forks_save_most_of_what_the_tree_does_on_few_shot_prompts():
    rng = random.Random(0)

    def some(least, most):
        return rng.choices(range(3, 200), k=rng.randint(least, most))

    subjects = [[3, 4, 5, *some(200, 300)] for _ in range(2)]
    prompts = [examples + some(20, 90) for examples in subjects for _ in range(12)]

    def saved(architecture):
        executor = Executor(model_of(architecture, window=512))
        list(executor.run([generation(prompt, 1) for prompt in prompts]))
        return sum(map(len, prompts)) - executor.computed_tokens

    assert saved("gemma3_text") == saved("llama") >= saved("lfm2") > 0.9 * saved("llama")


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("name", "dtype", "tolerance"),
    [
        ("openai-community/gpt2", "float32", 1e-3),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "float32", 1e-3),
        pytest.param("EleutherAI/pythia-70m", "float64", 1e-3, marks=pytest.mark.slow),
        # In float32 this model's plain pass is itself up to 2e-3 from its float64 values.
        pytest.param("EleutherAI/pythia-70m", "float32", 5e-3, marks=pytest.mark.slow),
    ],
)
@on_each_device
def test_real_models_give_the_plain_answers(name, dtype, tolerance, device):
    if (device, dtype) == ("mps", "float64"):
        pytest.skip("MPS has no float64")

    def question(text, *options):
        return Instance(text, options_with_answer(list(options), options[0]))

    examples = [
        question("What colour is a clear sky?", "blue", "red", "green"),
        question("Which animal barks?", "a dog", "a cat", "a cow"),
    ]
    questions = [
        question("What is the capital of Norway?", "Oslo", "Bergen", "the city of Stockholm"),
        question("What is the capital of Peru, on the Pacific coast?", "Lima", "La Paz", "Quito"),
        question("Why do leaves turn brown?", "they lose chlorophyll", "they lose heat", "rust"),
    ]
    (backend,) = connect_all([f"hf/{name},device={device},dtype={dtype}"])
    chat = backend.info.capabilities.chat
    joint = replace(multiple_choice("multiple_choice_joint"), max_tokens=12, chat_max_tokens=12)
    separate = multiple_choice("multiple_choice_separate_original")
    prompters = [Prompter(joint, examples, chat), Prompter(separate, [], chat)]
    requests = [r for prompter in prompters for q in questions for r in prompter.requests(q)]
    replies = tiny.ask(backend, *requests)
    assert backend.computed_tokens < 0.7 * sum(reply.prompt_tokens for reply in replies)
    backend.close()

    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    for request, reply in zip(requests, replies, strict=True):
        assert reply.notes == (TreePath.note,)
        text = request.prompt.text()
        if chat:
            turns = [{"role": "user", "content": text}]
            text = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        context = tokenizer.encode(text)
        if isinstance(request, Generate):
            output = model.generate(torch.tensor([context]), do_sample=False, max_new_tokens=12)
            targets = [t for t in output[0, len(context) :].tolist() if t != tokenizer.eos_token_id]
            assert reply.text == tokenizer.decode(targets)
        else:
            targets = tokenizer.encode(request.continuation[1:] if chat else request.continuation)
        expected = tiny.plain_scores(model, context, targets)
        assert reply.logprobs == pytest.approx(expected, abs=tolerance)
