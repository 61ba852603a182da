"""llama.cpp's server as a peer: started, asked every prompt with its prompt cache on, and stopped.

    .venv/bin/python benchmarks/llama_server.py convert FOLDER MODEL.gguf
    .venv/bin/python benchmarks/llama_server.py ask MODEL.gguf PROMPTS.json TOKENS SLOTS

It has no harness around it, and so loads no data, scores nothing and stores nothing.
"""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

HOST, SLOT_TOKENS = "127.0.0.1", 2048


def convert(folder: str, path: str) -> None:
    """GPT-2 or SmolLM2, in float32."""
    import gguf
    from safetensors import safe_open
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(folder)
    is_llama = config.model_type == "llama"
    writer = gguf.GGUFWriter(path, config.model_type)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size if is_llama else 4 * config.hidden_size)
    writer.add_head_count(config.num_attention_heads)
    if is_llama:
        writer.add_head_count_kv(config.num_key_value_heads)
        writer.add_layer_norm_rms_eps(config.rms_norm_eps)
        writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    else:
        writer.add_layer_norm_eps(config.layer_norm_epsilon)

    tokenizer = json.loads(Path(folder, "tokenizer.json").read_bytes())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm" if is_llama else "gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds[token in special] for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config.bos_token_id)
    writer.add_eos_token_id(config.eos_token_id)

    architecture = gguf.MODEL_ARCH.LLAMA if is_llama else gguf.MODEL_ARCH.GPT2
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    with safe_open(Path(folder, "model.safetensors"), "pt") as weights:
        # GPT-2's file also holds a causal mask for each layer.
        for name in [each for each in weights.keys() if not each.endswith(".attn.bias")]:  # noqa: SIM118
            tensor = weights.get_tensor(name).float()
            if name.startswith("h.") and tensor.ndim == 2:
                tensor = tensor.T
            if "q_proj" in name or "k_proj" in name:
                # It rotates neighbouring features together. transformers pairs a head's halves.
                halves = tensor.unflatten(0, (-1, 2, config.head_dim // 2))
                tensor = halves.transpose(1, 2).flatten(0, 2)
            writer.add_tensor(
                names.get_name(name, [".weight", ".bias"]), tensor.contiguous().numpy()
            )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def ask(model: str, prompts_file: str, tokens: str, slots: str) -> None:
    """Prints the texts as JSON."""
    with socket.create_server((HOST, 0)) as unused:
        port = unused.getsockname()[1]

    def send(method: str, path: str, body: object = None) -> dict:
        with closing(HTTPConnection(HOST, port)) as connection:
            connection.request(method, path, body and json.dumps(body))
            return json.load(connection.getresponse())

    def is_ready() -> bool:
        with suppress(ConnectionError):
            return send("GET", "/health").get("status") == "ok"
        return False

    def complete(prompt: str) -> str:
        body = {"prompt": prompt, "n_predict": int(tokens), "stop": ["\n\n"], "cache_prompt": True}
        return send("POST", "/completion", body | {"temperature": 0, "top_k": 1})["content"]

    prompts = json.loads(Path(prompts_file).read_bytes())
    command = ["llama-server", "--model", model, "--host", HOST, "--port", str(port), "--offline"]
    command += ["--parallel", slots, "--ctx-size", str(int(slots) * SLOT_TOKENS)]
    command += ["--threads", str(os.cpu_count()), "--device", "none", "--no-warmup"]
    command += ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
    with subprocess.Popen(command, stdout=sys.stderr) as server:
        try:
            while not is_ready():
                if server.poll() is not None:
                    sys.exit("llama-server did not start.")
                time.sleep(0.02)
            # In sorted order, each prompt has the most in common with the one before.
            in_order = sorted(prompts)
            with ThreadPoolExecutor(int(slots)) as pool:
                texts = dict(zip(in_order, pool.map(complete, in_order), strict=True))
        finally:
            server.kill()
    print(json.dumps([texts[prompt] for prompt in prompts]))


if __name__ == "__main__":
    {"convert": convert, "ask": ask}[sys.argv[1]](*sys.argv[2:])
