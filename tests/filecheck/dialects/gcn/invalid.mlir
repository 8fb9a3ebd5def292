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
