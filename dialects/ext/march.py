"""What a module says of the CPU that will run it, and of how it may round."""

from collections.abc import Collection
from dataclasses import replace

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from ...diagnostics import Error
from ...diagnostics.ir import placed_at
from ...runtime.march import BASELINES, March, baseline, parse_march

MARCH = "ext.march"
"""On a module: the value of `-march`. Without it, code keeps to its CPU's baseline."""

FEATURES = "ext.features"
"""On a function: the features that it may use beyond those, with commas between them."""

FP_CONTRACT = "ext.fp_contract"
"""On a module: the value of `-ffp-contract`. With `off` no product and sum become one op, and with
`fast` any may. Otherwise those may that both carry `contract`, which `on` gives `llvm.fmuladd`."""
CONTRACTIONS = ("off", "on", "fast")


def _stated(op: Operation | None, name: str) -> str | None:
    while op is not None and name not in op.attributes:
        op = op.parent_op()
    if op is None:
        return None
    if not isinstance(value := op.attributes[name], StringAttr):
        raise Error(f"'{name}' must be a string")
    return value.data


def stated_march(op: Operation) -> March | None:
    """That of the module around `op`."""
    with placed_at(op):
        name = _stated(op, MARCH)
        return None if name is None else parse_march(name)


def march_of(op: Operation, cpu: str) -> March:
    """What code for `cpu` may use at `op`."""
    march = stated_march(op) or baseline(cpu)
    if march.cpu != cpu:
        raise Error(
            f"this IR was made for -march={march.name}, not {cpu}; use --target {march.cpu}"
        )
    added = own_features(op)
    return replace(march, features=march.features | added) if added else march


def own_features(op: Operation) -> frozenset[str]:
    """What the function around `op` adds to `-march`."""
    listed = _stated(op, FEATURES)
    return frozenset(listed.split(",") if listed else ())


def set_own_features(function: Operation, features: Collection[str]) -> None:
    if features:
        function.attributes[FEATURES] = StringAttr(",".join(sorted(features)))


def has_feature(op: Operation, feature: str) -> bool:
    """For a feature that only one CPU has, such as `avx2` or `zbb`."""
    if feature in own_features(op):
        return True
    if (march := stated_march(op)) is not None:
        return feature in march.features
    having = [cpu for cpu in BASELINES if feature in baseline(cpu).features]
    return len(having) == 1


def contraction_of(op: Operation) -> str | None:
    """One of `CONTRACTIONS`, if the module around `op` says."""
    return _stated(op, FP_CONTRACT)
