"""Models with random weights in the shapes of real ones, which take as long to run.

.venv/bin/python benchmarks/shapes.py SHAPE FOLDER TOKENIZER.json [--device D] [--dtype T]
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

END = "<|endoftext|>"


@dataclass(frozen=True)
class Shape:
    description: str
    architecture: str
    settings: dict


def _sizes(
    layers: int, width: int, inner: int, heads: int, key_heads: int, vocabulary: int
) -> dict:
    return {
        "num_hidden_layers": layers,
        "hidden_size": width,
        "intermediate_size": inner,
        "num_attention_heads": heads,
        "num_key_value_heads": key_heads,
        "vocab_size": vocabulary,
    }


SHAPES = {
    "gemma-3": Shape(
        "Gemma 3 270M, whole: 15 of its 18 layers have a window of 512",
        "gemma3_text",
        _sizes(18, 640, 2048, 4, 1, 262_144) | {"sliding_window": 512},
    ),
    # Keeping a few whole layers instead would flatter holist, which skips most of the last one.
    "gpt-oss": Shape(
        "gpt-oss-20b with its 24 layers, 32 experts, sinks, window and vocabulary, but 576 wide "
        "for 2,880, and with 16 query and 2 key heads for 64 and 8",
        "gpt_oss",
        _sizes(24, 576, 576, 16, 2, 201_088) | {"num_local_experts": 32},
    ),
    "lfm2": Shape(
        "LFM2-350M, whole: 10 of its 16 layers are convolutions",
        "lfm2",
        _sizes(16, 1024, 6656, 16, 8, 65_536) | {"full_attn_idxs": [2, 5, 8, 10, 12, 14]},
    ),
    "llama-8b": Shape("Llama 3.1 8B, whole", "llama", _sizes(32, 4096, 14_336, 32, 8, 128_256)),
    "tiny": Shape("a toy Llama, only to try the script", "llama", _sizes(2, 64, 128, 4, 2, 8192)),
}


def write(shape: Shape, folder: Path, tokenizer: Path, device: str, dtype: str) -> None:
    import torch
    import transformers
    from tokenizers import Tokenizer

    # Every token needs a text of its own, or answers that differ would seem to agree.
    saved = json.loads(tokenizer.read_bytes())
    known = saved["model"]["vocab"]
    known |= {f"[{number}]": number for number in range(len(known), shape.settings["vocab_size"])}
    filled = Tokenizer.from_str(json.dumps(saved))
    ends = {f"{kind}_token_id": known[END] for kind in ("bos", "eos", "pad")}
    # With the usual smaller weights, a narrow model gives one answer whatever the question.
    spread = {"initializer_range": 1.3 / shape.settings["hidden_size"] ** 0.5}
    settings = shape.settings | ends | spread | {"max_position_embeddings": 131_072}
    torch.manual_seed(0)
    with torch.device(device):
        config = transformers.AutoConfig.for_model(shape.architecture, **settings)
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype))
    model.save_pretrained(folder)
    wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=filled, eos_token=END)
    wrapped.save_pretrained(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tokenizer", type=Path)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    given = parser.parse_args()
    write(SHAPES[given.shape], given.folder, given.tokenizer, given.device, given.dtype)
