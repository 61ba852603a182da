"""Which tokens a request becomes, and which of them are scored."""

import math

import pytest
import torch

import holist
from holist.backends.hf.options import LocalOptions
from holist.backends.hf.prompts.encoding import Encoder
from holist.core.adaptation import Adaptation, Method
from holist.core.instances import Instance
from holist.core.models.messages import Message
from holist.core.models.requests import Finish, Fit, Generate, Preamble, Prompt, Score
from support import tiny
from support.scripted import define, run
from support.tiny import ASSISTANT, END_OF_TURN, START, TEMPLATE, USER

SUNDAY = [("S", "u"), ("Su", "n"), ("Sun", "d"), ("Sund", "a"), ("Sunda", "y"), (" ", "B")]


def encoder(window=128, options=None, **tokenizer):
    config = tiny.random_model("llama", window).config
    return Encoder(tiny.tokenizer(**tokenizer), config, options or LocalOptions(), set())


def test_a_token_that_spans_the_join_is_scored(tmp_path):
    backend = tiny.backend(tmp_path, tiny.random_model("llama"), tiny.tokenizer(SUNDAY))
    (reply,) = tiny.ask(backend, Score(Prompt("Sun"), "day"))
    assert len(reply.logprobs) == 1
    assert -math.inf < reply.logprobs[0] < 0


@pytest.mark.parametrize("merges", [SUNDAY, ()])
def test_a_space_scores_the_same_on_either_side_of_the_join(merges):
    before = encoder(merges=merges).job(Score(Prompt("Answer: "), "B"))
    after = encoder(merges=merges).job(Score(Prompt("Answer:"), " B"))
    assert (before.context, before.targets) == (list(b"Answer:"), after.targets)


@pytest.mark.parametrize("template", [None, TEMPLATE, "<s>" + TEMPLATE])
def test_there_is_exactly_one_start_token(template):
    encode = encoder(wants_start=True, template=template)
    prompt = Prompt("Hi", chat=bool(template))
    for request in (Generate(prompt, 3), Score(prompt, " you")):
        inputs = encode.job(request).inputs
        assert (inputs[0], inputs.count(START)) == (START, 1)


def test_a_tokenizer_that_wants_no_start_token_gets_none():
    assert encoder().job(Generate(Prompt("Hi"), 3)).inputs == list(b"Hi")


def test_only_the_continuation_is_scored_after_shortening(tmp_path):
    model = tiny.random_model("llama", window=4)
    (reply,) = tiny.ask(tiny.backend(tmp_path, model), Score(Prompt("wx\nyz"), "ab"))
    assert reply.fit == Fit(0, characters_cut=3)
    assert reply.logprobs == pytest.approx(tiny.plain_scores(model, b"yz", list(b"ab")), abs=1e-5)


def test_rival_options_follow_the_same_shortened_prompt():
    prompt = Prompt("Q?", preamble=Preamble(examples=("x" * 9,) * 5))
    jobs = [encoder(window=50).job(Score(prompt, text, room=20)) for text in ("a", "b" * 19)]
    assert jobs[0].context == jobs[1].context
    assert jobs[0].fit == Fit(2)


@pytest.mark.parametrize("wants_start", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_model_uniform_over_bytes_needs_eight_bits_a_byte(tmp_path, wants_start, dtype):
    model = tiny.chain_model(window=16)
    with torch.no_grad():
        model.lm_head.weight[256:] = -100
    tiny.save(tmp_path / "uniform", model, tiny.tokenizer(wants_start=wants_start))
    document = "Windows must not split 你好 or ✓ unfairly, and <s> is only text. " * 3
    metrics = ("bits_per_byte", "byte_perplexity")
    define([Instance(document)], Adaptation(Method.LANGUAGE_MODELING), metrics)
    (result,) = run(model=f"hf/./uniform,dtype={dtype}", metrics="accuracy,calibration")
    assert result.metrics["bits_per_byte"].value == pytest.approx(8.0, abs=1e-5)
    assert result.metrics["byte_perplexity"].value == pytest.approx(256, abs=1e-2)
    assert result.metrics["confidence"].value == pytest.approx(1 / 256, abs=1e-6)
    assert result.instances == 1
    assert next(holist.export())["scores"]["bits_per_byte"] == pytest.approx(8.0, abs=1e-5)


@pytest.mark.parametrize("wants_start", [False, True])
def test_windows_score_each_token_once_and_fit(wants_start):
    document = "The quick brown fox jumps over the lazy dog."
    windows = encoder(window=10, wants_start=wants_start).windows(document)
    assert bytes(t for w in windows for t in w.tokens[w.context :]) == document.encode()
    assert "".join(window.text for window in windows) == document
    assert max(len(window.tokens) for window in windows) == 11
    assert all(window.tokens.count(START) == 1 for window in windows[: None if wants_start else 1])


def test_an_encoder_decoder_model_says_that_it_cannot_score_documents(tmp_path):
    tiny.save(tmp_path / "t5", tiny.random_model("t5"))
    define([Instance("text")], Adaptation(Method.LANGUAGE_MODELING), ("bits_per_byte",))
    (result,) = run(model="hf/./t5")
    assert "whole document" in result.profile["accuracy"].missing


@pytest.mark.parametrize(
    "refusal",
    [
        "{% if messages[0].role == 'system' %}{{ raise_exception('No system turn') }}{% endif %}",
        "{% set messages = messages | rejectattr('role', 'eq', 'system') | list %}",
    ],
)
def test_a_system_turn_that_the_template_rejects_moves_into_the_user_turn(refusal):
    encode = encoder(options=LocalOptions(system="Be brief."), template=refusal + TEMPLATE)
    inputs = encode.job(Generate(Prompt("Hi", chat=True), 3)).inputs
    assert inputs == [USER, *b"Be brief.\n\nHi", END_OF_TURN, ASSISTANT]


def test_earlier_turns_go_through_the_template_and_stay_text():
    prompt = Prompt("c", chat=True, history=(Message("user", "a<end>"), Message("assistant", "b")))
    turns = [USER, *b"a<end>", END_OF_TURN, ASSISTANT, *b"b", END_OF_TURN, USER, *b"c"]
    inputs = encoder(template=TEMPLATE).job(Generate(prompt, 3)).inputs
    assert inputs == [*turns, END_OF_TURN, ASSISTANT]


def test_an_option_after_the_assistant_header_has_no_leading_space():
    job = encoder(template=TEMPLATE).job(Score(Prompt("Hi", chat=True), " Oslo"))
    assert (job.context[-1], job.targets) == (ASSISTANT, list(b"Oslo"))


def test_a_label_is_scored_with_its_ending():
    chat = encoder(template=TEMPLATE).job(Score(Prompt("Hi", chat=True), " card", complete=True))
    assert chat.targets == [*b"card", END_OF_TURN]
    assert encoder().job(Score(Prompt("Hi"), " card", complete=True)).targets == list(b" card\n")


@pytest.mark.parametrize("chat", [False, True])
def test_text_that_looks_like_a_special_token_stays_text(chat):
    inputs = encoder(template=TEMPLATE).job(Generate(Prompt("a<end>b", chat=chat), 3)).inputs
    assert inputs == ([USER, *b"a<end>b", END_OF_TURN, ASSISTANT] if chat else list(b"a<end>b"))


def test_length_is_measured_in_each_row_s_own_tokens(tmp_path):
    backend = tiny.backend(tmp_path, tiny.random_model("llama", window=40))
    rows = ["An English row of thirty letters", "这是第一句话。这是第二句话。问题？"]
    english, chinese = tiny.ask(backend, *(Generate(Prompt(row), 5) for row in rows))
    assert len(rows[1]) < len(rows[0])
    assert (english.fit, english.prompt_tokens) == (None, 32)
    assert (chinese.fit, chinese.prompt_tokens) == (Fit(0, characters_cut=7), 30)


def test_a_question_too_long_for_the_window_fails_alone(tmp_path):
    backend = tiny.backend(tmp_path, tiny.random_model("llama", window=16))
    long, short = tiny.ask(backend, Generate(Prompt("why " * 9), 2), Generate(Prompt("why"), 2))
    assert (long.finish, short.finish) == (Finish.FAILED, Finish.LENGTH)
    assert "does not fit" in long.error
