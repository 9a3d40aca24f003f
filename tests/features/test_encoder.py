import pickle
import sys
from dataclasses import replace
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch

from hypergraph_xmc.features.encoder import SentenceEncoder
from hypergraph_xmc.features.encoding import bert
from hypergraph_xmc.features.encoding.network import Network, load_network
from hypergraph_xmc.parallel.pool import open_pool
from hypergraph_xmc.persistence.model_file import read_model, write_model
from hypergraph_xmc.persistence.schema import KINDS
from hypergraph_xmc.runtime.errors import InputError
from hypergraph_xmc.runtime.progress import show_progress
from tests.features.tiny_encoder import TABLE, expected_vector, write_encoder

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


def test_a_text_is_cut_before_tokenising_and_computed_once(folder, monkeypatch):
    encoder, seen, tokens = SentenceEncoder.named(folder, max_tokens=4), [], Network.tokens
    monkeypatch.setattr(
        Network, "tokens", lambda self, text: seen.append(text) or tokens(self, text)
    )
    with show_progress(quiet=True) as seconds:
        vectors = encode(encoder, [" " * 999 + "wine bread" + " salt" * 10_000] * 2)
    np.testing.assert_allclose(vectors, [expected_vector("wine bread")] * 2, atol=1e-6)
    assert len(seen) == 1
    assert len(seen[0]) < 100
    assert "encoding texts" in seconds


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
        ("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}', "uses pooling_mode_max"),
        ("tokenizer.json", "{", "damaged"),
        ("onnx/model.onnx", "no network", "cannot be run"),
    ],
)
def test_an_unusable_folder_is_refused(folder, write, file, content, message):
    write(content, f"tiny/{file}")
    with pytest.raises(InputError, match=message):
        SentenceEncoder.named(folder)


def test_only_bert_runs_without_an_onnx_file(folder, write):
    (folder / "onnx/model.onnx").rename(folder / "model.safetensors")
    with pytest.raises(InputError, match="holds no encoder"):
        SentenceEncoder.named(folder)
    write('{"model_type": "mpnet"}', "tiny/config.json")
    with pytest.raises(InputError, match="Export it"):
        SentenceEncoder.named(folder)


@pytest.mark.parametrize("package", ["onnxruntime", "tokenizers", "huggingface_hub"])
def test_only_encoding_needs_the_packages(hub, monkeypatch, package):
    encoder = SentenceEncoder.named("maker/tiny")
    monkeypatch.setitem(sys.modules, package, None)
    assert reopened(encoder) == encoder == pickle.loads(pickle.dumps(encoder))
    with pytest.raises(InputError, match=rf"{package}: pip install .*\[encoder\]"):
        encode(encoder, ["wine"])


@pytest.mark.parametrize("change", [{"file": "../other"}, {"pooling": "max"}, {"max_tokens": 0}])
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
    assert {file for file in hub.asked if "json" not in file} == {"maker/tiny", "onnx/model.onnx"}
    hub.asked.clear()
    assert SentenceEncoder.named("maker/tiny") == encoder
    assert not hub.asked


def test_a_loaded_encoder_names_the_command_and_never_fetches(hub):
    encoder = reopened(SentenceEncoder.named("maker/tiny"))
    hub.snapshot.rename(hub.snapshot.with_name("2e" * 20))
    hub.asked.clear()
    with pytest.raises(InputError, match=f"hf download maker/tiny .* --revision {REVISION}"):
        encode(encoder, ["wine"])
    assert not hub.asked


@pytest.mark.parametrize("name", ["", "tiny", "./tiny", "/no/such/folder"])
def test_a_mistyped_folder_is_not_sent_to_the_hub(hub, name):
    with pytest.raises(InputError, match="neither a folder nor"):
        SentenceEncoder.named(name)
    assert not hub.asked


def test_a_failed_fetch_gives_its_reason(hub):
    with pytest.raises(InputError, match=r"could not be fetched .*404"):
        SentenceEncoder.named("maker/other")


@pytest.mark.parametrize(("precision", "rounding"), [(torch.float32, 2e-4), (torch.bfloat16, 5e-3)])
def test_the_real_encoder_agrees_with_its_onnx_export(
    encoder_name, monkeypatch, precision, rounding
):
    monkeypatch.setattr(bert, "fastest_precision", lambda: precision)
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    encoder, threads = reopened(SentenceEncoder.named(encoder_name)), torch.get_num_threads()
    vectors = encode(encoder, texts)
    assert vectors.shape == (3, 384)
    cosines = (vectors @ vectors.T)[np.triu_indices(3, 1)]
    assert cosines == pytest.approx([0.6660, 0.1046, 0.1411], abs=rounding)
    assert torch.get_num_threads() == threads
    among_others = encode(encoder, [*texts, "She walked to the station.", "rain " * 500], threads=2)
    np.testing.assert_allclose(among_others[:3], vectors, atol=rounding)
    load_network.cache_clear()
