"""CPU time for each step of an agent's episode, against an endpoint that answers at once.

.venv/bin/python benchmarks/agents.py [--episodes 1000] [--steps 10] [--quick]

It counts the whole of `holist run`, with start-up, scoring and the tools' process.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from aiohttp import web
from measure import hardware, measure
from sums_server import SumsServer

TARGET_MILLISECONDS = 2
TOOLS = '''import holist

@holist.tool
def add_one(number: int) -> dict:
    """Adds one to a number."""
    return {"sum": number + 1, "remark": "A result is seldom only a number. " * 6}
'''


class CountingServer(SumsServer):
    """It counts up from the question's number, with one call a step."""

    steps = 0

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        messages = (await request.json())["messages"]
        results = [json.loads(each["content"]) for each in messages if each["role"] == "tool"]
        number = results[-1]["sum"] if results else int(messages[0]["content"].split("#")[1])
        message = {"role": "assistant", "content": f"The answer is {number}."}
        if len(results) + 1 < self.steps:
            function = {"name": "add_one", "arguments": json.dumps({"number": number})}
            call = {"id": f"call_{number}", "type": "function", "function": function}
            message |= {"content": None, "tool_calls": [call]}
        self.behaviour.answered += 1
        usage = {"prompt_tokens": 200, "completion_tokens": 20}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        return web.json_response({"choices": choices, "usage": usage})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument("--quick", action="store_true", help="The same: it takes under a minute.")
    given, server = parser.parse_args(), CountingServer()
    server.steps = given.steps
    rows = (f"Count up from #{n}#,{n + given.steps - 1}\n" for n in range(given.episodes))
    command = [sys.executable, "-m", "holist", "run", "counting.csv", "--tools", "tools.py"]
    command += ["-m", f"openai/m,base_url={server.url}", "--metrics", "accuracy", "--json"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tools.py").write_text(TOOLS)
        (folder / "counting.csv").write_text("question,answer\n" + "".join(rows))
        found = measure(command, folder)
    metrics, steps = json.loads(found.output)["results"][0]["metrics"], server.behaviour.answered
    if metrics["number_match"]["value"] != 1 or steps != given.episodes * given.steps:
        sys.exit(f"The episodes did not run as planned: {steps:,} steps, and {metrics}")
    each = 1000 * found.cpu_seconds / steps
    print(hardware())
    print(f"{steps:,} steps: {each:.2f} ms of CPU each, {found.peak_megabytes:.0f} MB at most")
    if each >= TARGET_MILLISECONDS:
        print(f"Target missed: under {TARGET_MILLISECONDS} ms.")


if __name__ == "__main__":
    main()
