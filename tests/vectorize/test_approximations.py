"""The errors of the vector forms of `exp`, `log` and `tanh`, against NumPy's in more bits."""

from functools import cache

import pytest
from lowerdeck.plugins.jit import jit
from support.native import tools_for

np = pytest.importorskip("numpy")

MOST_ULPS = {"exp": 1.1, "log": 1.1, "tanh": 2.6}
"""As docs/reference/vectorizer.md states them."""
TYPES = {"f32": np.float32, "f64": np.float64}
KERNEL = """
func.func @{name}_{type}(%in: memref<?x{type}>, %out: memref<?x{type}>) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %in, %c0 : memref<?x{type}>
  scf.for %i = %c0 to %n step %c1 {{
    %x = memref.load %in[%i] : memref<?x{type}>
    %y = math.{name} %x fastmath<afn> : {type}
    memref.store %y, %out[%i] : memref<?x{type}>
  }}
  return
}}"""


@cache
def compiled(march):
    text = "".join(KERNEL.format(name=name, type=type_) for name in MOST_ULPS for type_ in TYPES)
    return jit(text, march=march)


def arguments(dtype, count):
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    edges = [0, np.inf, np.nan, 1, info.max, info.tiny, info.smallest_subnormal, 20, 127, 1023]
    edges += [np.log(each) for each in (info.max, info.tiny, info.smallest_subnormal)]
    edges = np.array(edges, dtype)
    near = [edges, np.nextafter(edges, dtype(0)), np.nextafter(edges, dtype(np.inf))]
    any_bits = np.frombuffer(rng.bytes(count * info.bits // 8), dtype)
    ranges = [rng.uniform(0, end, count).astype(dtype) for end in (0.4, 2, 10, 110, 750)]
    magnitudes = np.concatenate([*near, *ranges])
    return np.concatenate([magnitudes, -magnitudes, any_bits])


@pytest.mark.parametrize("march", ["x86-64-v2", "native"])
@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("name", MOST_ULPS)
@np.errstate(all="ignore")
def test_error(name, type_, march, sweep):
    if march != "native" and not tools_for("x86_64").is_host:
        pytest.skip("the host is not x86-64")
    dtype = TYPES[type_]
    x = arguments(dtype, 500_000 if sweep else 20_000)
    found = np.empty_like(x)
    getattr(compiled(march), f"{name}_{type_}")(x, found)
    exact = getattr(np, name)(x.astype(np.longdouble if type_ == "f64" else np.float64))
    rounded = exact.astype(dtype)
    is_special = ~np.isfinite(rounded) | (exact == 0)
    np.testing.assert_array_equal(found[is_special], rounded[is_special])
    assert (np.signbit(found) == np.signbit(rounded))[~np.isnan(rounded)].all()
    unit = np.spacing(np.nextafter(abs(rounded), dtype(0)))
    ulps = (abs(found - exact) / unit)[~is_special]
    # The C library's `exp` and `log` stay within half a unit, so more shows that ours has run.
    assert 0.6 < ulps.max() <= MOST_ULPS[name]
