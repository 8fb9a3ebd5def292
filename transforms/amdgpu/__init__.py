"""AMDGPU's whole-wave register allocation."""

PASSES: dict[str, str] = {
    "amdgpu-reserve-wwm-regs": "reserve_wwm_regs:ReserveWWMRegsPass",
}
