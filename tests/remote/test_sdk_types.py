"""What we send, and what the fakes send back, by the types of the providers' own libraries."""

import json
from collections.abc import Iterator
from typing import get_args

import PIL.Image
import pytest
from pydantic import TypeAdapter, ValidationError

from holist.adapters.presets import generation
from holist.backends.registry import connect_all
from holist.core.models.images import MARK
from holist.core.models.requests import Generate, Preamble, Prompt
from holist.data.image_files import encoded
from support import wires
from support.doubling import NUMBER, agent_quiz, doubling
from support.endpoint import DROP, Refusal, quiz
from support.scripted import run
from support.wires import Said

REPLIES = [
    Said("B", cached_tokens=4),
    Said(None, "length", thinking="hm", hidden_thinking=2),
    Said(None, "blocked"),
]
CALLING = Said("Wait.", thinking="hm", calls=[("math_double", {"n": 3})])


def conforms(body, kind):
    """Validation drops unknown keys, so all is known only if the body comes through unchanged."""

    def whole(value):
        if isinstance(value, dict):
            return {key: whole(each) for key, each in value.items()}
        return [whole(each) for each in value] if isinstance(value, list | Iterator) else value

    adapter = TypeAdapter(kind)
    return whole(adapter.validate_python(body)) == body


def conforms_at_all(body, kind):
    try:
        return conforms(body, kind)
    except ValidationError:
        return False


def sent(server, name):
    shape = generation("Q", "A", shots=0, temperature=0.5, instructions="Add. " * 700)
    quiz(1, adaptation=shape)
    run(model=server.model(name))
    return server.calls[-1].body


def test_openai(server):
    from openai.types import Completion, ErrorObject, completion_create_params
    from openai.types.chat import ChatCompletion
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    body = sent(server, "openai/m,system=Hi,effort=low")
    assert conforms(body, CompletionCreateParamsNonStreaming)
    assert not conforms(body | {"maxTokens": 1}, CompletionCreateParamsNonStreaming)
    body = sent(server, "openai/m,chat=false")
    assert conforms(body, completion_create_params.CompletionCreateParamsNonStreaming)
    for said in REPLIES:
        assert ChatCompletion.model_validate(wires.chat(said)).usage.prompt_tokens == 20
        assert Completion.model_validate(wires.completion(said)).usage.prompt_tokens == 20
    assert ErrorObject.model_validate(wires.openai_error("no", "slow_down")["error"]).code


def test_openai_batches(server):
    from openai.types import Batch, BatchCreateParams

    quiz(1)
    run(model=server.model(), batch=True)
    assert conforms(server.jobs["job-0"]["order"], BatchCreateParams)
    assert Batch.model_validate(server.openai_job("job-0")).output_file_id


def test_anthropic(server):
    from anthropic.types import ErrorResponse, Message
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    body = sent(server, "anthropic/m,system=Hi,effort=low")
    # The library's types are for a later version of the API, which has dropped temperature.
    assert server.calls[0].headers["anthropic-version"] == "2023-06-01"
    assert body.pop("temperature") == 0.5
    assert conforms(body, MessageCreateParamsNonStreaming)
    for said in REPLIES:
        assert Message.model_validate(wires.anthropic(said)).usage.output_tokens == 3
    assert ErrorResponse.model_validate(wires.anthropic_error("no", "overloaded_error")).error


def test_anthropics_own_client_reads_the_fakes_batches(server):
    from anthropic import Anthropic

    quiz(3)
    answers = ["1", DROP, Refusal(400, wires.anthropic_error("no"))]
    server.answer = lambda call: answers[call.number]
    run(model=server.model("anthropic/m"), batch=True)
    with Anthropic(api_key="none", base_url=server.url, _strict_response_validation=True) as client:
        kinds = {line.result.type for line in client.messages.batches.results("job-0")}
    assert kinds == {"succeeded", "expired", "errored"}


@pytest.mark.parametrize("effort", ["none", "low"])
def test_google(server, effort):
    from google.genai import errors, types

    body = sent(server, f"google/m,system=Hi,effort={effort}")
    assert set(body) == {"contents", "generationConfig", "systemInstruction"}
    # These types refuse unknown fields.
    assert types.GenerationConfig.model_validate(body["generationConfig"]).response_logprobs
    for content in [*body["contents"], body["systemInstruction"]]:
        assert types.Content.model_validate(content).parts[0].text
    for said in REPLIES:
        assert types.GenerateContentResponse.model_validate(wires.google(said)).candidates
    assert errors.APIError(429, wires.google_error(429, "RESOURCE_EXHAUSTED", "no")).message == "no"


def test_hugging_face(server):
    from dataclasses import fields

    from huggingface_hub import ChatCompletionInput, ChatCompletionOutput

    assert set(sent(server, "hf-inference/org/m")) <= {f.name for f in fields(ChatCompletionInput)}
    reply = ChatCompletionOutput.parse_obj_as_instance(wires.chat(REPLIES[0]))
    assert reply.choices[0].logprobs.content[0].token == "B"


def bodies(server, name):
    """Of each step of an episode with a system prompt, and of a request with a schema."""
    agent_quiz(follow_ups=("Sure?",))
    server.answer = doubling
    run(model=server.model(name, "system=Hi,effort=low"))
    assert len(server.calls) == 4
    image = encoded(PIL.Image.new("RGB", (8, 8)), photo=False)
    preamble = Preamble(schema=json.dumps(NUMBER))
    prompt = Prompt(f"{MARK}How many?", preamble=preamble, chat=True, images=(image,))
    (model,) = connect_all([server.model(name)])
    return [call.body for call in server.calls] + [model.encode(Generate(prompt, 5), None)[1]]


def test_openai_chat_with_tools(server):
    from openai.types.chat import ChatCompletion
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    for body in bodies(server, "openai/m"):
        # Only compatible servers write this field, and so only they are sent it.
        for message in body["messages"]:
            message.pop("reasoning_content", None)
        assert conforms(body, CompletionCreateParamsNonStreaming)
    (choice,) = ChatCompletion.model_validate(wires.chat(CALLING)).choices
    assert choice.message.tool_calls[0].function.arguments == '{"n": 3}'


def test_openai_responses(server):
    from openai.types.responses import Response, ResponseInputItemParam
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    for body in bodies(server, "openai/m,api=responses"):
        assert conforms(body | {"input": ""}, ResponseCreateParamsNonStreaming)
        for item in body["input"]:
            assert any(conforms_at_all(item, kind) for kind in get_args(ResponseInputItemParam))
    for said in REPLIES:
        assert Response.model_validate(wires.responses(said)).output_text == (said.text or "")
    assert Response.model_validate(wires.responses(CALLING)).output[-1].call_id == "call_0"


def test_anthropic_with_tools(server):
    from anthropic.types import Message
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    for body in bodies(server, "anthropic/m"):
        del body["temperature"]
        assert conforms(body, MessageCreateParamsNonStreaming)
    assert Message.model_validate(wires.anthropic(CALLING)).content[-1].input == {"n": 3}


def test_google_with_tools(server):
    from google.genai import types

    *steps, last = bodies(server, "google/m")
    assert types.GenerationConfig.model_validate(last["generationConfig"]).response_json_schema
    (tool,) = map(types.Tool.model_validate, steps[-1]["tools"])
    assert tool.function_declarations[0].parameters_json_schema == NUMBER
    _, called, result, *_ = map(types.Content.model_validate, steps[-1]["contents"])
    assert called.parts[-1].thought_signature == b"signed"
    assert result.parts[0].function_response.response == {"output": "6"}
    reply = types.GenerateContentResponse.model_validate(wires.google(CALLING))
    assert reply.function_calls[0].args == {"n": 3}


def test_ollama_with_tools(server):
    from ollama import ChatResponse, Message
    from ollama._types import ChatRequest

    *steps, last = bodies(server, "ollama/m")
    assert ChatRequest.model_validate(last | {"messages": []}).format == NUMBER
    request = ChatRequest.model_validate(steps[-1])
    assert request.tools[0].function.parameters.required == ["n"]
    _, _, called, result, *_ = map(Message.model_validate, request.messages)
    assert (called.thinking, called.tool_calls[0].function.arguments) == ("Step 0.", {"n": 3})
    assert (result.tool_name, result.content) == ("math_double", "6")
    reply = ChatResponse.model_validate(wires.ollama(CALLING))
    assert reply.message.tool_calls[0].function.arguments == {"n": 3}
