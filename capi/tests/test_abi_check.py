"""The ABI check fails for each kind of break, and not for a change of wording."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CAPI = Path(__file__).resolve().parent.parent


def check(tmp_path, header, old, new):
    include = shutil.copytree(CAPI / "include", tmp_path / "include")
    text = (include / header).read_text()
    assert old in text
    (include / header).write_text(text.replace(old, new, 1))
    command = [sys.executable, CAPI / "abi/check_abi.py", include / "hurray_ext.h"]
    command += ["--baseline", CAPI / "abi/baseline.txt"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("header", "old", "new", "named"),
    [
        ("hurray.h", "uintptr_t len", "uint32_t len", "hurray_descriptor_decode"),
        ("hurray.h", "uint32_t hurray_c_abi_version(void);", "", "hurray_c_abi_version"),
        ("hurray.h", "(-10)", "(-12)", "HURRAY_ERR_INTERNAL"),
        ("hurray.h", "typedef int32_t", "typedef int64_t", "HurrayStatus"),
        ("hurray.h", "(void* owner);", "(void* owner, int);", "HurrayOwnerReleaseFn"),
        ("hurray_ext.h", "uint8_t nm_n;", "uint16_t nm_n;", "HurrayExtStatistics"),
        ("hurray_ext.h", "nm_n;\n  uint8_t nm_m;", "nm_m;\n  uint8_t nm_n;", "HurrayExtStatistics"),
        ("hurray_ext.h", "typedef struct", "#pragma pack(1)\ntypedef struct", "pack"),
        ("hurray_ext_tags.h", "INT4 0x48", "INT4 0x47", "HURRAY_EXT_TYPE_INT4"),
    ],
)
def test_a_break_is_named(tmp_path, header, old, new, named):
    result = check(tmp_path, header, old, new)
    assert result.returncode == 1
    assert named in result.stdout


def test_a_renamed_parameter_is_no_break(tmp_path):
    assert check(tmp_path, "hurray.h", "uintptr_t len", "uintptr_t length").returncode == 0
