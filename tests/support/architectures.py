"""Tiny models of each architecture, with windows far shorter than the tests' prompts, and jobs."""

import random
from dataclasses import replace

import pytest
import torch
import transformers

from holist.backends.hf.jobs import Generation, Scoring
from holist.core.models.requests import Generate, Prompt
from holist.data.devices import choose_device
from support import tiny

SLIDING, FULL, LINEAR = "sliding_attention", "full_attention", "linear_attention"
_WINDOWED = {"sliding_window": 6, "layer_types": [SLIDING, FULL, SLIDING], "num_hidden_layers": 3}
_DELTA = {
    "layer_types": [LINEAR, FULL],
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
}
_LATENT = {"kv_lora_rank": 8, "q_lora_rank": 8, "qk_rope_head_dim": 8, "qk_nope_head_dim": 4}
_LATENT |= {"v_head_dim": 6, "num_key_value_heads": 4, "first_k_dense_replace": 1}
_LATENT |= {"n_routed_experts": 4, "n_group": 2, "topk_group": 1}
SETTINGS = {
    "cohere2": _WINDOWED,
    "deepseek_v3": _LATENT,
    "deepseek_v32": _LATENT | {"index_topk": 64, "index_head_dim": 16, "index_n_heads": 2},
    "exaone4": _WINDOWED | {"sliding_window": 20},
    "falcon_h1": {"mamba_d_ssm": 32, "mamba_n_heads": 4, "mamba_d_head": 8, "mamba_d_state": 8}
    | {"mamba_chunk_size": 16},
    "gemma2": _WINDOWED | {"attn_logit_softcapping": 1.5, "query_pre_attn_scalar": 4},
    "gemma3_text": _WINDOWED | {"query_pre_attn_scalar": 4},
    "gemma4_text": {
        "sliding_window": 6,
        "layer_types": [SLIDING, FULL] * 2,
        "num_hidden_layers": 4,
        "num_kv_shared_layers": 2,
        "global_head_dim": 16,
        "vocab_size_per_layer_input": tiny.VOCABULARY,
        "hidden_size_per_layer_input": 8,
        "final_logit_softcapping": 5.0,
    },
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": 20},
    "gpt_oss": _WINDOWED,
    "granitemoehybrid": {
        "layer_types": [LINEAR, FULL],
        "mamba_d_head": 16,
        "mamba_d_state": 8,
        "mamba_chunk_size": 64,
    },
    "lfm2": {"layer_types": ["conv", FULL]},
    "lfm2_moe": {"layer_types": ["conv", FULL], "num_dense_layers": 1},
    "llama4_text": {"attention_chunk_size": 7, "floor_scale": 9, "attn_scale": 0.5}
    | {"no_rope_layers": [1, 0, 1], "num_hidden_layers": 3, "intermediate_size_mlp": 48},
    "mamba2": {"num_heads": 8, "n_groups": 1, "state_size": 8, "chunk_size": 16},
    "ministral3": {
        "rope_parameters": {"rope_type": "yarn", "rope_theta": 1e4, "factor": 8.0}
        | {"original_max_position_embeddings": 16, "llama_4_scaling_beta": 0.5}
    },
    "mistral": {"sliding_window": 6},
    "olmo3": _WINDOWED,
    "qwen3_5_moe_text": _DELTA,
    "qwen3_5_text": _DELTA,
    "qwen3_next": _DELTA,
    "starcoder2": {"sliding_window": 6},
}
_EYES = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
_EYES |= {"num_attention_heads": 2}
MULTIMODAL = {
    "gemma3": ("gemma3_text", _EYES | {"image_size": 28, "patch_size": 14}),
    "gemma4": ("gemma4_text", None),
    "llama4": ("llama4_text", _EYES | {"vision_output_dim": 16, "projector_input_dim": 16}),
    "mistral3": ("ministral3", _EYES | {"model_type": "pixtral", "head_dim": 8}),
    "qwen3_5": ("qwen3_5_text", {"depth": 1, "hidden_size": 16, "num_heads": 2}),
}

GPU = choose_device().type
on_each_device = pytest.mark.parametrize(
    "device",
    ["cpu", pytest.param(GPU, id="gpu", marks=pytest.mark.skipif(GPU == "cpu", reason="no GPU"))],
)


def model_of(architecture, **changes):
    if architecture not in MULTIMODAL:
        return tiny.random_model(architecture, **SETTINGS.get(architecture, {}) | changes)
    text, eyes = MULTIMODAL[architecture]
    config = transformers.AutoConfig.for_model(
        architecture, text_config=model_of(text).config.to_dict(), vision_config=eyes
    )
    torch.manual_seed(0)
    return transformers.AutoModelForImageTextToText.from_config(config).eval()


def generation(inputs, max_tokens, ends=(), **settings):
    request = Generate(Prompt(""), max_tokens, **settings)
    return Generation(inputs, request, lambda tokens: "", frozenset(ends), max_tokens)


def branching_jobs(seed, temperature=0.0):
    """Prompts that share prefixes, repeat and contain one another."""
    rng = random.Random(seed)

    def some(least, most):
        return rng.choices(range(3, 9), k=rng.randint(least, most))

    prompts = [some(10, 30)]
    for _ in range(rng.randint(6, 12)):
        parent = rng.choice(prompts)
        prompts.append((parent[: rng.randint(0, len(parent))] + some(0, 12) or [5])[:60])
    ends = rng.sample(range(tiny.VOCABULARY), 30)
    jobs = [Scoring(prompt, some(1, 6)) for prompt in prompts for _ in range(rng.randint(0, 2))]
    jobs += [generation(p, rng.choice([1, 4, 9]), ends, temperature=temperature) for p in prompts]
    rng.shuffle(jobs)
    return jobs


def run(executor, jobs, seed):
    """At a budget that the seed chooses. Gives the notes on the paths that were taken."""
    rng = random.Random(seed)
    executor.budget = replace(
        executor.budget, tokens=rng.choice([17, 40, 512]), rows=rng.choice([2, 5, 64])
    )
    assert sorted(map(id, executor.run(jobs))) == sorted(map(id, jobs))
    return {executor.router.route(job).note for job in jobs}


def assert_plain(model, jobs, tolerance=2e-4):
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
        assert job.logprobs == pytest.approx(expected, abs=tolerance)
