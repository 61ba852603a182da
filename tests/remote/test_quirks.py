"""What particular providers and models refuse or report. Errors are worded as they were seen."""

import pytest

from holist.adapters.presets import generation
from holist.backends.registry import connect_all
from holist.core.errors import UsageError
from holist.core.models.requests import Generate, Preamble, Prompt
from support import wires
from support.endpoint import Refusal, mostly_right, quiz, rows
from support.scripted import run
from support.wires import Said, anthropic_error, google_error, openai_error

LONG = "Add. " * 700


def caching(server):
    """As the SDK's `prompt_cache_options` has it: a prefix is read only up to a breakpoint."""
    cache = set()

    def answer(call):
        text, ends = call.body.get("instructions", ""), []
        for turn in call.body.get("messages") or call.body["input"]:
            parts = turn["content"]
            for part in [{"text": parts}] if isinstance(parts, str) else parts:
                text += part["text"]
                ends += [text] if "prompt_cache_breakpoint" in part else []
        ends += [] if call.body.get("prompt_cache_options") == {"mode": "explicit"} else [text]
        read = max((len(each) for each in ends if each in cache), default=0)
        cache.update(ends)
        return Said(mostly_right(call), prompt_tokens=len(text), cached_tokens=read)

    server.answer = answer
    return cache


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize("shared", ["instructions", "system"])
def test_a_long_opening_is_written_to_openais_cache_once(server, api, shared):
    from openai.types.chat import ChatCompletionContentPartTextParam
    from openai.types.responses import ResponseInputTextParam

    cache = caching(server)
    quiz(4, adaptation=generation("Q", "A", shots=0, **{shared: LONG}))
    run(model=server.model("openai/gpt-6-luna", f"api={api},concurrency=1"))
    (opening,) = cache
    assert LONG.strip() in opening
    assert "What is" not in opening
    assert all(
        row["prompt"].endswith(c.prompt) for row, c in zip(rows(), server.calls, strict=True)
    )
    body = server.calls[0].body
    kind = ChatCompletionContentPartTextParam if api == "chat" else ResponseInputTextParam
    assert (body.get("messages") or body["input"])[0]["content"][
        0
    ].keys() == kind.__annotations__.keys()


@pytest.mark.parametrize(
    ("model", "marked"),
    [
        ("openai/gpt-5.6-luna", True),
        ("openai/newer-than-the-price-list", True),
        ("openai/gpt-5.5", False),
        ("openai/my-model,base_url=http://127.0.0.1", False),
        ("vllm/gpt-6-luna,base_url=http://127.0.0.1", False),
    ],
)
def test_breakpoints_go_only_to_models_that_may_have_them(model, marked):
    request = Generate(Prompt("Hi", preamble=Preamble(LONG), chat=True), 5)
    assert ("prompt_cache" in str(connect_all([model])[0].encode(request, None))) == marked


def test_a_model_that_refuses_breakpoints_goes_without(server):
    refusal = Refusal(400, openai_error("prompt_cache_breakpoint is not supported on this model"))
    server.answer = lambda call: refusal if "prompt_cache" in str(call.body) else mostly_right(call)
    quiz(4, adaptation=generation("Q", "A", shots=0, instructions=LONG))
    (result,) = run(model=server.model("openai/gpt-6-luna", "concurrency=1"))
    assert (result.profile["accuracy"].value, len(server.calls)) == (0.75, 5)


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (404, "This model is only supported in v1/responses and not in v1/chat/completions."),
        (
            404,
            "This is not a chat model and thus not supported in the v1/chat/completions endpoint",
        ),
        (400, "The chatCompletion operation does not work with the specified model, gpt-5.5-pro."),
        (400, "The model 'openai.gpt-5.5' does not support the '/v1/chat/completions' API"),
    ],
)
def test_a_model_that_only_responses_serves_is_switched_over(server, status, said):
    refusal = Refusal(status, openai_error(said))
    server.answer = lambda call: refusal if "chat" in call.path else mostly_right(call)
    quiz(8)
    (result,) = run(model=server.model("openai/gpt-5.5-pro"))
    assert (result.profile["accuracy"].value, len(server.answered)) == (0.75, 8)
    assert any("Responses" in note for note in result.notes)
    with pytest.raises(UsageError, match=said[:30]):
        run(model=server.model("openai/gpt-5.5-pro", "api=chat"))


def claude_with_a_budget(takes_effort, not_adaptive):
    def answer(call):
        body, thinking = call.body, call.body["thinking"]
        for broken, said in (
            (thinking["type"] == "adaptive" and not_adaptive, not_adaptive),
            (
                "output_config" in body and not takes_effort,
                "This model does not support the effort parameter.",
            ),
            (
                not 1024 <= thinking.get("budget_tokens", 0) < body["max_tokens"],
                "`max_tokens` must be greater than `thinking.budget_tokens`.",
            ),
            ("temperature" in body, "`temperature` may only be set to 1 when thinking is enabled."),
        ):
            if broken:
                return Refusal(400, anthropic_error(said))
        return Said(mostly_right(call), thinking="hm")

    return answer


NOT_ADAPTIVE = "adaptive thinking is not supported on this model"
ON_BEDROCK = "thinking: Input tag 'adaptive' found using 'type' does not match any of the expected"


@pytest.mark.parametrize(
    ("takes_effort", "said", "options", "budget"),
    [
        (False, NOT_ADAPTIVE, "effort=low", 1024),
        (False, "", "effort=medium", 2048),
        (False, ON_BEDROCK, "effort=high", 4096),
        (True, NOT_ADAPTIVE, "effort=medium,thinking_tokens=20000", 10000),
    ],
)
def test_claude_gets_a_budget_if_it_refuses_an_effort(server, takes_effort, said, options, budget):
    server.answer = claude_with_a_budget(takes_effort, said)
    quiz(8)
    (result,) = run(model=server.model("anthropic/claude-haiku-4-5", options))
    assert result.profile["accuracy"].value == 0.75
    for call in server.answered:
        assert call.body["thinking"] == {"type": "enabled", "budget_tokens": budget}
        assert ("output_config" in call.body) == takes_effort
    assert any(f"{budget:,} thinking tokens" in note for note in result.notes)


@pytest.mark.parametrize("options", ["effort=max", "effort=low,thinking_tokens=500"])
def test_a_budget_that_cannot_be_had_ends_the_run(server, options):
    server.answer = claude_with_a_budget(False, NOT_ADAPTIVE)
    quiz(1)
    with pytest.raises(UsageError, match="Give effort=low"):
        run(model=server.model("anthropic/claude-haiku-4-5", options))


def test_gemini_gets_a_budget_if_it_takes_no_level_at_all(server):
    def refusing(said):
        refusal = Refusal(400, google_error(400, "INVALID_ARGUMENT", said))
        return lambda call: refusal if "thinkingLevel" in str(call.body) else mostly_right(call)

    quiz(4)
    server.answer = refusing("Thinking level MINIMAL is not supported for this model.")
    with pytest.raises(UsageError, match="MINIMAL"):
        run(model=server.model("google/m", "effort=minimal"))
    server.answer = refusing("Thinking level is not supported for this model.")
    assert run(model=server.model("google/m", "effort=medium"))[0].profile["accuracy"].value == 0.75
    assert server.calls[-1].body["generationConfig"]["thinkingConfig"] == {"thinkingBudget": 2048}


def test_the_category_of_claudes_refusal_is_shown(server):
    from anthropic.types import Message

    details = {"type": "refusal", "category": "bio", "explanation": "It touches on pathogens."}
    body = wires.anthropic(Said(None, "blocked")) | {"stop_details": details}
    assert Message.model_validate(body).stop_details.category == "bio"
    server.answer = lambda call: mostly_right(call) if call.number else body
    quiz(2)
    (result,) = run(model=server.model("anthropic/m"))
    assert (result.blocked, rows()[0]["error"]) == (1, "It touches on pathogens.")
    assert "The provider blocked replies as bio." in result.notes


@pytest.mark.parametrize("options", ["", "api=responses"])
def test_a_filter_and_a_refusal_are_told_apart_and_the_refusals_words_are_kept(server, options):
    if options:
        refused = wires.responses(Said("x"))
        refused["output"][-1]["content"] = [{"type": "refusal", "refusal": "I will not."}]
    else:
        refused = wires.chat(Said(None))
        refused["choices"][0]["message"]["refusal"] = "I will not."
    server.answer = lambda call: refused if call.number else Said(None, "blocked")
    quiz(2)
    run(model=server.model(options=options))
    assert [(row["status"], row["error"], row["refusal"]) for row in rows()] == [
        ("blocked", "The provider blocked it as content_filter.", None),
        ("blocked", "The provider blocked it as refusal.", "I will not."),
    ]


def ended_by(reason):
    from google.genai import types

    return {"candidates": [{"finishReason": types.FinishReason[reason].value}]}


@pytest.mark.parametrize("reason", ["ESCALATION", "LANGUAGE", "MODEL_ARMOR"])
def test_googles_filters_block_at_the_first_attempt(server, reason):
    server.answer = lambda call: ended_by(reason)
    quiz(1)
    (result,) = run(model=server.model("google/m"))
    assert (result.blocked, result.failed, len(server.calls)) == (1, 0, 1)
    assert f"The provider blocked replies as {reason}." in result.notes


def test_a_limited_google_account_ends_the_run_and_stores_no_refusals(server):
    server.answer = lambda call: ended_by("PUP_LIMITED_DISABLED")
    quiz(1)
    with pytest.raises(UsageError, match="Prohibited Use Policy"):
        run(model=server.model("google/m"))
    server.answer = mostly_right
    assert (run(model=server.model("google/m"))[0].blocked, len(server.calls)) == (0, 2)


def test_replicates_billing_names_give_the_cost_and_the_cut_offs(server):
    metrics = {"token_input_count": 20, "token_output_count": 32}
    server.answer = lambda call: {"status": "succeeded", "output": [], "metrics": metrics}
    quiz(1)
    results = run(
        model=server.model("replicate/org/m", "input_price=1,output_price=2,thinking_tokens=0")
    )
    assert (results[0].cut_off, results.usage.cost_usd) == (1, pytest.approx(84e-6))


def test_a_replicate_models_own_penalties_are_turned_off(server):
    defaults = {"presence_penalty": 1.15, "frequency_penalty": 0.2}
    quiz(1)
    run(model=server.model("replicate/org/m"))
    used = defaults | server.calls[0].body["input"]
    assert [used[name] for name in defaults] == [0, 0]
