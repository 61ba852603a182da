"""A server on loopback that speaks every provider's format, with replies that a test writes.

To script tool calls, answer with `Said(calls=...)`:

    def answer(call):
        if call.step == 0:
            return Said(calls=[("get_weather", {"city": "Oslo"})])
        return f"It is {call.results[-1]}."

    with serving() as server:
        server.answer = answer
        holist.run("quiz", server.model())

In any format, `call.question` is the first user message, `call.prompt` the last message's text,
`call.step` the number of assistant turns so far, `call.tools` the names offered, and `call.results`
the texts of all results so far. Names are as on the wire, where `math.gcd` is `math_gcd`.
"""

import asyncio
import json
import re
import socket
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from aiohttp import web

from holist.analysis.rows import build_rows
from holist.store.store import open_store
from support import scripted, wires
from support.wires import Said

DROP, STALL, TRUNCATE, HALF_JSON, WEB_PAGE = "<drop>", "<stall>", "<cut>", "<half>", "<page>"
_LONGEST_HOLD = 10


@dataclass
class Refusal:
    status: int
    body: object = "no"
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    path: str
    body: dict
    headers: dict
    prompt: str
    time: float = field(default_factory=time.monotonic)

    @property
    def number(self):
        """Of the last question in a prompt made from `sums`."""
        return int(re.findall(r"What is (\d+) \+ 1", self.prompt)[-1])

    @property
    def tools(self):
        listed = self.body.get("tools", [])
        listed = listed[0].get("functionDeclarations", listed) if listed else listed
        return [each.get("function", each)["name"] for each in listed]

    @property
    def question(self):
        return next(text for role, text in _conversation(self.body) if role == "user")

    @property
    def step(self):
        roles = groupby(role for role, _ in _conversation(self.body))
        return sum(role == "assistant" for role, _ in roles)

    @property
    def results(self):
        return [text for role, text in _conversation(self.body) if role == "tool"]


def limit_of(call):
    settings = call.body | call.body.get("options", {}) | call.body.get("generationConfig", {})
    names = "max_tokens max_completion_tokens max_output_tokens maxOutputTokens num_predict"
    return next(settings[name] for name in names.split() if name in settings)


def sums(count):
    return [(f"What is {number} + 1?", str(number + 1)) for number in range(count)]


def quiz(count, **options):
    scripted.define(sums(count), **options)


def mostly_right(call):
    """Wrong on every fourth question."""
    return str(call.number + (1 if call.number % 4 else 2))


class Server:
    def __init__(self):
        self.answer = mostly_right
        """Gives a call's text, `Said`, `Refusal`, fault, or a body as it is."""
        self.delay = lambda call: 0
        self.held = lambda call: False
        """A reply waits while this is true, so that a test need not count on requests' timing."""
        self.capacity = None
        """Requests beyond so many at once get a 429."""
        self.tokenise = lambda text: [(t, -1.0) for t in re.findall(r" ?\w+|\W", text)]
        self.calls, self.answered = [], []
        self.probes = []
        """The requests that check whether it drops tools. They are not among `calls`."""
        self.drops_tools = False
        self.in_flight = self.most_in_flight = 0
        self.jobs, self.files, self.predictions = {}, {}, {}
        self.jobs_ready = True
        self.queue_limit = None
        """An OpenAI job fails if it and the unread ones hold more requests than this."""
        self.poll_faults = []
        self.url = ""

    def model(self, name="openai/m", options=""):
        return f"{name},base_url={self.url},{options}".rstrip(",")

    def application(self):
        app = web.Application(client_max_size=2**28)
        for path, wire in {
            "/v1/chat/completions": wires.chat,
            "/v1/responses": wires.responses,
            "/v1/completions": wires.completion,
            "/v1/messages": wires.anthropic,
            "/v1beta/models/{model}:generateContent": wires.google,
            "/api/chat": wires.ollama,
            "/api/generate": wires.ollama,
            "/generate": None,
            "/models/{owner}/{name}/predictions": self._start_prediction,
            "/predictions": self._start_prediction,
        }.items():
            app.router.add_post(path, self._handler(wire))
        app.router.add_post("/v1/files", self._upload)
        app.router.add_post("/v1/batches", self._start_job)
        app.router.add_post("/v1/messages/batches", self._start_job)
        for path, read in {
            "/predictions/{id}": self.predictions.__getitem__,
            "/v1/batches/{id}": self.openai_job,
            "/v1/files/{id}/content": self._openai_results,
            "/v1/messages/batches/{id}": self.anthropic_job,
            "/v1/messages/batches/{id}/results": self._anthropic_results,
        }.items():
            app.router.add_get(path, self._reader(read))
        return app

    def _handler(self, wire):
        async def handle(request):
            body = await request.json()
            call = Call(request.path, body, dict(request.headers), _prompt(body))
            if str(call.prompt).startswith("Call the tool named check."):
                return web.json_response(wire(self._answer_probe(call)))
            self.calls.append(call)
            if self.capacity and self.in_flight >= self.capacity:
                return web.json_response(wires.openai_error("Slow down", "slow_down"), status=429)
            if body.get("echo") or body.get("return_logprob"):
                return web.json_response(self._echo(call))
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            try:
                await asyncio.sleep(self.delay(call))
                while self.held(call) and time.monotonic() < call.time + _LONGEST_HOLD:
                    await asyncio.sleep(0.005)
                return await self._respond(request, call, wire)
            finally:
                self.in_flight -= 1

        return handle

    async def _respond(self, request, call, wire):
        answer = self.answer(call)
        if isinstance(answer, Refusal):
            text = answer.body if isinstance(answer.body, str) else json.dumps(answer.body)
            return web.Response(text=text, status=answer.status, headers=answer.headers)
        if isinstance(answer, dict):
            return web.json_response(answer)
        if answer == STALL:
            await asyncio.Event().wait()
        if answer in (DROP, TRUNCATE):
            if answer == TRUNCATE:
                request.transport.write(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"id": "c')
            request.transport.close()
            return web.Response()
        if answer == HALF_JSON:
            return web.Response(text=json.dumps(wire(Said("0")))[:20])
        if answer == WEB_PAGE:
            return web.Response(text="<html><h1>Welcome</h1></html>", content_type="text/html")
        self.answered.append(call)
        return web.json_response(wire(_said(answer)))

    def _answer_probe(self, call):
        self.probes.append(call)
        seen = call.prompt + ("" if self.drops_tools else json.dumps(call.body.get("tools")))
        return Said("No.", prompt_tokens=len(seen.split()))

    def _echo(self, call):
        tokens = [("<s>", None), *self.tokenise(call.prompt)]
        if call.path == "/generate":
            listed = [[logprob, hash(text) % 9999, text] for text, logprob in tokens]
            return {"text": "", "meta_info": {"input_token_logprobs": listed}}
        body = wires.completion(Said(call.prompt, prompt_tokens=len(tokens)))
        texts, logprobs = zip(*tokens, strict=True)
        body["choices"][0]["logprobs"] = {"tokens": texts, "token_logprobs": logprobs}
        return body

    def _reader(self, read):
        async def handle(request):
            if self.poll_faults:
                return web.Response(status=self.poll_faults.pop())
            found = read(request.match_info["id"])
            if isinstance(found, list):
                return web.Response(text="".join(f"{json.dumps(each)}\n" for each in found[::-1]))
            return web.json_response(found)

        return handle

    def _start_prediction(self, said):
        name = f"p{len(self.predictions)}"
        self.predictions[name] = wires.replicate(said) | {"id": name}
        return {"id": name, "status": "starting"}

    async def _upload(self, request):
        form, name = await request.post(), f"file-{len(self.files)}"
        assert form["purpose"] == "batch"
        self.files[name] = [json.loads(line) for line in form["file"].file]
        return web.json_response({"id": name})

    async def _start_job(self, request):
        body, name = await request.json(), f"job-{len(self.jobs)}"
        lines = body.get("requests") or self.files[body["input_file_id"]]
        bodies = {line["custom_id"]: line.get("params") or line["body"] for line in lines}
        queued = sum(len(job["answers"]) for job in self.jobs.values() if "read" not in job)
        if self.queue_limit is not None and queued + len(bodies) > self.queue_limit:
            self.jobs[name] = {"order": body, "answers": {}}
            return web.json_response(self.openai_job(name))
        answers = {k: self.answer(Call("", each, {}, _prompt(each))) for k, each in bodies.items()}
        self.jobs[name] = {"order": body, "answers": answers}
        describe = self.anthropic_job if "requests" in body else self.openai_job
        return web.json_response(describe(name))

    def openai_job(self, name):
        job = {"id": name, "object": "batch", "created_at": 1, **self.jobs[name]["order"]}
        if not self.jobs_ready:
            return job | {"status": "in_progress"}
        if not self.jobs[name]["answers"]:
            said = "Enqueued token limit reached for m in organization o. Limit: 2,000,000"
            errors = {"data": [{"code": "token_limit_exceeded", "message": said}]}
            return job | {"status": "failed", "errors": errors}
        files = {"output_file_id": f"{name}.out", "error_file_id": f"{name}.errors"}
        return job | {"status": "completed", **files}

    def _openai_results(self, file):
        name, kind = file.split(".")
        self.jobs[name]["read"] = True
        route = self.jobs[name]["order"]["endpoint"]
        wire = wires.responses if route == "/v1/responses" else wires.chat
        return [
            {
                "custom_id": key,
                "error": None,
                "response": {"status_code": answer.status, "body": answer.body}
                if kind == "errors"
                else {"status_code": 200, "body": wire(_said(answer))},
            }
            for key, answer in self.jobs[name]["answers"].items()
            if answer != DROP and isinstance(answer, Refusal) == (kind == "errors")
        ]

    def anthropic_job(self, name):
        counts = dict.fromkeys(("canceled", "errored", "expired", "processing", "succeeded"), 0)
        return {
            "id": name,
            "type": "message_batch",
            "processing_status": "ended" if self.jobs_ready else "in_progress",
            "request_counts": counts,
            "results_url": f"{self.url}/v1/messages/batches/{name}/results",
        } | dict.fromkeys(("created_at", "expires_at"), "2026-01-01T00:00:00Z")

    def _anthropic_results(self, name):
        def result(answer):
            if isinstance(answer, Refusal):
                return {"type": "errored", "error": answer.body}
            if answer == DROP:
                return {"type": "expired"}
            return {"type": "succeeded", "message": wires.anthropic(_said(answer))}

        answers = self.jobs[name]["answers"]
        return [{"custom_id": key, "result": result(answer)} for key, answer in answers.items()]


def _said(answer):
    return Said(answer) if isinstance(answer, str) else answer


def _prompt(body):
    if "contents" in body and "text" in (last := body["contents"][-1]["parts"][-1]):
        return last["text"]
    if turns := _turns(body):
        return list(_read_turn(turns[-1]))[-1][1]
    return body.get("input", body).get("prompt", body.get("text"))


def _turns(body):
    turns = body.get("contents") or body.get("messages") or body.get("input")
    return turns if isinstance(turns, list) else []


def _conversation(body):
    return (said for turn in _turns(body) for said in _read_turn(turn))


def _read_turn(turn):
    """Its role and text, or those of each result in it."""
    if turn.get("type") == "function_call_output":
        yield "tool", turn["output"]
        return
    role = turn.get("role", "assistant").replace("model", "assistant")
    parts = turn.get("parts") or turn.get("content") or ""
    if isinstance(parts, str):
        yield role, parts
    elif "functionResponse" in parts[0]:
        yield from (("tool", *part["functionResponse"]["response"].values()) for part in parts)
    elif parts[0].get("type") == "tool_result":
        yield from (("tool", part["content"]) for part in parts)
    else:
        yield role, "".join(part.get("text", "") for part in parts)


@contextmanager
def serving(server=None, tls=None):
    server, loop = server or Server(), asyncio.new_event_loop()
    runner = web.AppRunner(
        server.application(), handler_cancellation=True, shutdown_timeout=0.01, access_log=None
    )
    listener = socket.create_server(("127.0.0.1", 0))
    server.url = f"{'https' if tls else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.SockSite(runner, listener, backlog=1024, ssl_context=tls).start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield server
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def rows(out="holist-results"):
    """Each instance's exported row, in the order of the questions."""
    with open_store(Path(out)) as store:
        return [row for stored in store.evaluations() for row in build_rows(store, stored)]
