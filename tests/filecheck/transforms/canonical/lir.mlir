// RUN: xdsl-opt %s -p canonicalize | filecheck %s

// CHECK-LABEL: @folds
// CHECK-NEXT:    %a = mach.copy rdi : gpr
// CHECK-NEXT:    %[[SUM:.*]] = lir.add64ri %a, 24 : gpr
// CHECK-NEXT:    mach.copy rax = %[[SUM]]
mach.func @folds for x86_64 {
  %a = mach.copy rdi : gpr
  %same = lir.or64ri %a, 0 : gpr
  %first = lir.add64ri %same, 8 : gpr
  %second = lir.add64ri %first, 16 : gpr
  mach.copy rax = %second
  mach.return implicit rax
}

// An instruction whose flags are read stays, whether its result is used or not.
// CHECK-LABEL: @flags
// CHECK:         %same = lir.or64ri %a, 0
// CHECK-NEXT:    mach.copy rdx = %same
// CHECK-NEXT:    lir.setcc rax = "s"
// CHECK-NEXT:    %unused = lir.sub64ri %a, 5
// CHECK-NEXT:    lir.jcc "e"
mach.func @flags for x86_64 {
  %a = mach.copy rdi : gpr
  %same = lir.or64ri %a, 0 : gpr
  mach.copy rdx = %same
  lir.setcc rax = "s"
  %unused = lir.sub64ri %a, 5 : gpr
  lir.jcc "e", ^done, ^done
^done:
  mach.return implicit rax, implicit rdx
}

// A null check, a copy that a tie needs, and a zero extension.
// CHECK-LABEL: @stays
// CHECK:         %unused = lir.mov32rm mem<%a, 8> {lir.null_check
// CHECK-NEXT:    %copy = mach.copy %a
// CHECK-NEXT:    %low = lir.add32ri %copy, 0
mach.func @stays for x86_64 {
  %a = mach.copy rdi : gpr
  %unused = lir.mov32rm mem<%a, 8> {lir.null_check = "A.f"} : gpr
  %copy = mach.copy %a : gpr
  %low = lir.add32ri %copy, 0 : gpr
  lir.mov64mr mem<%a>, %low
  mach.return
}
