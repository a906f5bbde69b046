"""distilgpt2 still works after --quantize. It is downloaded, so only `make test-full` runs this."""

import json
import math
import os
import re
import subprocess
from pathlib import Path

import pytest

import hurray
from hurray.convert import convert

LLAMA_PERPLEXITY = os.environ.get("HURRAY_LLAMA_PERPLEXITY")
pytestmark = pytest.mark.skipif(not LLAMA_PERPLEXITY, reason="see `make test-quantized-models`")

MODEL = "distilbert/distilgpt2"
TEXT = """\
The town stands at the mouth of a river, about forty miles north of the capital. For most of its \
history it was a fishing port, and many of the houses near the harbor were built by families who \
made their living from the sea. The railway arrived in the middle of the nineteenth century, and \
within twenty years the population had more than doubled. A new school was opened, followed by a \
hospital and a public library. During the war the harbor was used by the navy, and several streets \
were badly damaged in air raids. Most of them were rebuilt in the years that followed.

Today the largest employer is the university, which has about nine thousand students. The city \
council said on Tuesday that it would spend more money on public transport, after a report found \
that most people still drive to work. "We know that we have a long way to go," the mayor told \
reporters. "But I think this is an important first step, and I hope that people will give it a \
chance." Not everyone is happy with the plan. Some business owners say that they were not asked \
for their opinion, and that the changes will make it harder for customers to reach their shops. \
Others point out that the number of visitors has been falling for years, and that something has to \
be done. A final decision is expected by the end of the month, and work could begin next spring.
"""
BLOCK_NAMES = {
    "ln_1": "attn_norm",
    "attn.c_attn": "attn_qkv",
    "attn.c_proj": "attn_output",
    "ln_2": "ffn_norm",
    "mlp.c_fc": "ffn_up",
    "mlp.c_proj": "ffn_down",
}


@pytest.fixture(scope="module")
def folder():
    import huggingface_hub

    names = ["config.json", "vocab.json", "merges.txt", "model.safetensors"]
    return [Path(huggingface_hub.hf_hub_download(MODEL, name)) for name in names][-1].parent


def test_in_pytorch_q4_0_is_as_good_as_ggmls(folder, tmp_path):
    import gguf
    import torch
    import transformers

    tokens = transformers.AutoTokenizer.from_pretrained(folder)(TEXT, return_tensors="pt").input_ids

    def load(path):
        return transformers.AutoModelForCausalLM.from_pretrained(path).eval().requires_grad_(False)

    def perplexity(model):
        return math.exp(model(tokens, labels=tokens).loss)

    quantized = convert(folder, f"{tmp_path}/q4_0/", quantize="q4_0").errors
    assert len(quantized) == 24
    convert(tmp_path / "q4_0", f"{tmp_path}/back/", dequantize=True)
    model, q4_0 = load(folder), gguf.GGMLQuantizationType.Q4_0
    before, ours = perplexity(model), perplexity(load(tmp_path / "back"))
    for weight in map(model.get_parameter, quantized):
        weight.copy_(torch.from_numpy(gguf.dequantize(gguf.quantize(weight.numpy(), q4_0), q4_0)))
    theirs = perplexity(model)
    print(f"PyTorch: {before:.2f} in float32, {ours:.2f} in our q4_0, {theirs:.2f} in ggml's")
    assert before < ours < 1.01 * theirs


def write_for_llama_cpp(folder, scratch, path):
    """The float32 model under llama.cpp's names, written by the gguf package."""
    import gguf

    config = json.loads((folder / "config.json").read_text())
    vocabulary = json.loads((folder / "vocab.json").read_bytes())
    writer = gguf.GGUFWriter(path, "gpt2")
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_ctx"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_merges((folder / "merges.txt").read_text("utf-8").splitlines()[1:])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    names = {"wte": "token_embd", "wpe": "position_embd", "ln_f": "output_norm"}
    for layer in range(config["n_layer"]):
        names |= {f"h.{layer}.{old}": f"blk.{layer}.{new}" for old, new in BLOCK_NAMES.items()}
    convert(folder, scratch)
    for name, array in hurray.load(scratch, framework="np").items():
        module, _, part = name.removeprefix("transformer.").rpartition(".")
        if module in names:
            # GPT-2 stores its layers' matrices transposed.
            array = array.T.copy() if module.startswith("h.") else array
            writer.add_tensor(f"{names[module]}.{part}", array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def llama_cpp_perplexity(model, text):
    command = [LLAMA_PERPLEXITY, "-m", model, "-f", text, "-c", "128", "-t", "1", "--no-warmup"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=600)
    assert done.returncode == 0, done.stderr
    return float(re.search(r"PPL = ([\d.]+)", done.stdout + done.stderr)[1])


def test_llama_cpp_runs_what_we_quantize(folder, tmp_path):
    text, original = tmp_path / "text.txt", tmp_path / "f32.gguf"
    text.write_text(TEXT)
    write_for_llama_cpp(folder, tmp_path / "model.hrry", original)
    before = llama_cpp_perplexity(original, text)
    for scheme in ("q8_0", "q4_0"):
        assert convert(original, tmp_path / "ours.gguf", quantize=scheme).quantized == 24
        after = llama_cpp_perplexity(tmp_path / "ours.gguf", text)
        print(f"llama.cpp: {before:.2f} in float32, {after:.2f} in {scheme}")
        assert before != after < 1.1 * before
