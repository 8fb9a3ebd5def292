// RUN: xdsl-opt %s --split-input-file --verify-diagnostics --parsing-diagnostics | filecheck %s

// CHECK: field 2 of gcn.spill_lane must be a lane
mach.func @f for amdgcn {
  gcn.spill_lane vgpr0 = sgpr4, 64, vgpr0
  mach.return
}

// -----

// CHECK: field 1 of gcn.spill_lane must be a sgpr
mach.func @f for amdgcn {
  gcn.spill_lane vgpr0 = vgpr1, 0, vgpr0
  mach.return
}

// -----

// CHECK: field 1 of gcn.restore_lane must be a vgpr
mach.func @f for amdgcn {
  gcn.restore_lane sgpr4 = sgpr5, 0
  mach.return
}

// -----

// CHECK: field 0 of gcn.s_endpgm must be a imm
mach.func @f for amdgcn {
  gcn.s_endpgm sgpr0
}

// -----

// CHECK: expected a rising run of one kind of register
"test.op"() {a = #mach.registers<vgpr4 to vgpr1>} : () -> ()

// -----

// CHECK: gcn.s_add_u32 takes `sdst = src0, src1`, not 2 fields
mach.func @f for amdgcn {
  gcn.s_add_u32 sgpr0 = 1, implicit_def scc
  mach.return
}

// -----

// CHECK: gcn.s_mov_b32 has no field `clamp`
mach.func @f for amdgcn {
  gcn.s_mov_b32 sgpr0 = 1, clamp<1>
  mach.return
}

// -----

// CHECK: field 2 of gcn.v_add_u32_e32 must be a register: `src1`
mach.func @f for amdgcn {
  gcn.v_add_u32_e32 vgpr0 = 1, 2, implicit exec
  mach.return
}
