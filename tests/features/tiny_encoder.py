"""An encoder small enough to check by hand: a token's state is its row in a table."""

import json

import numpy as np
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
