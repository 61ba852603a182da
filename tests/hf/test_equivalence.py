"""The fast path, and the plain one, against one ordinary forward pass for each request."""

import random
from dataclasses import replace
from functools import partial

import pytest
import torch
import transformers

from holist.adapters.presets import multiple_choice
from holist.adapters.prompts import Prompter
from holist.backends.hf.attention import SplitTreeAttention, TreeAttention
from holist.backends.hf.cpu.kernels import PackedLinear, SigmoidGelu, onednn_attention
from holist.backends.hf.cpu.tuning import fuse_activations, pack_linear_layers
from holist.backends.hf.cpu.widening import WidenedProducts
from holist.backends.hf.equivalence import SHAREABLE
from holist.backends.hf.executor import Executor
from holist.backends.hf.jobs import Generation, Scoring
from holist.backends.registry import connect_all
from holist.core.instances import Instance, options_with_answer
from holist.core.models.requests import Generate, Prompt
from holist.data.pretrained import choose_device
from support import tiny

LONG_ROPE = {
    "rope_type": "longrope",
    "rope_theta": 1e4,
    "short_factor": [1.0] * 4,
    "long_factor": [4.0] * 4,
    "original_max_position_embeddings": 16,
}
UNSHAREABLE = {
    "encoder-decoder": ("t5", {}),
    "sliding window": ("mistral", {"sliding_window": 6}),
    "sliding-window": ("gemma2", {"sliding_window": 6}),
    "bloom": ("bloom", {}),
    "recurrent|mamba": ("mamba", {}),
    "rwkv": ("rwkv", {"attention_hidden_size": 32, "rescale_every": 0}),
}

GPU = choose_device().type
on_each_device = pytest.mark.parametrize(
    "device",
    ["cpu", pytest.param(GPU, id="gpu", marks=pytest.mark.skipif(GPU == "cpu", reason="no GPU"))],
)


def branching_jobs(seed, temperature=0.0):
    """Prompts that share prefixes, repeat and contain one another."""
    rng = random.Random(seed)

    def some(least, most):
        return rng.choices(range(3, 9), k=rng.randint(least, most))

    prompts = [some(1, 30)]
    for _ in range(rng.randint(6, 14)):
        parent = rng.choice(prompts)
        prompts.append((parent[: rng.randint(0, len(parent))] + some(0, 12) or [5])[:60])
    ends = frozenset(rng.sample(range(tiny.VOCABULARY), 30))
    jobs = [Scoring(prompt, some(1, 6)) for prompt in prompts for _ in range(rng.randint(0, 2))]
    for prompt in prompts:
        request = Generate(Prompt(""), rng.choice([1, 4, 9]), temperature)
        jobs.append(Generation(prompt, request, lambda tokens: "", ends, request.max_tokens))
    rng.shuffle(jobs)
    return jobs


def assert_plain(model, jobs):
    for job in jobs:
        if isinstance(job, Scoring):
            expected = tiny.plain_scores(model, job.context, job.targets)
        else:
            logprobs = tiny.plain_logprobs(model, job.inputs, job.tokens)
            assert job.tokens == logprobs.argmax(dim=-1).tolist()
            ended = job.tokens[-1] in job.end_tokens
            assert ended or len(job.tokens) == job.max_new_tokens
            assert not job.end_tokens.intersection(job.tokens[:-1])
            expected = logprobs.amax(dim=-1).tolist()[: len(job.tokens) - ended]
        assert job.logprobs == pytest.approx(expected, abs=1e-4)


def run(executor, jobs, seed):
    rng = random.Random(seed)
    executor.budget = replace(
        executor.budget, tokens=rng.choice([17, 40, 512]), rows=rng.choice([2, 5, 64])
    )
    assert sorted(map(id, executor.run(jobs))) == sorted(map(id, jobs))


@pytest.mark.parametrize("architecture", sorted(SHAREABLE))
@on_each_device
def test_sharing_gives_the_plain_answers(architecture, device):
    executor = Executor(tiny.random_model(architecture).to(device))
    assert executor.notes == ()
    untouched = tiny.random_model(architecture)
    for seed in range(6):
        jobs = branching_jobs(f"{architecture}{seed}")
        run(executor, jobs, seed)
        assert_plain(untouched, jobs)


@pytest.mark.parametrize("architecture", sorted(SHAREABLE))
@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN here")
def test_packed_weights_give_the_plain_answers(architecture):
    model = tiny.random_model(architecture)
    executor = Executor(model)
    pack_linear_layers(model)
    fuse_activations(model)
    executor._path.tree_attention = partial(TreeAttention, kernel=onednn_attention)
    assert any(isinstance(layer, PackedLinear) for layer in model.modules())
    jobs = branching_jobs(architecture)
    run(executor, jobs, 0)
    assert_plain(tiny.random_model(architecture), jobs)


@pytest.mark.parametrize("architecture", ["gpt2", "llama", "gpt_bigcode"])
@pytest.mark.parametrize("attention", [TreeAttention, SplitTreeAttention])
@pytest.mark.parametrize("pack", [70, 200])
def test_long_trunks_and_packs_of_several_blocks_give_the_plain_answers(
    architecture, attention, pack
):
    rng = random.Random(pack)

    def some(least, most):
        return rng.choices(range(3, 40), k=rng.randint(least, most))

    trunks = [some(90, 230), some(90, 230)]
    jobs = [Scoring(trunk + some(0, 80), some(1, 30)) for trunk in trunks for _ in range(9)]
    jobs.append(Scoring([5], some(300, 300)))
    executor = Executor(tiny.random_model(architecture, window=512))
    executor._path.tree_attention = attention
    executor.budget = replace(executor.budget, tokens=pack)
    list(executor.run(jobs))
    assert_plain(tiny.random_model(architecture, window=512), jobs)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch has no oneDNN here")
def test_a_packed_output_layer_is_not_blurred_by_what_all_logits_share():
    def with_large_logits():
        model = tiny.random_model("llama", tie_word_embeddings=False).requires_grad_(False)
        model.lm_head.weight += 1000
        return model

    model, tokens = with_large_logits(), list(range(3, 40))
    pack_linear_layers(model)
    exact = with_large_logits().double()(torch.tensor([tokens])).logits.log_softmax(dim=-1)
    found = model(torch.tensor([tokens])).logits.double().log_softmax(dim=-1)
    assert torch.allclose(found, exact, rtol=0, atol=1e-4)


def test_the_sigmoid_form_of_gelu_is_gpt2s_activation():
    inputs = torch.cat([torch.linspace(-30, 30, 1001), torch.tensor([-1e9, 1e9])])
    expected = transformers.activations.NewGELUActivation()(inputs.double()).tolist()
    assert SigmoidGelu()(inputs).tolist() == pytest.approx(expected, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("architecture", ["gpt2", "llama", "t5", "bloom"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_with_widened_products_stays_near_float32(architecture, dtype):
    executor = Executor(tiny.random_model(architecture).to(dtype))
    executor._arithmetic = WidenedProducts()
    jobs, reference = branching_jobs(0), tiny.random_model(architecture).to(dtype).float()
    for job in executor.run(jobs):
        assert not torch.overrides.has_torch_function((torch.zeros(1),))
        context, targets = (
            (job.context, job.targets) if isinstance(job, Scoring) else (job.inputs, job.tokens)
        )
        expected = tiny.plain_scores(reference, context, targets)[: len(job.logprobs)]
        assert job.logprobs == pytest.approx(expected, abs=40 * torch.finfo(dtype).eps)


def test_a_widened_layer_rounds_once():
    torch.manual_seed(0)
    layer = torch.nn.Linear(8, 5000, dtype=torch.bfloat16).requires_grad_(False)
    inputs = torch.randn(2, 3, 8).bfloat16()
    with WidenedProducts():
        found = layer(inputs)
    exact = inputs.double() @ layer.weight.double().T + layer.bias.double()
    assert found.dtype == torch.bfloat16
    assert torch.allclose(found.double(), exact, rtol=2**-8, atol=1e-6)


@pytest.mark.parametrize("reason", UNSHAREABLE)
@on_each_device
def test_other_models_are_batched_plainly_and_say_so(reason, device):
    architecture, changes = UNSHAREABLE[reason]
    executor = Executor(tiny.random_model(architecture, **changes).to(device))
    (note,) = executor.notes
    assert note.startswith("Plain batching")
    assert any(words in note for words in reason.split("|"))
    untouched = tiny.random_model(architecture, **changes)
    for seed in range(3):
        jobs = branching_jobs(seed)
        run(executor, jobs, seed)
        assert_plain(untouched, jobs)


def test_positions_that_depend_on_length_are_neither_shared_nor_padded():
    changes = {"rope_parameters": LONG_ROPE, "original_max_position_embeddings": 16}
    executor = Executor(tiny.random_model("phi3", **changes))
    assert "depends on the prompt's length" in executor.notes[0]
    jobs = [Scoring(list(range(length)), [7, 8]) for length in (3, 9, 40)]
    list(executor.run(jobs))
    assert_plain(tiny.random_model("phi3", **changes), jobs)


def test_a_model_that_ignores_positions_fails_the_check_at_start_up():
    model = tiny.random_model("gpt2")
    model.register_forward_pre_hook(
        lambda _, arguments, named: (arguments, named | {"position_ids": None}), with_kwargs=True
    )
    assert "changed its answers" in Executor(model).notes[0]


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


@pytest.mark.real_model
@pytest.mark.parametrize(
    ("name", "dtype", "tolerance"),
    [
        ("openai-community/gpt2", "float32", 1e-3),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "float32", 1e-3),
        ("EleutherAI/pythia-70m", "float64", 1e-3),
        # In float32 this model's plain pass is itself up to 2e-3 from its float64 values.
        ("EleutherAI/pythia-70m", "float32", 5e-3),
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
        assert reply.notes == ()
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
