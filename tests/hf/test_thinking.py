"""Thinking through chat templates: model-written ones, and the makers' where they can be had."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
import transformers

from holist.backends.hf import jobs
from holist.backends.hf.options import LocalOptions
from holist.backends.hf.prompts.encoding import Encoder
from holist.backends.registry import connect_all
from holist.core.errors import UsageError
from holist.core.hashing import digest
from holist.core.models.requests import Finish, Generate, Prompt, Score
from holist.text.completions import split_completion
from support import tiny
from support.command import python
from support.tiny import TEMPLATE

MARKERS = """<think> </think> [THINK] [/THINK] [INST] [/INST] <|im_start|> <|im_end|> <|end|>
<|start|> <|channel|> <|message|> <|return|> <|turn> <turn|>
<|channel> <channel|> <|think|>""".split()
QUESTION = Prompt("Capital?", chat=True)
THOUGHT = "Norway's,\nnot Rome."
FINAL = "<|channel|>final<|message|>"


def template(opening="", last="", cue="", end="<end>"):
    """`last` goes before the last answer, and `cue` after the request for one."""
    return (
        opening + "{% for m in messages %}<{{ m.role }}>"
        "{% if m.role == 'assistant' and loop.last %}" + last + "{% endif %}"
        "{{ m.content }}" + end + "{% endfor %}"
        "{% if add_generation_prompt %}<assistant>" + cue + "{% endif %}"
    )


@dataclass
class Family:
    file: str
    """In llama.cpp's models/templates."""
    stand_in: str
    thinks: str
    skips: str
    """What the model writes before an answer, when it thinks and when it does not."""
    end: str
    options: str = ""


EMPTY = "{{ '<think>\\n\\n</think>\\n\\n' }}"
FAMILIES = {
    "qwen3": Family(
        "Qwen-Qwen3-0.6B.jinja",
        template(
            "", EMPTY, "{% if enable_thinking is false %}" + EMPTY + "{% endif %}", "<|im_end|>"
        ),
        f"<think>\n{THOUGHT}\n</think>\n\n",
        "<think>\n\n</think>\n\n",
        "<|im_end|>",
    ),
    "gpt-oss": Family(
        "openai-gpt-oss-120b.jinja",
        template("Effort: {{ reasoning_effort | default('some') }}", FINAL, end="<|return|>"),
        f"<|channel|>analysis<|message|>{THOUGHT}<|end|><|start|>assistant{FINAL}",
        FINAL,
        "<|return|>",
    ),
    "gemma 4": Family(
        "google-gemma-4-31B-it.jinja",
        template(
            "{{ '<|think|>' if enable_thinking }}",
            cue="{{ '<|channel>thought\\n<channel|>' if not enable_thinking }}",
            end="<turn|>",
        ),
        f"<|channel>thought\n{THOUGHT}<channel|>",
        "<|channel>thought\n<channel|>",
        "<turn|>",
        "enable_thinking=true",
    ),
    "magistral": Family(
        "mistralai-Ministral-3-14B-Reasoning-2512.jinja",
        template("Muse between [THINK] and [/THINK], then reply.", end="</s>"),
        f"[THINK]{THOUGHT}[/THINK]",
        "[THINK][/THINK]",
        "</s>",
    ),
}
QWEN3, GPT_OSS, GEMMA_4, _ = FAMILIES.values()


def tokenizer_with(source, markers=MARKERS):
    tokenizer = tiny.tokenizer(template=source)
    tokenizer.add_tokens(markers, special_tokens=True)
    return tokenizer


def reciting(folder, tokenizer, text, options="", **arguments):
    """A model that says `text` after the question, by position alone: a token out of place is
    all but impossible."""
    asked = [{"role": "user", "content": QUESTION.input}]
    prompt = tokenizer.apply_chat_template(asked, add_generation_prompt=True, **arguments)
    script = tokenizer.encode(text, add_special_tokens=False)
    first, width = len(prompt["input_ids"]) - 1, len(script) + 8
    sizes = {"vocab_size": len(tokenizer), "n_embd": width, "n_layer": 1, "n_head": 1}
    model = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(**sizes, tie_word_embeddings=False)
    )
    model.config.eos_token_id = model.generation_config.eos_token_id = tokenizer.eos_token_id
    with torch.no_grad():
        for weight in model.parameters():
            weight.zero_()
        model.transformer.ln_f.weight.fill_(1)
        for step, token in enumerate(script):
            model.transformer.wpe.weight[first + step, step] = 1
            model.lm_head.weight[token, step] = 8
    return tiny.backend(folder, model, tokenizer, options)


@pytest.fixture(params=["model-written", "real"])
def source_of(request):
    if request.param == "model-written":
        return lambda family: family.stand_in
    if not (folder := os.environ.get("HOLIST_TEST_TEMPLATES")):
        pytest.skip("HOLIST_TEST_TEMPLATES does not name llama.cpp's models/templates")
    return lambda family: Path(folder, family.file).read_text("utf-8")


def check_thinking(folder, tokenizer, family):
    arguments = {"enable_thinking": True} if family.options else {}
    said = f"{family.thinks}Oslo{family.end}more"
    backend = reciting(folder, tokenizer, said, family.options, **arguments)
    (reply,) = tiny.ask(backend, Generate(QUESTION, 7, stop=("\n",)))
    assert (reply.text, reply.thinking, reply.finish) == ("Oslo", THOUGHT, Finish.STOP)
    assert "".join(reply.tokens) == "Oslo"


def check_labels(folder, tokenizer, said, options="", **arguments):
    backend = reciting(folder, tokenizer, said, options, **arguments)
    right, wrong = tiny.ask(
        backend, *(Score(QUESTION, c, complete=True) for c in (" Oslo", " Rome"))
    )
    assert len(right.logprobs) == len(tokenizer.encode("Oslo", add_special_tokens=False)) + 1
    assert sum(right.logprobs) > -0.1 > -10 > sum(wrong.logprobs)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_thinking_has_an_allowance_and_is_no_part_of_the_answer(tmp_path, source_of, family):
    check_thinking(tmp_path, tokenizer_with(source_of(family)), family)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_labels_are_scored_where_a_final_answer_goes(tmp_path, source_of, family):
    arguments = {"enable_thinking": True} if family.options else {}
    tokenizer, said = tokenizer_with(source_of(family)), f"{family.skips}Oslo{family.end}"
    check_labels(tmp_path, tokenizer, said, family.options, **arguments)


@pytest.mark.parametrize("family", [QWEN3, GEMMA_4], ids=["qwen3", "gemma 4"])
def test_with_thinking_off_labels_follow_the_prompt(tmp_path, source_of, family):
    tokenizer, said = tokenizer_with(source_of(family)), f"Oslo{family.end}"
    check_labels(tmp_path, tokenizer, said, "enable_thinking=false", enable_thinking=False)


@pytest.mark.real_model
@pytest.mark.parametrize("system", ["", "Be brief."])
def test_a_real_tokenizer_s_labels_follow_the_block_that_it_writes_with_thinking_off(system):
    tokenizer = transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM3-3B")
    asked = [{"role": "user", "content": QUESTION.input}]
    off = tokenizer.apply_chat_template(
        asked, add_generation_prompt=True, enable_thinking=False, tokenize=False
    )
    encoder = Encoder(tokenizer, transformers.LlamaConfig(), LocalOptions(system=system), set())
    job = encoder.job(Score(QUESTION, " Oslo", complete=True))
    assert tokenizer.decode(job.context).endswith(off.rpartition(QUESTION.input)[2])
    assert tokenizer.decode(job.targets) == "Oslo<|im_end|>"


@pytest.mark.parametrize(
    ("last", "closing"),
    [("", "\n</think>\n\n"), ("<think>{{ m.reasoning_content }}</think>", "</think>")],
)
def test_an_opened_block_is_closed_as_the_template_closes_it(tmp_path, last, closing):
    check_labels(tmp_path, tokenizer_with(template("", last, "<think>")), f"{closing}Oslo<end>")


def test_a_question_that_holds_a_special_token_is_scored_in_the_same_place(tmp_path):
    backend = reciting(tmp_path, tokenizer_with(GPT_OSS.stand_in), f"{FINAL}Oslo")
    (reply,) = tiny.ask(backend, Score(Prompt("Ca<end>?", chat=True), "Oslo"))
    assert sum(reply.logprobs) > -0.1


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_a_reply_that_runs_out_while_thinking_is_cut_off(tmp_path, family):
    said = f"{family.thinks}Oslo{family.end}"
    backend = reciting(tmp_path, tokenizer_with(family.stand_in), said, "thinking_tokens=14")
    (reply,) = tiny.ask(backend, Generate(QUESTION, 1))
    assert (reply.text, reply.finish, reply.output_tokens) == ("", Finish.LENGTH, 15)
    assert reply.thinking.startswith("Norwa")


@pytest.mark.parametrize("thought", [THOUGHT, ""])
def test_a_model_that_thinks_unannounced_is_given_an_allowance_and_asked_again(tmp_path, thought):
    tokenizer = tokenizer_with(TEMPLATE, ["[THINK]", "[/THINK]"])
    backend = reciting(tmp_path, tokenizer, f"[THINK]{thought}[/THINK]Oslo<end>")
    label, whole, cut = tiny.ask(
        backend, Score(QUESTION, "A"), Generate(QUESTION, 5), Generate(QUESTION, 3)
    )
    assert (whole.text, whole.thinking, whole.finish) == ("Oslo", thought, Finish.STOP)
    assert (cut.text, cut.finish, len(label.logprobs)) == ("Osl", Finish.LENGTH, 1)
    (forbidden,) = connect_all([f"hf/{tmp_path},thinking_tokens=0"])
    assert tiny.ask(forbidden, Generate(QUESTION, 5))[0].output_tokens == 5


SWITCHED = template(cue="<think>{{ '</think>' if '/no_think' in messages|string }}")


def encoder_for(source, system=""):
    options = LocalOptions(system=system)
    return Encoder(tokenizer_with(source), transformers.LlamaConfig(), options, set())


def reply_of(encoder, prompt, said):
    job = encoder.job(Generate(prompt, 7, stop=("\n",)))
    for token in said.encode():
        if not job.finish:
            job.accept(token, 0)
    return job.reply()


@pytest.mark.parametrize(
    ("system", "prompt"),
    [
        ("/no_think", QUESTION),
        ("", Prompt("Capital?", chat=True, system="/no_think")),
        ("", Prompt("Capital? /no_think", chat=True)),
    ],
)
def test_any_message_may_switch_thinking_off(system, prompt):
    encoder = encoder_for(SWITCHED, system)
    reply = reply_of(encoder, prompt, "Oslo\n")
    assert (reply.text, reply.thinking) == ("Oslo", "")
    assert encoder.job(Score(prompt, "Oslo")).context == encoder.job(Generate(prompt, 1)).inputs


@pytest.mark.parametrize(
    ("cue", "closing"),
    [
        ("Here are my reasoning steps:\n", "[BEGIN FINAL RESPONSE]"),
        ("<ifm|think>\n", "</ifm|think>"),
        ("<think:other>", "</think:other>"),
    ],
)
def test_thinking_that_an_unlisted_marker_opens_is_no_answer(cue, closing):
    encoder = encoder_for(template(cue=f"{{{{ {cue!r} }}}}"))
    reply = reply_of(encoder, QUESTION, f"{THOUGHT}{closing}Oslo\nmore")
    assert (reply.text, reply.thinking, reply.finish) == ("Oslo", THOUGHT, Finish.STOP)
    assert bytes(encoder.job(Score(QUESTION, "Oslo")).context[-len(closing) :]) == closing.encode()


def test_stop_strings_inside_thinking_cost_no_splitting(monkeypatch):
    splits = []
    monkeypatch.setattr(
        jobs, "split_completion", lambda *given: splits.append(1) or split_completion(*given)
    )
    reply = reply_of(encoder_for(SWITCHED), QUESTION, "Hm.\n" * 200 + "</think>Oslo\n")
    assert reply.text == "Oslo"
    assert len(splits) < 20


def connected(source, options=""):
    Path("m").mkdir(exist_ok=True)
    Path("m/config.json").write_text("{}")
    Path("m/chat_template.jinja").write_text(source)
    return connect_all([f"hf/./m,{options}"])[0]


def keeps_released_identity(source, system=""):
    info = connected(source, system and f"system={system}").info
    then = {
        "revision": info.revision,
        "dtype": "float32",
        "chat": True,
        "system": system,
        "share": True,
    }
    return info.identity == digest(["hf", then])


def test_only_the_replies_that_were_misread_are_asked_again(source_of):
    assert not any(keeps_released_identity(source_of(each)) for each in FAMILIES.values())
    assert keeps_released_identity(TEMPLATE)
    assert keeps_released_identity(template(cue="<think>"))
    assert keeps_released_identity(template(cue="<think></think>"))
    assert keeps_released_identity(SWITCHED)
    assert keeps_released_identity(SWITCHED, "Be brief.")
    assert not keeps_released_identity(SWITCHED, "/no_think")
    assert not keeps_released_identity(template(cue="<ifm|think>"))


def test_knowing_a_model_s_identity_does_not_import_torch():
    connected(QWEN3.stand_in)
    code = (
        "import sys; from holist.backends.registry import connect_all;"
        "connect_all(['hf/./m,enable_thinking=true']); print('torch' in sys.modules)"
    )
    assert python(code).out.strip() == "False"


def test_template_arguments_reach_the_prompt_and_the_identity(tmp_path, source_of):
    source, option = source_of(GPT_OSS), "template.reasoning_effort="
    said = f"{FINAL}Oslo<|return|>"
    check_labels(tmp_path, tokenizer_with(source), said, f"{option}low", reasoning_effort="low")
    options = ("", f"{option}low", f"{option}high")
    infos = [connected(source, each).info for each in options]
    assert (
        len({each.identity for each in infos}) == len({each.request_digest for each in infos}) == 3
    )


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (TEMPLATE, "enable_thinking=false", "never reads 'enable_thinking'. Remove"),
        (QWEN3.stand_in, "template.enable_think=true", "Did you mean 'enable_thinking'"),
        (QWEN3.stand_in, "template.think=true", "never reads 'think'"),
        (QWEN3.stand_in, "template.role=user", "never reads 'role'"),
        (QWEN3.stand_in, "enable_thinking=false,chat=false", "not used as a chat model"),
        (QWEN3.stand_in, "enable_thinkin=false", "Did you mean 'enable_thinking'"),
        ("{% if %}", "template.a=1", "cannot be read"),
    ],
    ids=range(7),
)
def test_an_argument_that_cannot_apply_is_refused(source, options, message):
    with pytest.raises(UsageError, match=message):
        connected(source, options)
