"""The lists of cases in `../shared`: shell commands, each with the words that it must print."""

import sys

import pytest
from support import SHARED, need, run, shared


def check_cases(folder):
    cases = shared(f"{folder}/cases.txt")
    need("gcc", "javac", "llc-22", "clang-22")
    need("riscv64-linux-gnu-gcc", "qemu-riscv64", "aarch64-linux-gnu-gcc", "qemu-aarch64")
    result = run(sys.executable, SHARED / "tools/run-cases", cases, check=False, timeout=3600)
    assert result.returncode == 0, result.stdout + result.stderr


def test_ir_that_a_release_stored_still_opens():
    check_cases("released")


@pytest.mark.sweep_only
def test_inputs_that_a_release_got_wrong():
    check_cases("faults")
