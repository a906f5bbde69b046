"""A real model goes to Hurray and back. It is downloaded, so only `make test-full` runs this."""

import filecmp
from pathlib import Path

import pytest

import hurray
from hurray.convert import convert

pytestmark = pytest.mark.torch

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def weights():
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    hub = pytest.importorskip("huggingface_hub")
    try:
        return Path(hub.hf_hub_download(MODEL, "model.safetensors"))
    except Exception as error:
        pytest.skip(f"{MODEL} cannot be downloaded: {error}")


@pytest.mark.parametrize("middle", ["model.hrry", "model.gguf", "model.npz"])
def test_there_and_back_is_bit_identical(weights, middle, tmp_path):
    assert convert(weights, tmp_path / middle).tensors == 104
    convert(tmp_path / middle, tmp_path / "back.safetensors")
    assert filecmp.cmp(weights, tmp_path / "back.safetensors", shallow=False)


def mapped_ranges(path):
    lines = [line for line in Path("/proc/self/maps").read_text().splitlines() if str(path) in line]
    return [range(*(int(end, 16) for end in line.split()[0].split("-"))) for line in lines]


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="reads /proc/self/maps")
def test_mapped_weights_give_the_same_output(weights, tmp_path):
    import torch
    import transformers

    sentences = ["Tensors travel without a copy.", "The weather is lovely today."]
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    inputs = tokenizer(sentences, padding=True, return_tensors="pt")
    original = transformers.AutoModel.from_pretrained(MODEL).eval()
    convert(weights, tmp_path / "model.hrry")
    ours = transformers.AutoModel.from_config(original.config).eval()
    state = hurray.load(tmp_path / "model.hrry", framework="pt", access="copy_on_write")
    assert not ours.load_state_dict(state, strict=False, assign=True).missing_keys
    ranges = mapped_ranges(tmp_path / "model.hrry")
    assert all(any(p.data_ptr() in r for r in ranges) for p in ours.parameters())
    with torch.no_grad():
        assert torch.equal(ours(**inputs).last_hidden_state, original(**inputs).last_hidden_state)
