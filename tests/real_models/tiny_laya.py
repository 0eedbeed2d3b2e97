"""Save a two-layer Laya checkpoint with random weights: tiny_laya.py FOLDER SEED.

Its answers mean nothing, but they depend on the input, and real servers load it.
"""

import json
import sys
from pathlib import Path

import torch
from laya.common import DecisionModel
from safetensors.torch import save_file
from transformers import AutoTokenizer, ModernBertConfig, ModernBertModel

# English Laya's limits.
AGENT = {"max_len": 512, "head_max_len": 192, "head_layers": 1, "temperature": [1.0] * 3}


def encoder_config(tokenizer):
    first, last = tokenizer.cls_token_id, tokenizer.sep_token_id
    marks = {"bos": first, "cls": first, "eos": last, "sep": last, "pad": tokenizer.pad_token_id}
    return ModernBertConfig(
        **{f"{name}_token_id": token for name, token in marks.items()},
        vocab_size=len(tokenizer),
        num_hidden_layers=2,
        num_attention_heads=1,
        hidden_size=64,
        intermediate_size=128,
        # Wide weights keep the probabilities apart.
        initializer_range=0.3,
        # llama.cpp's converter reads this key.
        layer_norm_eps=1e-5,
    )


def save(folder, seed):
    torch.manual_seed(seed)
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    config = encoder_config(tokenizer)
    model = DecisionModel(ModernBertModel(config), head_layers=AGENT["head_layers"])
    tokenizer.save_pretrained(folder / "tokenizer")
    config.save_pretrained(folder / "encoder")
    save_file(model.state_dict(), folder / "model.safetensors")
    agent = {**AGENT, "encoder": folder.name, "act_costs": {"escalate": 0.5}}
    (folder / "rl_agent_config.json").write_text(json.dumps(agent))


if __name__ == "__main__":
    save(Path(sys.argv[1]), int(sys.argv[2]))
