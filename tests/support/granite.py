"""A real model that calls tools, in the form that llama.cpp loads."""

import json
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download
from safetensors import safe_open

GRANITE = "ibm-granite/granite-4.0-350m"
_KINDS = {1: gguf.GGMLQuantizationType.F32, 2: gguf.GGMLQuantizationType.Q8_0}


def write_gguf(path):
    def file(name):
        return Path(hf_hub_download(GRANITE, name))

    config = json.loads(file("config.json").read_bytes())
    writer = gguf.GGUFWriter(path, "granite")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])

    tokenizer = json.loads(file("tokenizer.json").read_bytes())
    added = {each["id"]: each for each in tokenizer["added_tokens"]}
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    tokens |= {number: each["content"] for number, each in added.items()}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.USER_DEFINED}
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list([tokens[number] for number in numbers])
    writer.add_token_types(
        [kinds[added[n]["special"]] if n in added else gguf.TokenType.NORMAL for n in numbers]
    )
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(file("chat_template.jinja").read_text())

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
    with safe_open(file("model.safetensors"), "pt") as weights:
        for stored in weights.keys():  # noqa: SIM118
            for name, tensor in _as_llama_cpp_has_it(stored, weights.get_tensor(stored), config):
                kind = _KINDS[tensor.ndim]
                values = gguf.quantize(tensor.float().numpy(), kind)
                writer.add_tensor(names.get_name(name, [".weight"]), values, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _as_llama_cpp_has_it(name, tensor, config):
    if "input_linear" in name:
        halves = zip(("mlp.gate_proj", "mlp.up_proj"), tensor.chunk(2), strict=True)
        return [(name.replace("shared_mlp.input_linear", part), half) for part, half in halves]
    if "q_proj" in name or "k_proj" in name:
        # It rotates neighbouring features together, where transformers pairs a head's halves.
        half = config["hidden_size"] // config["num_attention_heads"] // 2
        tensor = tensor.unflatten(0, (-1, 2, half)).transpose(1, 2).flatten(0, 2)
    return [(name.replace("shared_mlp.output_linear", "mlp.down_proj"), tensor)]
