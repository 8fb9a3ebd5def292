// RUN: ROUNDTRIP

mach.func @k for amdgcn attributes {gcn.non_wwm_mask = #mach.registers<vgpr0, vgpr1, vgpr2, vgpr9>} {
  gcn.spill_lane vreg3<vgpr_32> = sgpr4, 63, undef vreg3<vgpr_32>
  gcn.restore_lane vcc_lo = vreg3<vgpr_32>, 63, implicit_def vcc
  gcn.s_cbranch_execz implicit exec, ^end, ^end
^end:
  gcn.s_endpgm 0
}
// CHECK:      {gcn.non_wwm_mask = #mach.registers<vgpr0 to vgpr2, vgpr9>}
// CHECK-NEXT: gcn.spill_lane vreg3<vgpr_32> = sgpr4, 63, undef vreg3<vgpr_32>
// CHECK-NEXT: gcn.restore_lane vcc_lo = vreg3<vgpr_32>, 63, implicit_def vcc
// CHECK-NEXT: gcn.s_cbranch_execz implicit exec, ^end, ^end
