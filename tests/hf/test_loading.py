import pytest
import torch
import transformers

from holist import HolistError
from holist.backends.hf.cpu import kernels, tuning
from holist.backends.registry import connect_all
from holist.core.models.requests import Generate, Prompt, Score
from support import tiny
from support.architectures import model_of
from support.scripted import define, run


def test_whatever_could_change_a_reply_asks_again(tmp_path):
    define([("Sky?", "blue"), ("Grass?", "green")])
    chat = tiny.tokenizer(template=tiny.TEMPLATE)
    tiny.save(tmp_path / "m", tiny.random_model("llama", 256), chat)

    def requests(options="", target="quiz", **more):
        return run(target, f"hf/./m,{options}", **more).usage.requests

    assert requests() == 2
    assert requests() == requests("label=other") == requests("dtype=float32") == 0
    for options in ("dtype=bfloat16", "chat=false", "system=Be brief.", "window=100"):
        assert requests(options) == 2, options
    assert requests(target="quiz:temperature=0.5") == requests(max_tokens=3) == 2
    tiny.save(tmp_path / "m", tiny.random_model("llama", 256, seed=1), chat)
    assert requests() == 2


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("hf/./checkpoint-90", "Did you mean 'checkpoint-900'"),
        ("hf/./checkpoint-900,dtpye=float16", "Did you mean 'dtype'"),
        ("hf/./checkpoint-900,dtype=bfloat", "Did you mean 'bfloat16'"),
        ("hf/./checkpoint-900,chat=true", "no chat template"),
        ("hf/./checkpoint-900,system=Hello", "not used as a chat model"),
        ("hf/./checkpoint-900,revision=v2", "has no revisions"),
        ("hf/./checkpoint-900,float16", "key=value"),
        ("hff/./checkpoint-900", "Did you mean 'hf/./checkpoint-900'"),
        ("openai-community/gpt2", "hf/openai-community/gpt2"),
        ("gpt2", "hf/gpt2"),
    ],
)
def test_a_mistake_in_a_model_s_name_gets_its_fix(tmp_path, model, message):
    (tmp_path / "checkpoint-900").mkdir()
    (tmp_path / "checkpoint-900/config.json").write_text("{}")
    with pytest.raises(HolistError, match=message):
        connect_all([model])


def test_models_of_one_name_are_told_apart(tiny_model):
    models = [tiny_model, tiny_model, f"{tiny_model},dtype=bfloat16", f"{tiny_model},label=mine"]
    labels = [backend.info.label for backend in connect_all(models)]
    assert labels == [tiny_model, f"{tiny_model},dtype=bfloat16", "mine"]
    with pytest.raises(HolistError, match="label 'x'"):
        connect_all([f"{tiny_model},label=x", f"{tiny_model},label=x,dtype=bfloat16"])


def test_a_folder_s_size_is_known_without_loading_it(tmp_path):
    model = tiny.random_model("llama")
    assert tiny.backend(tmp_path, model).info.parameters == model.num_parameters()


def test_missing_weights_are_refused_rather_than_made_up(tmp_path):
    config = tiny.random_model("llama", tie_word_embeddings=False).config
    backend = tiny.backend(tmp_path, transformers.AutoModel.from_config(config))
    with pytest.raises(HolistError, match=r"lacks weights.*lm_head"):
        tiny.ask(backend, Generate(Prompt("Hi"), 1))


def test_a_checkpoint_without_a_tokenizer_is_refused(tmp_path):
    tiny.random_model("gpt2").save_pretrained(tmp_path / "bare")
    with pytest.raises(HolistError, match="tokenizer"):
        tiny.ask(connect_all(["hf/./bare"])[0], Generate(Prompt("Hi"), 1))


@pytest.mark.parametrize(
    ("options", "message"), [("device=nonsense", "device"), ("window=999", "128")]
)
def test_what_the_model_cannot_do_is_refused(tmp_path, options, message):
    backend = tiny.backend(tmp_path, tiny.random_model("llama"), options=options)
    with pytest.raises(HolistError, match=message):
        tiny.ask(backend, Generate(Prompt("Hi"), 1))


@pytest.mark.parametrize("fault", ["absent", "wrong"])
def test_private_kernels_that_are_absent_or_wrong_are_not_used(monkeypatch, fault):
    def forward(self, inputs):
        if fault == "absent":
            raise AttributeError("_linear_pointwise")
        return torch.zeros(1)

    monkeypatch.setattr(kernels.PackedLinear, "forward", forward)
    monkeypatch.setattr(tuning, "_SPEEDUP_FOR_PACKING", 0)
    model = tiny.random_model("llama")
    tuning.speed_up(model)
    assert not any(isinstance(layer, kernels.PackedLinear) for layer in model.modules())


@pytest.mark.parametrize("architecture", ["mistral3", "qwen3_5", "gemma3"])
def test_a_multimodal_checkpoint_without_its_processor_shares_for_text(tmp_path, architecture):
    backend = tiny.backend(tmp_path, model_of(architecture))
    (reply,) = tiny.ask(backend, Score(Prompt("The sky is very"), " blue"))
    expected = tiny.plain_scores(model_of(architecture), b"The sky is very", list(b" blue"))
    assert reply.logprobs == pytest.approx(expected, abs=2e-4)
    assert "computed once" in reply.notes[0]
