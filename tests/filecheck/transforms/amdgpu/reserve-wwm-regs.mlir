// RUN: xdsl-opt %s -p amdgpu-reserve-wwm-regs | filecheck %s

// Carriers follow the earlier reservations, in order of first appearance, and the mask goes.
mach.func @spills for amdgcn attributes {gcn.wwm_reserved = #mach.registers<vgpr7>, gcn.non_wwm_mask = #mach.registers<vgpr0 to vgpr3>} {
  gcn.restore_lane renamable sgpr4 = renamable vgpr9, 0
  gcn.spill_lane renamable vgpr8 = killed renamable sgpr4, 1, renamable vgpr8
  gcn.spill_lane vgpr9 = sgpr5, 1, vgpr9
  mach.copy renamable vgpr7 = renamable vgpr1
  gcn.s_endpgm 0
}
// CHECK:      mach.func @spills for amdgcn attributes {gcn.wwm_reserved = #mach.registers<vgpr7, vgpr9, vgpr8>} {
// CHECK-NEXT:   gcn.restore_lane renamable sgpr4 = vgpr9, 0
// CHECK-NEXT:   gcn.spill_lane vgpr8 = killed renamable sgpr4, 1, vgpr8
// CHECK-NEXT:   gcn.spill_lane vgpr9 = sgpr5, 1, vgpr9
// CHECK-NEXT:   mach.copy vgpr7 = renamable vgpr1

// An ordinary lane write is no spill.
mach.func @none for amdgcn {
  mach.generic "V_WRITELANE_B32" renamable vgpr2 = sgpr0, 0, renamable vgpr2
  gcn.s_endpgm 0
}
// CHECK:      mach.func @none for amdgcn {
// CHECK-NEXT:   gcn.v_writelane_b32 renamable vgpr2 = sgpr0, 0, renamable vgpr2
