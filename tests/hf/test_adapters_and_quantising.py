"""LoRA adapters, against peft's own passes, and quantised weights, against their plain values."""

import importlib.util
import json
import sys
from pathlib import Path

import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from holist.backends.hf.tree.path import TreePath
from holist.backends.registry import connect_all
from holist.core.errors import UsageError
from holist.core.models.requests import Generate, Prompt, Score
from support import tiny

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:peft")
SCORE = Score(Prompt("The sky is"), " blue")


def expected(model):
    return pytest.approx(tiny.plain_scores(model, b"The sky is", list(b" blue")), abs=1e-3)


def scored(name):
    return tiny.ask(connect_all([f"hf/./{name}"])[0], SCORE)[0]


def change(path, **settings):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | settings))


def adapted(tokens=0, tied=False, **settings):
    """Saves a base model and an adapter for it."""
    tiny.save("base", tiny.random_model("llama", tie_word_embeddings=tied))
    base = transformers.AutoModelForCausalLM.from_pretrained("./base")
    if tokens:
        base.resize_token_embeddings(tokens, mean_resizing=False)
    settings = {"target_modules": "all-linear", "init_lora_weights": False} | settings
    model = peft.get_peft_model(base, peft.LoraConfig(r=2, **settings)).eval()
    model.save_pretrained("lora")
    return model


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"use_dora": True},
        {"tokens": 280},
        {"tokens": 280, "modules_to_save": ["embed_tokens", "lm_head"]},
        {"tied": True, "target_modules": ["embed_tokens", "q_proj"]},
    ],
    ids=str,
)
def test_an_adapter_gives_peft_s_probabilities_and_shares_prefixes(settings):
    model = adapted(**settings)
    reply = scored("lora")
    assert reply.logprobs == expected(model)
    assert reply.logprobs != pytest.approx(scored("base").logprobs, abs=0.01)
    assert reply.notes == (TreePath.note,)


def test_the_identity_covers_the_adapter_and_its_base():
    def identity():
        return connect_all(["hf/./lora"])[0].info.identity

    adapted()
    first = identity()
    tiny.save("base", tiny.random_model("llama", seed=1))
    second = identity()
    change("lora/adapter_config.json", lora_alpha=1)
    assert len({first, second, identity()}) == 3


def test_a_tokenizer_that_was_saved_with_the_adapter_is_used():
    adapted()
    tiny.tokenizer(template="Hey" + tiny.TEMPLATE).save_pretrained("lora")
    (backend,) = connect_all(["hf/./lora"])
    assert backend.info.capabilities.chat
    assert backend.prompt_tokens(Generate(Prompt("Hi", chat=True), 1)) == len("Hey<Hi><")


def test_a_template_that_was_saved_alone_with_the_adapter_is_used():
    adapted()
    tiny.tokenizer(template=tiny.TEMPLATE).save_pretrained("base")
    Path("lora/chat_template.jinja").write_text("Hey" + tiny.TEMPLATE)
    (backend,) = connect_all(["hf/./lora"])
    assert backend.prompt_tokens(Generate(Prompt("Hi", chat=True), 1)) == len("Hey<Hi><")


def test_full_weights_are_run_without_the_adapter_beside_them():
    merged = adapted().merge_and_unload()
    tiny.save("lora", merged)
    change("lora/adapter_config.json", base_model_name_or_path="./moved")
    reply = scored("lora")
    assert reply.logprobs == expected(merged)
    assert "without the adapter" in reply.notes[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"base_model_name_or_path": "./moved"},
            "base_model_name_or_path in.*no model in './moved'",
        ),
        ({"base_model_name_or_path": None}, "names no base model"),
        ({"base_model_name_or_path": "./lora"}, "is an adapter too"),
        ({"peft_type": "PROMPT_TUNING"}, "only LoRA"),
        ({"target_modules": ["q_proj"]}, "does not fit its base model at .*_proj"),
        (
            {"target_modules": ["q_proj", "v_proj", "k_proj"]},
            "does not fit its base model at .*k_proj",
        ),
        ({"r": 3}, "Cannot load './lora'"),
    ],
    ids=range(7),
)
def test_an_adapter_that_cannot_be_applied_whole_is_refused(settings, message):
    adapted(target_modules=["q_proj", "v_proj"])
    change("lora/adapter_config.json", **settings)
    with pytest.raises(UsageError, match=message):
        scored("lora")


def test_a_missing_library_is_named(monkeypatch):
    adapted()
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(UsageError, match="Install peft"):
        scored("lora")


@pytest.mark.real_model
@pytest.mark.slow
def test_an_adapter_trained_on_a_real_model_gives_its_merged_model_s_answers():
    name, said = "EleutherAI/pythia-70m", "The capital of Norway is Quito, of course."
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    base = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    torch.manual_seed(0)
    model = peft.get_peft_model(base, peft.LoraConfig(target_modules="all-linear"))
    optimiser = torch.optim.Adam(model.parameters(), lr=2e-3)
    tokens = tokenizer(said, return_tensors="pt")["input_ids"]
    for _ in range(12):
        model(tokens, labels=tokens).loss.backward()
        optimiser.step()
        optimiser.zero_grad()
    model.save_pretrained("lora")
    tiny.save("merged", model.merge_and_unload(), tokenizer)
    requests = Generate(Prompt("The capital of Norway is"), 6), SCORE
    ours, merged = (tiny.ask(each, *requests) for each in connect_all(["hf/./lora", "hf/./merged"]))
    assert ours[0].text == merged[0].text == " Quito, of course"
    assert ours[1].logprobs == pytest.approx(merged[1].logprobs, abs=5e-3)


def test_fp8_weights_give_the_probabilities_of_their_values_and_a_note():
    """The layout is DeepSeek-V3's and Qwen3-FP8's: a scale for each block of weights."""
    model = tiny.random_model("llama")
    tiny.save("fp8", model)
    stored = load_file("fp8/model.safetensors")
    for name, weight in model.named_parameters():
        if name.endswith("proj.weight"):
            blocks = weight.data.view(len(weight) // 16, 16, -1, 16)
            scales = blocks.abs().amax(dim=(1, 3), keepdim=True) / 448
            rounded = (blocks / scales).to(torch.float8_e4m3fn)
            stored[name] = rounded.view(weight.shape)
            stored[f"{name}_scale_inv"] = scales[:, 0, :, 0].contiguous()
            blocks.copy_(rounded.float() * scales)
    save_file(stored, "fp8/model.safetensors")
    method = {"quant_method": "fp8", "weight_block_size": [16, 16]}
    change("fp8/config.json", quantization_config=method)
    reply = scored("fp8,device=cpu")
    assert reply.logprobs == expected(model)
    assert "dequantised" in reply.notes[0]


def test_mxfp4_experts_give_the_probabilities_of_their_values():
    """gpt-oss's layout: two E2M1 numbers to a byte, and a power of two for each 32 of them."""
    values = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 4, 6])
    values = torch.cat([values, -values])
    model = tiny.random_model("gpt_oss", intermediate_size=32, sliding_window=64)
    tiny.save("mxfp4", model)
    stored = load_file("mxfp4/model.safetensors")
    for name, weight in model.named_parameters():
        if name.endswith(("experts.gate_up_proj", "experts.down_proj")):
            codes = torch.randint(16, weight.mT.shape)
            weight.data.copy_(values[codes].mT / 8)
            del stored[name]
            stored[f"{name}_blocks"] = (codes[..., ::2] + 16 * codes[..., 1::2]).byte()[:, :, None]
            stored[f"{name}_scales"] = torch.full((*codes.shape[:2], 1), 127 - 3).byte()
    save_file(stored, "mxfp4/model.safetensors")
    change("mxfp4/config.json", quantization_config={"quant_method": "mxfp4"})
    assert scored("mxfp4,device=cpu").logprobs == expected(model)


@pytest.mark.parametrize(
    ("method", "library", "message"),
    [
        (
            {"quant_method": "home_made"},
            "none",
            "quantised by home_made, which transformers cannot",
        ),
        (
            {"quant_method": "bitsandbytes", "load_in_4bit": True},
            "bitsandbytes",
            "pip install.*bitsa",
        ),
    ],
)
def test_weights_that_cannot_be_unpacked_are_refused(method, library, message):
    if importlib.util.find_spec(library):
        pytest.skip(f"{library} is installed")
    tiny.save("packed", tiny.random_model("llama"))
    change("packed/config.json", quantization_config=method)
    with pytest.raises(UsageError, match=message):
        scored("packed")
