// RUN: ROUNDTRIP

// Modifiers have names, and only those that change something are printed. Text from before these
// opcodes had ops gives the same ops.
mach.func @f for amdgcn {
  %a = gcn.ds_read_b32_gfx9 vgpr0, offset<16>, gds<0>, implicit exec : vgpr_32
  %b = gcn.v_add_f32_e64 0, %a, 1, %a, 0, 0, implicit mode, implicit exec : vgpr_32
  %c = mach.generic "V_PK_ADD_F16" result = 8, %a, 0, %b, 0, 0, 0, 0, 0, implicit exec : vgpr_32
  mach.generic "V_FUTURE_B32" %c
  gcn.s_endpgm 0
}
// CHECK:      %a = gcn.ds_read_b32_gfx9 vgpr0, offset<16>, implicit exec : vgpr_32
// CHECK-NEXT: %b = gcn.v_add_f32_e64 %a, src1_modifiers<1>, %a, implicit mode, implicit exec : vgpr_32
// CHECK-NEXT: %c = gcn.v_pk_add_f16 %a, src1_modifiers<0>, %b, implicit exec : vgpr_32
// CHECK-NEXT: mach.generic "V_FUTURE_B32" %c
