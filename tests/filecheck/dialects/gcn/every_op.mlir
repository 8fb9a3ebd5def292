// RUN: PRINTS_ITSELF

builtin.module {
  mach.func @branches for amdgcn {
    gcn.s_cbranch_scc0 implicit scc, ^scc, ^end
  ^scc:
    gcn.s_cbranch_scc1 implicit scc, ^vccz, ^end
  ^vccz:
    gcn.s_cbranch_vccz implicit vcc, ^vccnz, ^end
  ^vccnz:
    gcn.s_cbranch_vccnz implicit killed vcc, ^execz, ^end
  ^execz:
    gcn.s_cbranch_execz implicit exec, ^execnz, ^end
  ^execnz:
    gcn.s_cbranch_execnz implicit exec, ^scc, ^end weights<7, 1>
  ^end:
    gcn.s_endpgm 0
  }
  mach.func @lanes for amdgcn {
    %scalar = mach.copy sgpr4 : sreg_32
    %empty = mach.implicit_def : vgpr_32
    %parked = gcn.spill_lane %scalar, 0, %empty : vgpr_32
    %back = gcn.restore_lane %parked, 0 : sreg_32
    gcn.spill_lane vgpr40 = killed sgpr30, 31, vgpr40
    gcn.restore_lane sgpr30 = vgpr40, sgpr5
    gcn.s_endpgm 0, implicit %back
  }
}
