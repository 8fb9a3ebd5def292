"""The extended LLVM IR. With xDSL's `llvm` dialect it forms the middle level.

`layout` has sizes and offsets, `lanes` the types of vectors, `abi` the attributes of calls, and
`build` fast constructors.
"""

from xdsl.ir import Dialect

from . import facts, unwinding
from .assembly import AssemblyOp, FrameAddressOp
from .atomics import ATOMIC_OPS, OrderingAttr, UpdateAttr
from .exceptions import InvokeOp, LandingPadOp, ResumeOp, TypeIdOp
from .initializers import (
    Address,
    Image,
    ImageAttr,
    Piece,
    PlainTensorAttr,
    Repeat,
    global_alignment,
    image_of,
)
from .instructions import (
    BarrierOp,
    FPToSIOp,
    FPToUIOp,
    FreezeOp,
    MemMoveOp,
    MemSetOp,
    ObjectSizeOp,
    SwitchOp,
    ThreadLocalOp,
    UIToFPOp,
    VaStartOp,
    VolatileLoadOp,
    VolatileStoreOp,
)
from .intrinsics import Intrinsic, IntrinsicAttr, IntrinsicOp
from .masked import (
    CompressStoreOp,
    ExpandLoadOp,
    GatherOp,
    MaskedLoadOp,
    MaskedStoreOp,
    ScatterOp,
)
from .ops import (
    GlobalFixOp,
    MemClearOp,
    MemCpyOp,
    MulForm,
    MulFormAttr,
    MulIntegratedOp,
    MullOp,
    NumP2CharPOp,
)
from .target_ops import TargetEffectOp, TargetOp
from .vector_ops import (
    BlendOp,
    CompareOp,
    ExtractElementOp,
    LaneBitsAttr,
    MapOp,
    MaskBitsOp,
    ReduceOp,
    Reduction,
    ReductionAttr,
    SplatOp,
    VectorConstantOp,
)
from .vectors import Lanewise, LanewiseAttr, VectorOp

__all__ = [
    "Address",
    "Image",
    "Intrinsic",
    "Lanewise",
    "MulForm",
    "Piece",
    "Reduction",
    "Repeat",
    "facts",
    "global_alignment",
    "image_of",
    "unwinding",
]

Ext = Dialect(
    "ext",
    [
        GlobalFixOp,
        NumP2CharPOp,
        MemCpyOp,
        MemClearOp,
        MullOp,
        MulIntegratedOp,
        IntrinsicOp,
        VectorConstantOp,
        SplatOp,
        ExtractElementOp,
        CompareOp,
        BlendOp,
        MaskBitsOp,
        ReduceOp,
        MapOp,
        MaskedLoadOp,
        MaskedStoreOp,
        ExpandLoadOp,
        CompressStoreOp,
        GatherOp,
        ScatterOp,
        VectorOp,
        TargetOp,
        TargetEffectOp,
        FPToSIOp,
        FPToUIOp,
        UIToFPOp,
        FreezeOp,
        ObjectSizeOp,
        SwitchOp,
        InvokeOp,
        LandingPadOp,
        ResumeOp,
        TypeIdOp,
        VolatileLoadOp,
        VolatileStoreOp,
        BarrierOp,
        AssemblyOp,
        FrameAddressOp,
        MemMoveOp,
        MemSetOp,
        VaStartOp,
        ThreadLocalOp,
        *ATOMIC_OPS,
    ],
    [
        PlainTensorAttr,
        ImageAttr,
        IntrinsicAttr,
        LaneBitsAttr,
        LanewiseAttr,
        MulFormAttr,
        OrderingAttr,
        ReductionAttr,
        UpdateAttr,
    ],
)
