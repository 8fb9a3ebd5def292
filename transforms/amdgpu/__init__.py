"""AMDGPU's whole-wave register allocation."""

PASSES: dict[str, str] = {
    "amdgpu-lower-sgpr-spills": "lower_sgpr_spills:LowerSGPRSpillsPass",
    "amdgpu-allocate-wwm-regs": "allocate_wwm_regs:AllocateWWMRegsPass",
    "amdgpu-reserve-wwm-regs": "reserve_wwm_regs:ReserveWWMRegsPass",
    "amdgpu-allocate-vgprs": "allocate_vgprs:AllocateVGPRsPass",
    "amdgpu-verify-wwm": "verify_wwm:VerifyWWMPass",
    "amdgpu-report-usage": "report:ReportPass",
    "amdgpu-wwm-regalloc": "pipeline:WWMRegAllocPipeline",
}
