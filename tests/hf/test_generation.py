"""Stops, thinking, sampling and padding."""

import math
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from transformers import TopPLogitsWarper

from holist.backends.hf.jobs import Generation, Scoring
from holist.backends.hf.logits import advance, record_scores
from holist.core.models.requests import Finish, Fit, Generate, Prompt, Score
from support import tiny
from support.tiny import ASSISTANT, END_OF_TURN, TEMPLATE

both_paths = pytest.mark.parametrize("share", ["share=true", "share=false"])


def written(output, max_tokens=99, stop=(), thinking_tokens=99, opened=""):
    """The reply of a model that would write `output`, a byte at a time."""
    request = Generate(Prompt(""), max_tokens, stop=stop)

    def decode(tokens):
        return bytes(tokens).decode(errors="replace")

    job = Generation([63], request, decode, frozenset([0]), max_tokens + thinking_tokens, opened)
    for byte in [*output.encode(), 0]:
        if job.finish is None:
            job.accept(byte, -0.1)
    return job.reply()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_near_certain_token_keeps_its_doubt_however_large_the_logits(dtype):
    job = Scoring([5], [0, 1])
    record_scores(torch.tensor([[2012.0, 2000.0]], dtype=dtype), [(0, job, 0), (0, job, 1)])
    doubt = math.log1p(math.exp(-12))
    assert job.logprobs == pytest.approx([-doubt, -12 - doubt], rel=0.02)


@both_paths
def test_each_row_ends_at_its_own_stop(tmp_path, share):
    backend = tiny.backend(tmp_path, tiny.chain_model(b"1a;zz", b"2bcd;"), options=share)
    replies = tiny.ask(backend, *(Generate(Prompt(text), 9, stop=(";",)) for text in "12"))
    assert [(reply.text, reply.output_tokens) for reply in replies] == [("a", 2), ("bcd", 4)]


@both_paths
def test_the_end_of_a_turn_ends_the_reply(tmp_path, share):
    model = tiny.chain_model([ASSISTANT, *b"Oslo", END_OF_TURN, *b"xyz"])
    backend = tiny.backend(tmp_path, model, tiny.tokenizer(template=TEMPLATE), share)
    (reply,) = tiny.ask(backend, Generate(Prompt("Capital?", chat=True), 20))
    assert (reply.text, reply.finish) == ("Oslo", Finish.STOP)


def test_a_prompt_that_ends_with_the_stop_does_not_stop_at_once(tmp_path):
    backend = tiny.backend(tmp_path, tiny.chain_model(b"\nok"))
    (reply,) = tiny.ask(backend, Generate(Prompt("Q\n\n"), 2, stop=("\n\n",)))
    assert reply.text == "ok"


def test_a_template_that_opens_the_thinking_is_known_to(tmp_path):
    template = TEMPLATE.replace("<assistant>", "<assistant><think>")
    backend = tiny.backend(
        tmp_path, tiny.chain_model(b">99"), tiny.tokenizer(template=template), "thinking_tokens=4"
    )
    (reply,) = tiny.ask(backend, Generate(Prompt("Sum?", chat=True), 2))
    assert (reply.text, reply.thinking, reply.finish) == ("", "999999", Finish.LENGTH)


@pytest.mark.parametrize(
    ("output", "settings", "text", "thinking"),
    [
        ("a\n\nb", {"stop": ("\n\n",)}, "a", ""),
        ("NED END x", {"stop": ("END",)}, "NED ", ""),
        ("<think>7?</think>9", {}, "9", "7?"),
        ("7?</think>9", {"opened": "<think>"}, "9", "7?"),
        ("<think>a\nb</think>\n\nOslo\nmore", {"stop": ("\n",)}, "Oslo", "a\nb"),
        ("a\nb</think>Oslo", {"stop": ("\n",), "opened": "<think>"}, "Oslo", "a\nb"),
        ("<think>" + "hmm " * 9 + "</think>Oslo", {"max_tokens": 9}, "Oslo", "hmm " * 8 + "hmm"),
        ("naïve ✓", {}, "naïve ✓", ""),
    ],
)
def test_the_answer_is_what_follows_the_thinking_up_to_a_stop(output, settings, text, thinking):
    reply = written(output, **settings)
    assert (reply.text, reply.thinking, reply.finish) == (text, thinking, Finish.STOP)
    assert "".join(reply.tokens) == text
    assert len(reply.logprobs) == len(text.encode())


def test_thinking_that_is_cut_off_is_no_answer():
    reply = written("<think>so 9 and so on", max_tokens=8, thinking_tokens=3)
    assert (reply.text, reply.thinking, reply.finish) == ("", "so 9", Finish.LENGTH)


@pytest.mark.parametrize("max_tokens", [128, 500])
def test_an_output_limit_beyond_the_window_is_lowered_and_stated(tmp_path, max_tokens):
    backend = tiny.backend(tmp_path, tiny.chain_model(b"?aa", window=128))
    (reply,) = tiny.ask(backend, Generate(Prompt("What comes next?"), max_tokens))
    assert (reply.prompt_tokens, reply.output_tokens) == (16, 113)
    assert reply.fit == Fit(0, max_tokens=113)


@both_paths
def test_padding_changes_nothing(tmp_path, share):
    backend = tiny.backend(tmp_path, tiny.random_model("gpt2"), options=share)
    requests = [Generate(Prompt("abc"), 6), Generate(Prompt("forty bytes " * 3 + "long"), 6)]
    for request, together in zip(requests, tiny.ask(backend, *requests), strict=True):
        alone = backend.run_alone(request)
        assert together.text == alone.text
        assert together.logprobs == pytest.approx(alone.logprobs, abs=1e-4)
        assert together.latency is None
        assert alone.latency > 0


def test_samples_follow_the_temperature_and_report_unscaled_probabilities(tmp_path):
    model = tiny.chain_model(b"?a")
    likeliest = tiny.plain_logprobs(model, b"?", [0])[0]
    requests = [Generate(Prompt("?"), 1, temperature=1.3, seed=seed) for seed in range(600)]
    replies = tiny.ask(tiny.backend(tmp_path, model), *requests)
    share = Counter(reply.text for reply in replies)["a"] / len(replies)
    expected = (likeliest / 1.3).softmax(dim=-1)[ord("a")].item()
    assert share == pytest.approx(expected, abs=3 * math.sqrt(0.25 / len(replies)))
    assert share < likeliest.exp()[ord("a")] - 0.2
    logprob = next(reply.logprobs[0] for reply in replies if reply.text == "a")
    assert logprob == pytest.approx(likeliest[ord("a")].item(), abs=1e-5)


@pytest.mark.parametrize("top_p", [0.05, 0.3, 0.6])
def test_top_p_samples_from_the_tokens_that_transformers_keeps(top_p):
    logits = torch.randn(1, 12, generator=torch.Generator().manual_seed(0))
    kept = TopPLogitsWarper(top_p)(None, logits / 1.5).softmax(dim=-1)[0]
    drawn = []
    job = SimpleNamespace(
        request=Generate(Prompt("?"), 1, temperature=1.5, top_p=top_p),
        rng=np.random.default_rng(0),
        accept=lambda token, logprob: drawn.append(token),
    )
    advance(logits.expand(2000, -1), [job] * 2000)
    shares = torch.bincount(torch.tensor(drawn), minlength=12) / len(drawn)
    assert (shares > 0).tolist() == (kept > 0).tolist()
    assert shares.tolist() == pytest.approx(kept.tolist(), abs=0.035)


def test_the_checkpoint_s_own_sampling_settings_are_ignored(tmp_path):
    model = tiny.chain_model(b"?aa")
    model.generation_config.update(do_sample=True, temperature=5.0, repetition_penalty=9.0)
    (reply,) = tiny.ask(
        tiny.backend(tmp_path, model, options="share=false"), Generate(Prompt("?"), 4)
    )
    assert reply.text == "aaaa"


def test_a_probability_that_is_not_a_number_is_a_failure_not_a_score(tmp_path):
    model = tiny.random_model("llama")
    with torch.no_grad():
        model.model.embed_tokens.weight[ord("!")] = math.nan
    requests = Generate(Prompt("a!"), 3), Score(Prompt("a!"), "b")
    replies = tiny.ask(tiny.backend(tmp_path, model), *requests)
    assert [reply.finish for reply in replies] == [Finish.FAILED] * 2


def test_a_generation_that_starts_again_forgets_a_probability_that_was_not_a_number():
    job = Generation([63], Generate(Prompt(""), 1), lambda tokens: "", frozenset(), 1)
    job.accept(5, math.nan)
    assert job.reply().finish is Finish.FAILED
    job.restart()
    job.accept(5, -0.5)
    assert job.reply().finish is Finish.LENGTH
