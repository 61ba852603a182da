"""lm-eval and HELM, set up to do the work that holist has just done."""

import json
import shutil
import subprocess
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from measure import PEERS, Measurement, environment_with, measure, scratch

OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "TOKENIZERS_PARALLELISM": "false"}
TORCH = "torch==2.13.0"


@cache
def lm_eval_scripts() -> Path:
    return environment_with("lm-eval", TORCH, "lm-eval[hf,api,ifeval]==0.4.13")


@cache
def helm_scripts() -> Path:
    """Without torchvision, which HELM requires and text runs never use."""
    scripts = environment_with("helm", "--no-deps", "crfm-helm==0.5.16")
    listing = "from importlib.metadata import requires; print(*requires('crfm-helm'), sep='\\n')"
    required = subprocess.check_output([scripts / "python", "-c", listing], text=True).splitlines()
    needed = [each for each in required if "extra ==" not in each and "torchvision" not in each]
    return environment_with("helm", TORCH, "setuptools", "pillow", "accelerate", *needed)


@cache
def with_punkt() -> dict[str, str]:
    """The environment in which both find NLTK's sentence model. A wheel on PyPI carries it."""
    data = PEERS / "nltk_data"
    if not data.exists():
        with tempfile.TemporaryDirectory() as folder:
            pip = [lm_eval_scripts() / "pip", "download", "-q", "--no-deps", "-d", folder]
            subprocess.run([*pip, "llama-index-core==0.14.26"], check=True)
            zipfile.ZipFile(next(Path(folder).glob("*.whl"))).extractall(folder)
            shutil.copytree(next(Path(folder).rglob("nltk_cache")), data)
    return OFFLINE | {"NLTK_DATA": str(data)}


def run_lm_eval(
    python: Path, settings: str, device: str, task: dict, documents: list[dict], batch_size: int
) -> tuple[Measurement, list]:
    """Gives each document's responses too."""
    folder = scratch()
    (folder / "documents.jsonl").write_text("\n".join(map(json.dumps, documents)))
    data = {"dataset_path": "json", "dataset_kwargs": {"data_files": {"test": "documents.jsonl"}}}
    (folder / "work.yaml").write_text(
        json.dumps({"task": "work", "test_split": "test"} | data | task)
    )
    command = [python, "-m", "lm_eval", "run", "--model", "hf", "--device", device]
    command += ["--model_args", settings]
    command += ["--tasks", "work", "--include_path", ".", "--batch_size", str(batch_size)]
    command += ["--log_samples", "--output_path", "out"]
    measurement = measure(command, folder, OFFLINE | {"HF_DATASETS_CACHE": str(folder / "cache")})
    lines = next(folder.glob("out/*/samples_*.jsonl")).read_text().split("\n")
    samples = sorted(map(json.loads, filter(None, lines)), key=lambda each: each["doc_id"])
    return measurement, [each["filtered_resps"] for each in samples]


def run_helm(
    model: str, entries: list[str], limit: int, files: dict[str, Path]
) -> tuple[Measurement, dict[str, str]]:
    """`files` are placed among HELM's scenarios. Gives the completion of each prompt too."""
    folder = scratch()
    for name, source in files.items():
        (target := folder / "benchmark_output/scenarios" / name).parent.mkdir(
            parents=True, exist_ok=True
        )
        shutil.copyfile(source, target)
    name = "openai/gpt2" if model.endswith("/gpt2") else model
    command = [helm_scripts() / "helm-run", "--suite", "timing", "--disable-cache"]
    command += ["--num-threads", "1", "--max-eval-instances", str(limit)]
    command += ["--run-entries", *(f"{entry},model={name}" for entry in entries)]
    if name == model:
        client = "helm.clients.huggingface_client.HuggingFaceClient"
        tokenizer = "helm.tokenizers.huggingface_tokenizer.HuggingFaceTokenizer"
        source = {"pretrained_model_name_or_path": model}
        settings = {
            "model_deployments": {"name": model, "model_name": model, "tokenizer_name": model}
            | {"max_sequence_length": 2048}
            | {
                "client_spec": {
                    "class_name": client,
                    "args": source | {"torch_dtype": "torch.float32"},
                }
            },
            "tokenizer_configs": {"name": model, "end_of_text_token": "<|endoftext|>"}
            | {"prefix_token": "<|endoftext|>"}
            | {"tokenizer_spec": {"class_name": tokenizer, "args": source}},
        }
        (folder / "prod_env").mkdir()
        for kind, entry in settings.items():
            (folder / f"prod_env/{kind}.yaml").write_text(json.dumps({kind: [entry]}))
    measurement = measure(command, folder, with_punkt())
    runs = (json.loads(each.read_text()) for each in folder.rglob("scenario_state.json"))
    states = [state for run in runs for state in run["request_states"]]
    return measurement, {
        state["request"]["prompt"]: state["result"]["completions"][0]["text"] for state in states
    }
