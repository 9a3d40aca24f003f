"""Tiny encoders. In the ONNX one, a token's state is its row in a table."""

import json

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper

WORDS = "[UNK] [CLS] [SEP] a bread cheese wine salt".split()
TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype(np.float32)
TABLE[WORDS.index("salt")] *= 50
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    "model": {
        "type": "WordPiece",
        "vocab": {word: number for number, word in enumerate(WORDS)},
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    },
    # Published tokenizers often pad, which must not reach the mean.
    "padding": {
        "strategy": {"Fixed": 16},
        "direction": "Right",
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[UNK]",
    },
}


def expected_vector(text):
    total = TABLE[[WORDS.index(word) for word in f"[CLS] {text} [SEP]".split()]].sum(axis=0)
    return total / np.linalg.norm(total)


def write_encoder(folder, table=TABLE, eight_bits=False):
    nodes = [helper.make_node("Gather", ["table", "input_ids"], ["states"])]
    if eight_bits:
        parts = ["bytes", "scale", "zero"]
        nodes.append(helper.make_node("DynamicQuantizeLinear", ["states"], parts))
        nodes.append(helper.make_node("DequantizeLinear", parts, ["rounded"]))
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
        for name in ("input_ids", "attention_mask")
    ]
    output = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
    weights = [numpy_helper.from_array(table, "table")]
    graph = helper.make_graph(nodes, "tiny", inputs, [output], weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    (folder / "onnx/model.onnx").write_bytes(model.SerializeToString())
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    return folder


def write_transformer(folder, architecture="mpnet"):
    """Write a random network in 16 bits, with no ONNX file. Return how it encodes in 32 bits."""
    from transformers import AutoConfig, AutoModel  # The import takes seconds.

    sizes = {"hidden_size": 8, "intermediate_size": 16, "vocab_size": len(WORDS)}
    config = AutoConfig.for_model(
        architecture, num_hidden_layers=1, num_attention_heads=2, initializer_range=0.5, **sizes
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = AutoModel.from_config(config, add_pooling_layer=False).bfloat16()
    model.save_pretrained(folder)
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "PreTrainedTokenizerFast"}')
    model.float().eval()

    def vector(text):
        tokens = torch.tensor([[WORDS.index(word) for word in f"[CLS] {text} [SEP]".split()]])
        total = model(tokens).last_hidden_state[0].sum(dim=0).detach().numpy()
        return total / np.linalg.norm(total)

    return vector
