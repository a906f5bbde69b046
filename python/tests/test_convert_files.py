"""hurray convert: a model is all of its files, and no file of the source is harmed."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import gguf
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import hurray
from hurray._atomic import AtomicFile
from hurray.convert import ConvertError, convert

INDEX = "model.safetensors.index.json"
LFS = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 90000\n"


@pytest.fixture(autouse=True)
def work_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("m")


def arrays(value, names="abcd"):
    return {name: np.full(8, value, np.float32) for name in names}


def values(path):
    """Each tensor's first element."""
    convert(path, "check.npz")
    with np.load("check.npz") as found:
        return {name: array[0] for name, array in found.items()}


def every(value, names="abcd"):
    return dict.fromkeys(names, value)


def shard(number, count):
    return f"model-{number:05}-of-{count:05}.safetensors"


def sharded(value, folder="m"):
    save_file(arrays(value, "ab"), f"{folder}/{shard(1, 2)}")
    save_file(arrays(value, "cd"), f"{folder}/{shard(2, 2)}")
    weight_map = every(shard(1, 2), "ab") | every(shard(2, 2), "cd")
    Path(folder, INDEX).write_text(json.dumps({"weight_map": weight_map}))


def contents(folder):
    return {str(p): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def split_gguf(path, **options):
    writer = gguf.GGUFWriter(path, "llama", split_max_tensors=2, **options)
    for name, array in arrays(1).items():
        writer.add_tensor(name, array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return sorted(Path(path).parent.glob("*.gguf"))


@pytest.mark.parametrize("small_first_shard", [False, True])
def test_a_split_gguf_converts_whole_from_any_part(small_first_shard):
    for source in ("m", *split_gguf("m/model.gguf", small_first_shard=small_first_shard)):
        convert(source, "out.hrry")
        assert values("out.hrry") == every(1)
        assert hurray.load_kv("out.hrry") == {"general.architecture": "llama"}


def test_a_gguf_part_that_is_missing_renamed_or_misplaced():
    first, second = split_gguf("m/model.gguf")
    with pytest.raises(ConvertError, match="would replace a part of the source"):
        convert(first, first)
    second.rename("other.gguf")
    with pytest.raises(ConvertError, match=f"{second.name}: this part of the model is missing"):
        values(first)
    with pytest.raises(ConvertError, match="part 2 of 2 of a split model"):
        values("other.gguf")
    report = convert(first, "out.hrry", tensors=["a"])
    assert report.tensors == 1 and f"metadata that it holds: {second.name}" in report.notes[0]
    with pytest.raises(ConvertError, match=f"tensor 'c' .*{second.name}"):
        convert(first, "out.hrry", tensors=["c"])
    shutil.copy(first, second)
    with pytest.raises(ConvertError, match="do not make it part 2"):
        values(first)


@pytest.mark.parametrize("with_index", [True, False])
@pytest.mark.parametrize("source", ["m", f"m/{shard(1, 2)}"])
def test_shards_convert_whole_or_the_missing_one_is_named(source, with_index):
    sharded(1)
    if not with_index:
        os.remove(f"m/{INDEX}")
    assert values(source) == every(1)
    Path("m", shard(2, 2)).write_text(LFS)
    with pytest.raises(ConvertError, match=f"{shard(2, 2)}: .*Git LFS pointer"):
        values(source)
    os.remove(f"m/{shard(2, 2)}")
    with pytest.raises(ConvertError, match=f"{shard(2, 2)}: .*missing"):
        values(source)
    assert convert(source, "out.hrry", tensors=["a"]).tensors == 1


@pytest.mark.parametrize("patch", ["a.safetensors", "z.safetensors"])
def test_the_index_decides_which_copy_counts_and_what_it_omits_is_kept(patch):
    save_file(arrays(0, "abc"), "m/base.safetensors")
    save_file(arrays(1, "a"), f"m/{patch}")
    Path("m", INDEX).write_text(json.dumps({"weight_map": {"a": patch, "b": "base.safetensors"}}))
    assert values("m") == {"a": 1, "b": 0, "c": 0}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_index_with_a_byte_order_mark(encoding):
    sharded(1)
    index = Path("m", INDEX)
    index.write_text("\r\n" + index.read_text(), encoding)
    assert values(index) == every(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"weight_map": {"a": "x.safetensors", "a": "y.safetensors"}}', "'a' occurs twice"),
        ('// shards\n{"weight_map": {}}', "JSON is not valid: .*line 1 column 1"),
        ('{"weight_map": {"a": 1}}', "expected a file's name"),
    ],
)
def test_a_malformed_index(text, message):
    Path(INDEX).write_text(text)
    with pytest.raises(ConvertError, match=message):
        values(INDEX)


@pytest.mark.parametrize("single", ["model.safetensors", "tuned.safetensors"])
def test_a_folder_with_an_index_and_a_single_file_is_ambiguous(single):
    sharded(0)
    save_file(arrays(1), f"m/{single}")
    with pytest.raises(ConvertError, match=f"ambiguous: it holds {INDEX} and {single}"):
        values("m")
    assert (values(f"m/{single}"), values(f"m/{INDEX}")) == (every(1), every(0))


def test_making_a_folder_ambiguous_is_noted():
    sharded(0)
    (note,) = convert("m", "m/model.safetensors").notes
    assert note == f"the folder is now ambiguous: it also holds {INDEX}"


def test_the_files_beside_the_weights_are_copied_to_a_folder_or_mentioned():
    sharded(1)
    beside = ["config.json", "modeling.py", "pooling/config.json", "tokenizer.json"]
    for name in (*beside, "pytorch_model.bin", ".git/HEAD"):
        Path("m", name).parent.mkdir(exist_ok=True)
        Path("m", name).write_text(name)
    save_file(arrays(2, "x"), "m/adapter.safetensors")
    others = "other weights in the folder are not converted: adapter.safetensors, pytorch_model.bin"
    assert convert("m", "new/out/").notes == (others,)
    found = contents("new")
    assert found.pop("new/out/model.safetensors") and values("new/out") == every(1)
    assert found == {f"new/out/{name}": name.encode() for name in beside}
    mention = "not copied, since OUT is no folder: "
    assert convert("m", "out.hrry").notes == (mention + ", ".join(beside), others)
    assert convert(f"m/{INDEX}", "out.hrry").notes == (mention + "config.json, tokenizer.json",)


def test_a_folder_gets_one_model_in_place_of_the_one_it_held():
    save_file(arrays(1), "m/model.safetensors")
    convert("m", "m", max_shard_size=64)
    assert sorted(os.listdir("m")) == [shard(1, 2), shard(2, 2), INDEX]
    convert("m", "m")
    assert sorted(os.listdir("m")) == [shard(1, 1), INDEX]
    assert load_file(f"m/{shard(1, 1)}").keys() == set("abcd")


def test_a_failure_leaves_no_new_folder():
    np.savez("m/model.npz", **arrays(1))
    with pytest.raises(ConvertError, match="holds one tensor"):
        convert("m", "new/out/", to="npy")
    assert os.listdir() == ["m"]


def replace(path, save):
    save("next", arrays(2))
    os.replace("next", path)


def overwrite(path, save):
    save("next", arrays(2))
    times = os.stat(path)
    shutil.copyfile("next", path)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns + 1))


def save_as(suffix):
    def save(path, tensors):
        np.savez("seed.npz", **tensors)
        convert("seed.npz", path, to=suffix)

    return save


@pytest.mark.parametrize("kind", ["hurray", "safetensors", "gguf", "npz"])
def test_a_source_that_changes_gives_the_old_model_or_an_error(kind):
    save = save_as(kind)

    def at_first(change):
        return lambda _, name: name == "a" and change("in", save)

    save("in", arrays(1))
    convert("in", "out.hrry", progress=at_first(replace))
    assert values("out.hrry") == every(1)
    save("in", arrays(3))
    with pytest.raises(ConvertError, match=r"changed|CRC"):
        convert("in", "out.hrry", progress=at_first(overwrite))
    assert values("out.hrry") == every(1)


def test_a_shard_that_is_replaced_is_an_error():
    sharded(1)
    with pytest.raises(ConvertError, match="changed while it was being converted"):
        convert("m", "out.hrry", progress=lambda *_: replace(f"m/{shard(2, 2)}", save_as("gguf")))


@pytest.mark.parametrize(
    ("source", "target"),
    [("m", "m/model.index.json"), ("new.npz", "m/model.index.json"), ("m", f"m/{shard(1, 2)}")],
)
def test_the_shards_of_the_source_and_of_other_indexes_are_not_replaced(source, target):
    sharded(1)
    np.savez("new.npz", **arrays(2))
    before = contents("m")
    with pytest.raises(ConvertError, match=shard(1, 2)):
        convert(source, target, max_shard_size=64)
    assert contents("m") == before


def test_stale_shards_go_unless_another_index_lists_them():
    sharded(1)
    Path("m/half.index.json").write_text(json.dumps({"weight_map": every(shard(2, 2), "cd")}))
    convert(f"m/{INDEX}", f"m/{INDEX}")
    assert sorted(os.listdir("m")) == ["half.index.json", shard(1, 1), shard(2, 2), INDEX]


@pytest.mark.parametrize(
    ("size", "shards"), [(64, [shard(1, 2), shard(2, 2)]), (999, [shard(1, 1)])]
)
def test_links_into_a_cache_are_replaced_and_the_cache_is_not(size, shards):
    os.mkdir("blobs")
    sharded(1, "blobs")
    for name in os.listdir("blobs"):
        Path("m", name).symlink_to(f"../blobs/{name}")
    np.savez("new.npz", **arrays(2))
    before = contents("blobs")
    convert("new.npz", f"m/{INDEX}", max_shard_size=size)
    assert (values("m"), contents("blobs")) == (every(2), before)
    assert sorted(os.listdir("m")) == [*shards, INDEX]


def test_the_index_leads_to_one_whole_model_between_any_two_renames(monkeypatch):
    sharded(1)
    os.chmod(f"m/{shard(1, 2)}", 0o600)
    np.savez("new.npz", **arrays(2))
    finish, seen = AtomicFile.__exit__, []

    def finish_and_look(*arguments):
        finish(*arguments)
        weight_map = json.loads(Path("m", INDEX).read_text())["weight_map"]
        seen.append({load_file(f"m/{holder}")[name][0] for name, holder in weight_map.items()})

    monkeypatch.setattr(AtomicFile, "__exit__", finish_and_look)
    convert("new.npz", f"m/{INDEX}", max_shard_size=64)
    assert seen == [{1}, {1}, {1}, {2}]
    assert sorted(os.listdir("m")) == [shard(1, 2), shard(2, 2), INDEX]
    assert os.stat(f"m/{shard(1, 2)}").st_mode & 0o777 == 0o600


KILLED = """
import os, signal, sys
from hurray.convert import convert
kill = lambda _, name: name == "d" and os.kill(os.getpid(), signal.SIGKILL)
convert("new.npz", sys.argv[1], max_shard_size=64, progress=kill)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
@pytest.mark.parametrize("target", [INDEX, "model.npz"])
def test_a_kill_leaves_nothing_behind(target):
    sharded(1)
    np.savez("new.npz", **arrays(2))
    before = contents(".")
    assert (
        subprocess.run([sys.executable, "-c", KILLED, f"m/{target}"]).returncode == -signal.SIGKILL
    )
    assert contents(".") == before


@pytest.mark.parametrize(
    ("text", "message"),
    [(LFS, "a Git LFS pointer"), ("<!DOCTYPE html><html>", "an HTML page"), ("", "empty")],
)
def test_what_a_file_really_is(text, message):
    Path("model.gguf").write_text(text)
    with pytest.raises(ConvertError, match=f"model.gguf: .*this file is {message}"):
        values("model.gguf")


def test_the_command_prints_any_name_on_any_console():
    np.savez("in.npz", **{"重み": np.ones((2, 64), np.float32)})
    command = [sys.executable, "-m", "hurray.cli", "convert", "in.npz", "模型.hrry"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([*command, "--quantize", "nf4"], env=environment, text=True)
    assert printed.startswith("\\u91cd\\u307f: error 0.00%\n\\u6a21\\u578b.hrry: 1 tensor (1 quant")
