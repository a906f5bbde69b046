"""hurray convert --quantize: which tensors it takes, and what it makes of them."""

import gguf
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import hurray
from hurray.convert import ConvertError, _quantize, convert

Q = gguf.GGMLQuantizationType
MATRIX = np.random.default_rng(3).normal(size=(7, 64)).astype(np.float32)


@pytest.fixture(autouse=True)
def work_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def types(path):
    return {tensor.name: tensor.tensor_type.name for tensor in gguf.GGUFReader(path).tensors}


def relative(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


LAYERS = [
    "model.layers.0.self_attn.q_proj.weight",
    "model.layers.0.mlp.gate_proj.weight",
    "model.layers.0.mlp.shared_expert.up_proj.weight",
    "encoder.layer.0.attention.output.dense.weight",
    "h.0.attn.c_attn.weight",
    "blk.0.attn_output.weight",
    "blk.0.ffn_gate_exps.weight",
    "upscaler.weight",
]
OTHERS = [
    *("transformer.wte.weight", "wpe.weight", "model.embed_tokens.weight", "shared.weight"),
    *("bert.embeddings.word_embeddings.weight", "pos_embed", "cls_token", "lm_head.weight"),
    *("token_embd.weight", "position_embd.weight", "token_types.weight", "output.weight"),
    *("h.0.attn.bias", "causal_mask", "SelfAttention.relative_attention_bias.weight"),
    *("up.weight_scale_inv", "up.scales", "up.biases", "up.weight.absmax", "up.weight_zero_point"),
    *("rotary_emb.cos_cached", "layers.0.mlp.gate.weight", "blk.0.ffn_gate_inp.weight"),
    *("blk.0.ssm_conv1d.weight", "blk.0.ssm_a", "blk.0.time_mix_w1.weight", "q_norm.weight"),
]


def test_only_layers_weights_are_quantized_and_the_rest_are_listed():
    triangle = np.tril(np.ones((7, 64), np.float32))
    left = dict.fromkeys(OTHERS, MATRIX) | {"blk.0.x.weight": MATRIX[:1], "ones": triangle}
    left |= {"added": np.where(triangle, 0, -np.inf), "large": (triangle - 1) * 1e9}
    np.savez("a.npz", **dict.fromkeys(LAYERS, MATRIX), **left)
    report = convert("a.npz", "b.hrry", quantize="q4_0")
    assert list(report.errors) == LAYERS
    assert [note.split("'")[1] for note in report.notes] == list(left)
    found = hurray.load("b.hrry", framework="np")
    assert all(np.array_equal(found[name], array) for name, array in left.items())
    for name, error in report.errors.items():
        assert error == pytest.approx(relative(found[name], MATRIX), rel=1e-4)


def test_keep_wins_over_a_named_scheme_which_wins_over_the_usual_one():
    np.savez("a.npz", **dict.fromkeys(["up.0", "up.1", "down[0]", "side", "embed"], MATRIX))
    rules = ["q4_0", "up.*=q8_0", "down[0]=mxfp4", "embed=q8_0"]
    convert("a.npz", "b.gguf", quantize=rules, keep=["*.1"])
    assert list(types("b.gguf").values()) == ["Q8_0", "F32", "MXFP4", "Q4_0", "Q8_0"]
    assert list(convert("a.npz", "b.gguf", quantize={"side": "q8_0"}).errors) == ["side"]
    with pytest.raises(ConvertError, match=r"no tensor's name matches 'pu\*'"):
        convert("a.npz", "b.gguf", quantize="q4_0", keep="pu*")


@pytest.mark.parametrize("scale", [1e-3, 0.02, 50])
def test_q4_0_has_no_more_error_than_ggml(scale):
    values = (np.random.default_rng(5).standard_t(5, (64, 256)) * scale).astype(np.float32)
    np.save("w.npy", values)
    convert("w.npy", "b.gguf", quantize="q4_0")
    theirs = relative(gguf.dequantize(gguf.quantize(values, Q.Q4_0), Q.Q4_0), values)
    ours = gguf.dequantize(gguf.GGUFReader("b.gguf").tensors[0].data, Q.Q4_0)
    assert relative(ours, values) <= theirs


@pytest.mark.parametrize("shape", [(7, 64), (9, 37), (3, 3, 33)])
@pytest.mark.parametrize("storage", ["int8", "int4"])
@pytest.mark.parametrize("scheme", ["per_tensor", "per_channel", "per_block"])
def test_pieces_give_what_the_whole_tensor_would(scheme, storage, shape, monkeypatch):
    monkeypatch.setattr(_quantize, "CHUNK_ELEMENTS", 70)
    values = np.resize(MATRIX, shape)
    np.save("w.npy", values)
    convert("w.npy", "b.hrry", quantize=scheme, storage=storage)
    whole = hurray.quantize(values, scheme, dtype=hurray.Dtype.from_name(storage))
    assert hurray.dumps(hurray.load("b.hrry")) == hurray.dumps({"w": whole})


def test_a_weight_that_is_not_finite_is_named():
    np.save("w.npy", np.where(MATRIX > 2, np.nan, MATRIX))
    with pytest.raises(ConvertError, match="tensor 'w': it holds NaN or infinity; --keep"):
        convert("w.npy", "b.hrry", quantize="per_tensor")


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_float8_is_quantized_and_widened_where_it_cannot_stay(dtype):
    weight = MATRIX.astype(dtype)
    save_file({"w": weight, "embed": weight}, "a.safetensors")
    with pytest.raises(ConvertError, match=r"tensor 'embed' is float8.*--dequantize"):
        convert("a.safetensors", "b.gguf", quantize="q8_0")
    convert("a.safetensors", "b.hrry", quantize="q8_0", dequantize=True)
    found = hurray.load("b.hrry", framework="np")
    assert found["embed"].dtype == dtype
    assert 0 < relative(found["w"], weight.astype(np.float32)) < 0.01
    convert("b.hrry", "c.gguf", dequantize="as-needed")
    assert types("c.gguf") == {"embed": "F32", "w": "Q8_0"}


def keys(path):
    fields = gguf.GGUFReader(path).fields
    names = ("general.file_type", "general.quantization_version")
    assert all(
        fields[name].types == [gguf.GGUFValueType.UINT32] for name in names if name in fields
    )
    return [fields[name].contents() if name in fields else None for name in names]


def test_the_file_type_follows_the_tensors():
    kv = {"general.architecture": "llama", "general.file_type": 1}
    half = MATRIX.astype(np.float16)
    hurray.save("a.hrry", {"token_embd.weight": np.tile(half, (3, 1)), "w": half}, kv=kv)
    for scheme, number in [("q4_0", 2), ("mxfp4", 38), ("q8_0", 7)]:
        convert("a.hrry", "b.hrry", quantize=scheme)
        convert("b.hrry", "c.gguf")
        assert keys("c.gguf") == [number, 2]
    convert("c.gguf", "d.gguf", dequantize=True, tensors=["w"])
    assert keys("d.gguf")[0] == 0
    convert("a.hrry", "b.hrry", quantize="nf4")
    assert "general.file_type" not in hurray.load_kv("b.hrry")
    np.save("w.npy", MATRIX)
    convert("w.npy", "b.hrry", quantize="q4_0")
    convert("b.hrry", "c.gguf")
    assert (hurray.load_kv("b.hrry"), keys("c.gguf")) == ({}, [2, 2])
