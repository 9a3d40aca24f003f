import json
import logging
import pickle
import shlex
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import onnx
import pytest
import torch
from safetensors.torch import load_file, save_file

from hypergraph_xmc.features.encoder import SentenceEncoder
from hypergraph_xmc.features.encoding.network import Network, load_network
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.model_file import read_model, write_model
from hypergraph_xmc.persistence.schema import KINDS
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import show_progress
from tests.features.tiny_encoder import TABLE, expected_vector, write_encoder, write_transformer

REVISION = "1f" * 20


def encode(encoder, texts, threads=1):
    with open_pool(threads) as pool:
        return encoder.encode(texts, pool)


def reopened(encoder):
    """Return the encoder as a later run would find it."""
    write_model(encoder, "encoder.hxmc")
    load_network.cache_clear()
    return read_model("encoder.hxmc", KINDS.__getitem__)


@pytest.fixture(autouse=True)
def _no_copy(monkeypatch):
    monkeypatch.delenv("HXMC_ENCODER", raising=False)


@pytest.fixture
def folder(tmp_path):
    return write_encoder(tmp_path / "tiny")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A Hugging Face that has one model, with an empty cache. It notes what it is asked for."""
    repository = tmp_path / "hub/models--maker--tiny"
    hub = SimpleNamespace(asked=[], snapshot=repository / "snapshots" / REVISION)

    def model_info(name, timeout):
        hub.asked.append(name)
        if name != "maker/tiny":
            raise OSError("404")
        files = "tokenizer.json", "model.safetensors", "onnx/model.onnx", "modeling.py"
        return SimpleNamespace(siblings=[SimpleNamespace(rfilename=file) for file in files])

    def snapshot_download(name, allow_patterns):
        hub.asked += allow_patterns
        assert huggingface_hub.utils.are_progress_bars_disabled()
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        (repository / "refs/main").write_text(REVISION)
        return write_encoder(hub.snapshot)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(repository.parent))
    monkeypatch.setattr(huggingface_hub, "model_info", model_info)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", snapshot_download)
    return hub


@pytest.mark.parametrize("threads", [1, 3])
def test_each_row_is_the_mean_of_its_own_tokens(folder, threads):
    random, words = np.random.default_rng(0), ["bread", "cheese", "wine", "salt"]
    texts = [" ".join(random.choice(words, random.integers(1, 12))) for _ in range(4000)]
    vectors = encode(SentenceEncoder.named(folder), texts, threads)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, list(map(expected_vector, texts)), atol=1e-5)


def test_empty_texts_are_zero_and_broken_ones_are_read(folder):
    encoder = SentenceEncoder.named(folder)
    vectors = encode(encoder, ["", "wine \ud800", " \n"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([0, 1, 0])
    assert encode(encoder, []).shape == (0, 5)


def test_a_long_text_is_read_in_a_few_passages_from_all_over_it(folder, monkeypatch):
    encoder, seen, tokens = SentenceEncoder.named(folder, max_tokens=6), [], Network.tokens
    monkeypatch.setattr(
        Network, "tokens", lambda self, text: seen.append(text) or tokens(self, text)
    )
    text = "wine wine wine wine\n" * 5000 + "bread bread bread bread\n" * 5000
    with show_progress(quiet=True) as seconds:
        vectors = encode(encoder, [text] * 2)
    total = expected_vector("wine " * 4) + expected_vector("bread " * 4)
    np.testing.assert_allclose(vectors, [total / np.linalg.norm(total)] * 2, atol=1e-6)
    assert sum(map(len, seen)) < 1000
    assert "encoding texts" in seconds


@pytest.mark.parametrize(
    ("pooling", "prompt"),
    [
        *((mode, None) for mode in ("cls", "max", "lasttoken", "weightedmean")),
        ("mean", "pooled"),
        ("mean", "skipped"),
    ],
)
def test_vectors_equal_those_of_sentence_transformers(tmp_path, write, pooling, prompt):
    from sentence_transformers import SentenceTransformer

    write_transformer(tmp_path / "tiny", "bert")
    steps = {"Transformer": "", "Pooling": "2_Pooling"}
    files = {
        "modules.json": [
            {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{x}"}
            for at, (x, path) in enumerate(steps.items())
        ],
        "2_Pooling/config.json": {
            "word_embedding_dimension": 8,
            "pooling_mode": pooling,
            "include_prompt": prompt != "skipped",
        },
        "sentence_bert_config.json": {"do_lower_case": True},
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "model_max_length": 90,
            "pad_token": "[UNK]",
            "sep_token": "[SEP]",
        },
        "config_sentence_transformers.json": {
            "prompts": {"own": "a salt "},
            "default_prompt_name": prompt and "own",
        },
    }
    for name, content in files.items():
        write(json.dumps(content), f"tiny/{name}")
    texts, encoder = (
        ["WINE bread", "wine " * 70 + "cheese"],
        reopened(SentenceEncoder.named("tiny")),
    )
    library = SentenceTransformer("tiny", device="cpu", model_kwargs={"dtype": torch.float32})
    expected = library.encode(texts, normalize_embeddings=True)
    np.testing.assert_allclose(encode(encoder, texts), expected, atol=1e-4)
    assert encoder.max_tokens == 90


def test_weights_in_a_further_file_are_run_and_checked(folder):
    path = folder / "onnx/model.onnx"
    options = {"location": "model.onnx_data", "size_threshold": 0}
    onnx.save(onnx.load(path), path, save_as_external_data=True, **options)
    encoder = SentenceEncoder.named(folder)
    assert encode(encoder, ["wine"])[0] == pytest.approx(expected_vector("wine"), abs=1e-6)
    (folder / "onnx/model.onnx_data").write_bytes((-TABLE).tobytes())
    with pytest.raises(InputError, match="differs"):
        encode(reopened(encoder), ["wine"])


def test_a_cache_that_transformers_filled_is_completed(hub):
    SentenceEncoder.named("maker/tiny")
    (hub.snapshot / "onnx/model.onnx").rename(hub.snapshot / "model.safetensors")
    hub.asked.clear()
    SentenceEncoder.named("maker/tiny")
    assert "modules.json" in hub.asked


@pytest.mark.parametrize(("error", "file"), [(0.01, "model_quantized.onnx"), (1, "model.onnx")])
def test_the_quantised_network_is_run_only_if_it_agrees(folder, tmp_path, error, file):
    noise = np.random.default_rng(1).normal(0, error, TABLE.shape).astype(np.float32)
    other = write_encoder(tmp_path / "other", TABLE + noise) / "onnx/model.onnx"
    other.rename(folder / "onnx/model_quantized.onnx")
    assert SentenceEncoder.named(folder).file == f"onnx/{file}"


def test_texts_do_not_sway_each_other_in_eight_bits(tmp_path):
    encoder = SentenceEncoder.named(write_encoder(tmp_path / "tiny", eight_bits=True))
    assert np.array_equal(encode(encoder, ["wine", "salt"])[0], encode(encoder, ["wine"])[0])


@pytest.mark.parametrize("pooling", ['{"pooling_mode_cls_token": true}', '{"pooling_mode": "cls"}'])
def test_the_encoder_s_own_pooling_and_limit_are_used(folder, write, pooling):
    write(pooling, "tiny/1_Pooling/config.json")
    write('{"max_seq_length": 9}', "tiny/sentence_bert_config.json")
    encoder = SentenceEncoder.named(folder)
    assert encoder.max_tokens == 9
    assert encode(encoder, ["wine"])[0] == pytest.approx(TABLE[1] / np.linalg.norm(TABLE[1]))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("modules.json", '[{"type": "modeling.Own"}]', "uses Own"),
        ("modules.json", "[1]", "damaged"),
        ("1_Pooling/config.json", '{"pooling_mode_new": true}', "uses pooling_mode_new"),
        ("tokenizer.json", "{", "damaged"),
        ("onnx/model.onnx", "no network", "cannot be run"),
    ],
)
def test_an_unusable_folder_is_refused(folder, write, file, content, message):
    write(content, f"tiny/{file}")
    with pytest.raises(InputError, match=message):
        SentenceEncoder.named(folder)


@pytest.mark.parametrize("architecture", ["bert", "mpnet"])
def test_safetensors_run_in_32_bits_on_several_threads(tmp_path, architecture):
    vector, threads = write_transformer(tmp_path / "tiny", architecture), torch.get_num_threads()
    random, words = np.random.default_rng(0), ["bread", "cheese", "wine", "salt"]
    texts = [" ".join(random.choice(words, random.integers(1, 40))) for _ in range(200)]
    vectors = encode(reopened(SentenceEncoder.named("tiny")), texts, threads=3)
    np.testing.assert_allclose(vectors, list(map(vector, texts)), atol=1e-5)
    assert torch.get_num_threads() == threads
    assert logging.root.manager.disable == logging.NOTSET


def test_the_library_prints_nothing(tmp_path):
    write_transformer(tmp_path / "tiny")
    code = f"from {SentenceEncoder.__module__} import SentenceEncoder as E; E.named('tiny')"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")


def test_missing_weights_are_not_made_up(tmp_path):
    write_transformer(tmp_path / "tiny")
    weights = load_file("tiny/model.safetensors")
    del weights["encoder.layer.0.output.dense.weight"]
    save_file(weights, "fewer.safetensors")
    (tmp_path / "fewer.safetensors").replace("tiny/model.safetensors")
    with pytest.raises(InputError, match=r"lack encoder\.layer\.0\.output"):
        SentenceEncoder.named("tiny")


def test_pickled_weights_are_not_opened(tmp_path):
    write_transformer(tmp_path / "tiny")
    torch.save(load_file("tiny/model.safetensors"), "tiny/pytorch_model.bin")
    (tmp_path / "tiny/model.safetensors").unlink()
    with pytest.raises(InputError, match="holds no encoder"):
        SentenceEncoder.named("tiny")


def test_a_folder_s_own_code_is_not_run(tmp_path, write):
    write_transformer(tmp_path / "tiny")
    write("open('ran', 'w').close()", "tiny/own.py")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    write(json.dumps({"model_type": "own", "auto_map": classes}), "tiny/config.json")
    with pytest.raises(InputError, match=r"cannot be run.*custom code"):
        SentenceEncoder.named("tiny")
    assert not (tmp_path / "ran").exists()


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    write_transformer(tmp_path / "tiny")
    monkeypatch.setitem(sys.modules, "sentence_transformers.base.modules", None)
    with pytest.raises(InputError, match=r'sentence_transformers.* pip install "\.\[encoder\]"'):
        SentenceEncoder.named("tiny")


@pytest.mark.parametrize("package", ["onnxruntime", "tokenizers", "huggingface_hub"])
def test_only_encoding_needs_the_packages(hub, monkeypatch, package):
    encoder = SentenceEncoder.named("maker/tiny")
    monkeypatch.setitem(sys.modules, package, None)
    assert reopened(encoder) == encoder == pickle.loads(pickle.dumps(encoder))
    with pytest.raises(InputError, match=rf'{package}.* pip install "\.\[encoder\]"'):
        encode(encoder, ["wine"])


@pytest.mark.parametrize("change", [{"file": "../other"}, {"pooling": "new"}, {"max_tokens": 0}])
def test_a_damaged_record_does_not_open(folder, change):
    with pytest.raises(InputError, match="do not fit"):
        reopened(replace(SentenceEncoder.named(folder), **change))


def test_a_moved_folder_is_found_through_the_variable(folder, monkeypatch):
    encoder = reopened(SentenceEncoder.named("tiny"))
    assert (encoder.name, encoder.revision) == (str(folder), None)
    folder.rename("moved")
    with pytest.raises(InputError, match=r"not on this machine\. Set HXMC_ENCODER"):
        encode(encoder, ["wine"])
    monkeypatch.setenv("HXMC_ENCODER", "moved")
    assert encode(encoder, ["wine"])[0] == pytest.approx(expected_vector("wine"), abs=1e-6)


def test_a_changed_folder_is_refused(folder):
    encoder = reopened(SentenceEncoder.named(folder))
    write_encoder(folder, -TABLE)
    with pytest.raises(InputError, match="differs"):
        encode(encoder, ["wine"])


def test_a_name_is_fetched_once_with_a_note_and_without_code(hub, capsys):
    with show_progress():
        encoder = SentenceEncoder.named("maker/tiny")
    assert "Fetching the encoder maker/tiny" in capsys.readouterr().err
    assert (encoder.revision, encoder.file) == (REVISION, "onnx/model.onnx")
    others = {file for file in hub.asked if "json" not in file}
    assert others == {"maker/tiny", "onnx/model.onnx", "onnx/model.onnx?data*"}
    hub.asked.clear()
    assert SentenceEncoder.named("maker/tiny") == encoder
    assert not hub.asked


def test_a_loaded_encoder_names_the_command_and_never_fetches(hub):
    encoder = reopened(SentenceEncoder.named("maker/tiny"))
    hub.snapshot.rename(hub.snapshot.with_name("2e" * 20))
    fetched = set(hub.asked)
    assert "tokenizer_config.json" in fetched
    hub.asked.clear()
    with pytest.raises(
        InputError, match=f"hf download maker/tiny .* --revision {REVISION}"
    ) as error:
        encode(encoder, ["wine"])
    assert fetched <= set(shlex.split(str(error.value).partition("fetch them:")[2]))
    assert not hub.asked


@pytest.mark.parametrize("name", ["", "tiny", "./tiny", "/no/such/folder"])
def test_a_mistyped_folder_is_not_sent_to_the_hub(hub, name):
    with pytest.raises(InputError, match="neither a folder nor"):
        SentenceEncoder.named(name)
    assert not hub.asked


def test_a_failed_fetch_gives_its_reason(hub):
    with pytest.raises(InputError, match=r"could not be fetched .*404"):
        SentenceEncoder.named("maker/other")


def test_the_real_encoder_agrees_with_its_onnx_export(encoder_name):
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    encoder = reopened(SentenceEncoder.named(encoder_name))
    vectors = encode(encoder, texts)
    assert vectors.shape == (3, 384)
    cosines = (vectors @ vectors.T)[np.triu_indices(3, 1)]
    assert cosines == pytest.approx([0.6660, 0.1046, 0.1411], abs=2e-4)
    among_others = encode(encoder, [*texts, "She walked to the station.", "rain " * 500], threads=2)
    np.testing.assert_allclose(among_others[:3], vectors, atol=1e-5)
    load_network.cache_clear()
