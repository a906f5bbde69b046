"""The `hurray` command."""

import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hurray
from hurray.cli import main


@pytest.fixture(autouse=True)
def work_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(*arguments, path=None, **options):
    environment = os.environ | {"PYTHONPATH": str(path or Path(hurray.__file__).parents[1])}
    arguments = [sys.executable, "-m", "hurray.cli", *arguments]
    return subprocess.run(arguments, env=environment, stdout=subprocess.PIPE, text=True, **options)


def test_vectors_needs_no_extension_module(tmp_path):
    ignored = shutil.ignore_patterns("_core*.so", "__pycache__", "bin", "libexec", "share")
    shutil.copytree(Path(hurray.__file__).parent, tmp_path / "site" / "hurray", ignore=ignored)
    done = command("vectors", "--seed", "4", "--count", "25", "-o", "a", path=tmp_path / "site")
    assert done.stdout.startswith("a: 25 cases from seed 4, ")
    assert main(["vectors", "--seed", "4", "--count", "25", "-o", "b"]) == 0
    assert Path("a/random.json").read_text() == Path("b/random.json").read_text()
    assert len(json.loads(Path("a/random.json").read_text())["cases"]) == 25


def test_convert_sums_up_and_shows_no_progress_in_a_pipe(capsys):
    np.savez("a.npz", w=np.ones((2, 32), np.float32), b=np.ones(2))
    assert main(["convert", "a.npz", "模型 é.hrry", "--quantize", "q8_0"]) == 0
    size = os.path.getsize("模型 é.hrry")
    summary = f"模型 é.hrry: 2 tensors (1 quantized), 0 metadata keys, {size} bytes\n"
    output, errors = capsys.readouterr()
    assert output.startswith("w: error ") and output.partition("\n")[2] == summary
    assert errors == ""


def test_progress_shows_on_a_terminal_and_a_name_stays_text():
    np.savez("a.npz", **{"w\x1b[2J": np.ones(4)})
    ours, theirs = pty.openpty()
    done = command("convert", "a.npz", "b.hrry", stderr=theirs)
    os.close(theirs)
    shown = os.read(ours, 4096).decode()
    os.close(ours)
    assert done.returncode == 0
    assert "100% [####################] w\\x1b[2J" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("convert gone.npy b.hrry", "No such file or directory: 'gone.npy'"),
        ("convert w.npy b.onnx", "b.onnx names no format"),
        ("convert w.npy gone/b.hrry", "No such file or directory"),
        ("convert . b.hrry", "the folder holds no"),
        ("serve --allow-put --device gpu", "cannot put data on device 'gpu'"),
        ("vectors --count 0 -o pack", "one case or more"),
        ("vectors --count 1 -o w.npy", "w.npy"),
    ],
)
def test_a_failure_is_one_line_and_status_1(arguments, message, capsys):
    np.save("w.npy", np.ones(2))
    assert main(arguments.split()) == 1
    output, errors = capsys.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert message in errors
    assert os.listdir() == ["w.npy"]


def test_a_missing_library_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "gguf", None)
    np.save("w.npy", np.ones(2))
    assert main(["convert", "w.npy", "b.gguf"]) == 1
    assert "pip install gguf" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        *("", "unknown", "convert a"),
        *("convert a b --max-shard-size x", "convert a b --max-shard-size 0"),
        *("serve --put-limit -1", f"serve --memory-limit {2**64}", "serve --timeout nan"),
    ],
)
def test_a_wrong_command_line_is_status_2(arguments):
    with pytest.raises(SystemExit) as exit:
        main(arguments.split())
    assert exit.value.code == 2
