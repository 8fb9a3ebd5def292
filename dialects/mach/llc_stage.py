"""How far llc had come with a function when it wrote its MIR."""

from __future__ import annotations

from collections.abc import Collection
from enum import Enum

from ...diagnostics.ir import error_at
from . import mir_yaml
from .function import FuncOp
from .mir import ENVELOPE

_NOT_COMPUTED = (None, "4294967295")


class Stage(Enum):
    SSA = "in SSA form"
    VIRTUAL = "from between phi elimination and the end of register allocation"
    ALLOCATED = "from after register allocation"
    FRAMED = "from after the prologue was inserted"


def stage_of(function: FuncOp) -> Stage:
    stage = Stage.ALLOCATED
    is_framed = _frame_is_final(function)
    for op in function.instructions():
        if op.results:
            return Stage.SSA
        if any(each.is_virtual for each in op.form.registers):
            stage = Stage.VIRTUAL
        is_framed = is_framed or "frame-setup" in op.flags or "frame-destroy" in op.flags
    if stage is Stage.ALLOCATED and mir_yaml.read(function, "isSSA") == "true" and not is_framed:
        return Stage.SSA
    return Stage.FRAMED if stage is Stage.ALLOCATED and is_framed else stage


def _frame_is_final(function: FuncOp) -> bool:
    def info(key: str) -> str | None:
        return mir_yaml.read(function, "frameInfo", key)

    # AMDGPU calls its saves valid long before the prologue, so that alone does not tell.
    has_saves = info("isCalleeSavedInfoValid") == "true"
    has_call_frames = info("maxCallFrameSize") not in _NOT_COMPUTED
    return info("stackSize") not in (None, "0") or (has_saves and has_call_frames)


def require_stage(function: FuncOp, pass_name: str, safe: Collection[Stage]) -> None:
    """Refuse MIR from any other stage. A function of our own back ends always passes."""
    if ENVELOPE not in function.attributes or (stage := stage_of(function)) in safe:
        return
    name = function.sym_name.data
    if safe:
        raise error_at(function, f"{pass_name} is not safe on {name}, which is MIR {stage.value}")
    cause = f"{pass_name} is not safe on {name}, which is MIR: llc owns its registers and its frame"
    raise error_at(function, cause)
