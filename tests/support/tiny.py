"""Real transformers models small enough to make on the spot, and plain passes to check against."""

from itertools import pairwise

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

from holist.backends.registry import connect_all

SPECIALS = ["<s>", "</s>", "<end>", "<user>", "<assistant>"]
START, END_OF_TEXT, END_OF_TURN, USER, ASSISTANT = range(256, 261)
VOCABULARY = 272
TEMPLATE = (
    "{% for m in messages %}<{{ m.role }}>{{ m.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
_SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "initializer_range": 0.3,
    "bos_token_id": START,
    "eos_token_id": END_OF_TEXT,
    "pad_token_id": END_OF_TEXT,
}
_WHERE_KNOWN = {
    "num_key_value_heads": 2,
    "intermediate_size": 48,
    "moe_intermediate_size": 16,
    "shared_expert_intermediate_size": 16,
    "num_experts": 4,
    "num_local_experts": 4,
    "num_experts_per_tok": 2,
    "ffn_dim": 48,
    "word_embed_proj_dim": 32,
    "init_std": 0.3,
    "sliding_window": None,
}


def tokenizer(merges=(), wants_start=False, template=None):
    """One token for each byte, whose id is the byte's value, and one for each merge."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    vocabulary = {chr(byte): byte for byte in printable}
    vocabulary |= {chr(256 + rank): byte for rank, byte in enumerate(others)}
    merges = [tuple(part.replace(" ", "Ġ") for part in pair) for pair in merges]
    for name in [*SPECIALS, *map("".join, merges)]:
        vocabulary[name] = len(vocabulary)
    core = Tokenizer(models.BPE(vocabulary, merges))
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    core.decoder = decoders.ByteLevel()
    core.add_special_tokens(SPECIALS)
    if wants_start:
        core.post_processor = processors.TemplateProcessing("<s> $A", None, [("<s>", START)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="</s>", chat_template=template
    )


def random_model(architecture, window=128, seed=0, **changes):
    torch.manual_seed(seed)
    if architecture == "t5":
        config = transformers.T5Config(
            vocab_size=VOCABULARY, d_model=32, d_kv=8, d_ff=48, num_layers=2, num_heads=4
        )
        config.decoder_start_token_id, config.eos_token_id = 0, END_OF_TEXT
        return transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    known = transformers.AutoConfig.for_model(architecture).to_dict()
    settings = _SIZES | {key: value for key, value in _WHERE_KNOWN.items() if key in known}
    if "head_dim" in known:
        settings["head_dim"] = 8
    if architecture == "granitemoehybrid":
        settings |= {"layer_types": ["full_attention"] * 2, "position_embedding_type": "rope"}
        settings |= {"mamba_n_heads": 4, "num_local_experts": 0, "shared_intermediate_size": 48}
    if architecture == "gpt_bigcode":
        del settings["num_key_value_heads"]
    config = transformers.AutoConfig.for_model(
        architecture, **settings | {"max_position_embeddings": window} | changes
    )
    return transformers.AutoModelForCausalLM.from_config(config).eval()


def chain_model(*chains, window=128):
    """A model that follows each token with the next in a chain, and is uniform elsewhere."""
    model = random_model("llama", window, hidden_size=VOCABULARY, tie_word_embeddings=False)
    with torch.no_grad():
        for layer in model.model.layers:
            layer.self_attn.o_proj.weight.zero_()
            layer.mlp.down_proj.weight.zero_()
        model.model.embed_tokens.weight.copy_(torch.eye(VOCABULARY))
        model.lm_head.weight.zero_()
        for chain in chains:
            for token, following in pairwise(chain):
                model.lm_head.weight[following, token] = 0.4
    return model


def save(folder, model, its_tokenizer=None):
    model.save_pretrained(folder)
    (its_tokenizer or tokenizer()).save_pretrained(folder)
    return folder


def backend(folder, model, its_tokenizer=None, options=""):
    (connected,) = connect_all([f"hf/{save(folder, model, its_tokenizer)},{options}"])
    return connected


def ask(connected, *requests):
    return [reply for _, reply in sorted(connected.run(requests), key=lambda pair: pair[0])]


@torch.inference_mode()
def plain_logprobs(model, context, targets):
    """Log-probabilities over the vocabulary before each target, from one ordinary pass."""
    if model.config.is_encoder_decoder:
        answer = torch.tensor([[model.config.decoder_start_token_id, *targets[:-1]]])
        logits = model(input_ids=torch.tensor([context]), decoder_input_ids=answer).logits[0]
    else:
        tokens = torch.tensor([[*context, *targets[:-1]]])
        logits = model(input_ids=tokens, use_cache=False).logits[0, len(context) - 1 :]
    return logits.float().log_softmax(dim=-1)


def plain_scores(model, context, targets):
    return plain_logprobs(model, context, targets)[range(len(targets)), targets].tolist()
