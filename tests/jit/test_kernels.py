"""The benchmark's kernels give through `jit` what they give through MLIR and LLVM."""

import ctypes
import re

import numpy as np
import pytest
from lowerdeck.plugins.jit import jit
from support import need, run, shared
from support.mlir import in_form

DTYPES = {"f32": np.float32, "f64": np.float64, "i8": np.int8}
NAMES = (
    "matmul_f32",
    "matmul_f64",
    "convolution",
    "jacobi",
    "dot",
    "bias_relu",
    "softmax",
    "blend",
)
REASSOCIATED = ("dot", "softmax")
"""Their `fastmath` lets the two compilers round differently."""


@pytest.fixture(scope="module")
def text():
    return shared("mlir/kernels.mlir").read_text()


@pytest.fixture(scope="module")
def ours(text):
    return jit(text, fp_contract="off")


@pytest.fixture(scope="module")
def mlirs(text, tmp_path_factory):
    need("mlir-translate-22", "clang-22")
    library = tmp_path_factory.mktemp("mlir") / "kernels.so"
    ir = run("mlir-translate-22", "--mlir-to-llvmir", stdin=in_form(text, "llvm")).stdout
    run("clang-22", "-O1", "-w", "-shared", "-fPIC", "-xir", "-", "-lm", "-o", library, stdin=ir)
    return ctypes.CDLL(str(library))


def arguments(text, name):
    generator = np.random.default_rng(1)
    for word in re.search(rf"// call: (.*)\nfunc.func @{name}\(", text)[1].split():
        if word.isdigit():
            yield int(word)
            continue
        type_, *shape = re.findall(r"\w+", word)
        values = generator.uniform(-1, 1, [*map(int, shape)]) * (127 if type_ == "i8" else 1)
        yield values.astype(DTYPES[type_])


def unpacked(value):
    if isinstance(value, int):
        return [value]
    strides = (stride // value.itemsize for stride in value.strides)
    return [value.ctypes.data, value.ctypes.data, 0, *value.shape, *strides]


@pytest.mark.parametrize("name", NAMES)
def test_a_kernel_agrees_with_mlir(text, ours, mlirs, name):
    found, expected, given = (list(arguments(text, name)) for _ in range(3))
    ours[name](*found)
    mlirs[name](*(ctypes.c_int64(word) for each in expected for word in unpacked(each)))
    assert not all(map(np.array_equal, expected, given))
    for a, b in zip(found, expected, strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-4 if name in REASSOCIATED else 0)
