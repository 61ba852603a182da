"""Has the real lm-eval and Inspect write logs, for the model-written questions in importing/tasks.

To write the kept logs afresh, with `lm_eval` and `inspect` on PATH:

    PYTHONPATH=tests python -m support.other_tools tests/importing/logs
"""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

TASKS = Path(__file__).parents[1] / "importing/tasks"
KEPT = TASKS.with_name("logs")
QUESTIONS = list(map(json.loads, (TASKS / "questions.jsonl").read_text().splitlines()))
KEY = "sk-not-a-real-key"
_OF_THE_MACHINE = ("pretty_env_info", "git_hash", "upper_git_hash")


class _Chat(BaseHTTPRequestHandler):
    """Answers six questions rightly, one wrongly, and one with no content."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]
        row = next(each for each in QUESTIONS if each["question"] in asked["content"])
        said = {"Cairo": None, "ice": "It is snow"}.get(row["answer"], row["answer"])
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        reply = {"choices": [{"index": 0, "message": {"content": said}}]}
        self.wfile.write(json.dumps(reply).encode())


def _run(*command):
    """In a copy of the tasks, so that the logs name no folder or repository of the user's."""
    with TemporaryDirectory() as scratch:
        tasks = shutil.copytree(TASKS, Path(scratch, "tasks"))
        offline = {"HF_DATASETS_OFFLINE": "1", "HF_DATASETS_CACHE": scratch, "PYTHONPATH": ""}
        subprocess.run(list(map(str, command)), cwd=tasks, env=os.environ | offline, check=True)


def run_lm_eval(folder, tasks, model, arguments, *options):
    _run(
        *("lm_eval", "--model", model, "--model_args", arguments, "--device", "cpu"),
        *("--include_path", ".", "--tasks", tasks, "--log_samples", "--output_path", folder),
        *options,
    )
    for file in folder.rglob("results_*.json"):
        results = {
            k: v for k, v in json.loads(file.read_bytes()).items() if k not in _OF_THE_MACHINE
        }
        file.write_text(json.dumps(results))


def run_lm_eval_on_a_server(folder):
    with HTTPServer(("127.0.0.1", 0), _Chat) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1/chat/completions"
        arguments = f"model=acme/chat,base_url={url},api_key={KEY}"
        options = "--apply_chat_template", "--num_fewshot", "1"
        try:
            run_lm_eval(folder, "written", "local-chat-completions", arguments, *options)
        finally:
            server.shutdown()


def write_lm_eval_logs(folder):
    tasks = "by_size,choice,written,continued,documents"
    for model in ("openai-community/gpt2", "EleutherAI/pythia-70m"):
        run_lm_eval(folder / "rivals", tasks, "hf", f"pretrained={model},dtype=float32")
    gpt2 = "pretrained=openai-community/gpt2,dtype=float32"
    run_lm_eval(folder / "one_shot", "by_task,choice", "hf", gpt2, "--num_fewshot", "1")
    run_lm_eval_on_a_server(folder / "chat")


def write_inspect_logs(folder):
    _run(Path(shutil.which("inspect")).with_name("python"), "for_inspect.py", folder)


if __name__ == "__main__":
    write_lm_eval_logs(Path(sys.argv[1], "lm_eval").absolute())
    write_inspect_logs(Path(sys.argv[1], "inspect").absolute())
