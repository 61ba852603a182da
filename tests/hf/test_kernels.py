"""The CPU's own kernels, against the layers that they replace."""

import random
from functools import partial

import pytest
import torch
import transformers

from holist.backends.hf.cpu.attention import BlockAttention, SplitAttention
from holist.backends.hf.cpu.kernels import SigmoidGelu, onednn_attention
from holist.backends.hf.cpu.tuning import pack_linear_layers
from holist.backends.hf.cpu.widening import WidenedProducts
from holist.backends.hf.executor import Executor
from holist.backends.hf.jobs import PassSize, Scoring
from holist.backends.hf.tree.packs import TreeAttention
from support import tiny
from support.architectures import assert_plain, branching_jobs, model_of

ATTENTIONS = [TreeAttention, SplitAttention, partial(BlockAttention, kernel=onednn_attention)]


@pytest.mark.parametrize("architecture", ["gpt2", "gpt_bigcode", "gpt_oss", "llama4_text"])
@pytest.mark.parametrize("attention", ATTENTIONS, ids=["fused", "split", "onednn"])
@pytest.mark.parametrize("pack", [70, 300])
def test_long_trunks_and_packs_of_several_blocks_give_the_plain_answers(
    architecture, attention, pack
):
    rng = random.Random(pack)

    def some(least, most):
        return rng.choices(range(3, 40), k=rng.randint(least, most))

    trunks = [some(90, 230), some(90, 230)]
    jobs = [Scoring(trunk + some(0, 80), some(1, 30)) for trunk in trunks for _ in range(6)]
    jobs.append(Scoring([5], some(300, 300)))
    model = model_of(architecture, window=512)
    path = Executor(model).router.sharing
    path.tree_attention = attention
    with torch.inference_mode():
        list(path.run(jobs, PassSize(pack, 64, 1 << 30)))
    assert_plain(model, jobs)


def test_a_small_job_is_done_before_tuning_would_have_paid():
    model = model_of("llama", window=4096)
    executor = Executor(model)
    list(executor.run([Scoring([3] * 50, [4])]))
    assert executor.tune()
    executor = Executor(model_of("llama", window=4096))
    list(executor.run([Scoring([3] * 3000, [4])]))
    assert not executor.tune()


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
