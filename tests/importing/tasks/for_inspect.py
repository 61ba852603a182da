"""Inspect's tasks, put to its mock model. Run by Inspect's own Python, with a folder for logs."""

import json
import sys
from pathlib import Path

from inspect_ai import Epochs, Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, includes, match, mean, scorer, std, stderr
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import tool

ROWS = list(map(json.loads, Path("questions.jsonl").read_text().splitlines()))
PLACES = {row["question"]: place for place, row in enumerate(ROWS)}


def model(name, reply):
    """`reply` takes a question's place, how often it has been asked, and the messages."""
    asked = dict.fromkeys(PLACES, 0)

    def output(messages, tools, tool_choice, config):
        question = next(each.text for each in messages if each.role == "user")
        asked[question] += 1
        said = reply(PLACES[question], asked[question], messages)
        said = ModelOutput.from_content(name, said) if isinstance(said, str) else said
        said.usage = ModelUsage(input_tokens=20, output_tokens=5, total_tokens=25)
        return said

    return get_model(f"mockllm/{name}", custom_outputs=output, memoize=False)


def strong(place, time, messages):
    answer = ROWS[place]["answer"]
    return "I do not know" if (place, time) == (7, 2) else f"It is {answer}"


def weak(place, time, messages):
    answer = ROWS[place]["answer"]
    if place == 0 or (place, time) == (1, 1):
        return f"It is {answer}"
    return f"{answer}, I suppose" if place < 4 else "I do not know"


def flaky(place, time, messages):
    if place == 2:
        raise RuntimeError("The server is overloaded.")
    if place == 3:
        return ModelOutput.from_content("flaky", "", stop_reason="content_filter")
    return strong(place, time, messages)


def agent(place, time, messages):
    if messages[-1].role == "tool" and place:
        return f"It is {messages[-1].text}"
    return ModelOutput.for_tool_call("agent", "look_up", {"place": place})


@tool
def look_up():
    async def execute(place: int):
        """Looks up an answer.

        Args:
            place: The question's number.
        """
        return ROWS[place]["answer"]

    return execute


@scorer(metrics=[accuracy()])
def graded():
    async def score(state, target):
        said = state.output.completion
        if "know" in said:
            return Score(value="N")
        return Score(value="C" if said.endswith(target.text) else "P" if said else "I")

    return score


@scorer(metrics={"words": [mean(), std()], "polite": [mean()]})
def style():
    async def score(state, target):
        said = state.output.completion
        return Score(value={"words": len(said.split()), "polite": "suppose" in said})

    return score


@scorer(metrics=[accuracy(), stderr()])
def judged():
    async def score(state, target):
        await get_model().generate(state.input_text)
        if state.sample_id == 6:
            return Score(value="I", reason="grader_failed")
        return Score(value="C" if target.text in state.output.completion else "I")

    return score


def run(folder, name, reply, task, log_format="eval", **options):
    samples = [Sample(input=row["question"], target=row["answer"]) for row in ROWS]
    (log,) = eval(
        Task(dataset=samples, **task),
        model=model(name, reply),
        log_dir=str(Path(sys.argv[1], folder)),
        log_format=log_format,
        display="none",
        max_samples=1,
        **options,
    )
    if name == "flaky":
        # Tracebacks name this machine's folders.
        text = read_eval_log(log.location).model_dump_json(exclude_none=True)
        without = json.loads(text, object_hook=lambda d: d | {k: "" for k in d if "traceback" in k})
        Path(log.location).unlink()
        write_eval_log(EvalLog.model_validate(without), log.location)


QUIZ = {"name": "quiz", "scorer": [match(), includes(), graded(), style()], "epochs": 2}
PLAIN = {"name": "plain", "scorer": match()}
TERSE = {"solver": [system_message("Be terse."), generate()]}
AGENT = {"name": "agent", "solver": [use_tools(look_up()), generate()], "message_limit": 5}
run("rivals", "strong", strong, QUIZ)
run("rivals", "weak", weak, QUIZ)
run("plain", "strong", strong, PLAIN, log_format="json", limit=4)
run("terse", "strong", strong, PLAIN | TERSE, limit=4)
run("best_epoch", "weak", weak, PLAIN | {"epochs": Epochs(2, ["max", "mean"])}, limit=4)
run("errors", "flaky", flaky, {"name": "judged", "scorer": judged()}, fail_on_error=False)
run("stopped", "flaky", flaky, PLAIN)
run("agent", "agent", agent, PLAIN | AGENT, limit=3)
