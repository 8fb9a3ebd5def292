// RUN: xdsl-opt %s -p 'sextw-removal{classic=true}' | filecheck %s

// An extended argument, round a cycle of phis.
mach.func @cycle for riscv64 {
  %a = mach.copy [sext32] x10 : gpr
  mach.jump ^loop(%a)
^loop(%x: !mach.reg<gpr>):
  %s = rv.addiw %x, 0 : gpr
  %y = rv.xori %x, 5 : gpr
  rv.blt %s, x0, ^loop(%y), ^done
^done:
  mach.return
}
// CHECK-LABEL: @cycle
// CHECK-NOT:   rv.addiw
// CHECK:       rv.blt %x, x0

// Narrowing drops the promises about overflow.
mach.func @narrow for riscv64 {
  %p = mach.copy x10 : gpr
  %a = rv.ld %p, 0 : gpr
  %b = rv.slli [nuw, nsw] %p, 3 : gpr
  %c = rv.or %a, %b : gpr
  %s = rv.addiw %c, 0 : gpr
  mach.return implicit %s
}
// CHECK-LABEL: @narrow
// CHECK:       %a = rv.lw %p, 0
// CHECK-NEXT:  %b = rv.slliw %p, 3
// CHECK-NEXT:  %c = rv.or %a, %b
// CHECK-NEXT:  mach.return implicit %c

// Nothing is narrowed unless the whole query succeeds.
mach.func @all_or_nothing for riscv64 {
  %p = mach.copy x10 : gpr
  %a = rv.add %p, %p : gpr
  %v = rv.ld [volatile] %p, 0 : gpr
  %c = rv.or %a, %v : gpr
  %s = rv.addiw %c, 0 : gpr
  mach.return implicit %s
}
// CHECK-LABEL: @all_or_nothing
// CHECK:       rv.add %p, %p
// CHECK-NEXT:  rv.ld [volatile]
// CHECK:       rv.addiw %c, 0

// Each of two is needless only while the other stays.
mach.func @one_of_two for riscv64 {
  %p = mach.copy x10 : gpr
  %s = rv.addiw %p, 0 : gpr
  %t = rv.addiw %s, 0 : gpr
  mach.return implicit %t
}
// CHECK-LABEL: @one_of_two
// CHECK:       %t = rv.addiw %p, 0
// CHECK-NEXT:  mach.return implicit %t

// The stored value is read as a word, but the same register is also the address.
mach.func @each_use for riscv64 {
  %p = mach.copy x10 : gpr
  %s = rv.addiw %p, 0 : gpr
  rv.sw %s, %s, 0
  %t = rv.addiw %p, 0 : gpr
  rv.sw %t, %p, 0
  mach.return
}
// CHECK-LABEL: @each_use
// CHECK:       rv.sw %s, %s, 0
// CHECK-NEXT:  rv.sw %p, %p, 0

// A right shift in a loop brings every bit down in the end.
mach.func @rising_demand for riscv64 {
  %p = mach.copy x10 : gpr
  %s = rv.addiw %p, 0 : gpr
  mach.jump ^loop(%s)
^loop(%x: !mach.reg<gpr>):
  rv.sb %x, %p, 0
  %y = rv.srli %x, 1 : gpr
  mach.jump ^loop(%y)
}
// CHECK-LABEL: @rising_demand
// CHECK:       mach.jump ^loop(%s)

// These do not keep the property, and a slot's address is no register to extend.
mach.func @stays for riscv64 frame<local 8 align 8> {
  %a = mach.copy [sext32] x10 : gpr
  %z = mach.copy [zext32] x11 : gpr
  %d = rv.div %a, %a : gpr
  %b = rv.bseti %a, 31 : gpr
  %l = rv.slli %a, 32 : gpr
  %0 = rv.addiw %z, 0 : gpr
  %1 = rv.addiw %d, 0 : gpr
  %2 = rv.addiw %b, 0 : gpr
  %3 = rv.addiw %l, 0 : gpr
  %4 = rv.addiw slot<0>, 0 : gpr
  mach.return implicit %0, implicit %1, implicit %2, implicit %3, implicit %4
}
// CHECK-LABEL:   @stays
// CHECK-COUNT-5: rv.addiw

// The user's class is narrower than the source's, and a debug value is no user.
mach.func @classes for riscv64 {
  %a = mach.copy [sext32] x10 : gpr
  %s = rv.addiw %a, 0 : gprjalr
  mach.call %s
  %b = mach.copy x10 : gpr
  %t = rv.addiw %b, 0 : gpr
  mach.generic "DBG_VALUE" %t
  rv.sw %t, %a, 0
  mach.return
}
// CHECK-LABEL: @classes
// CHECK:       %s = mach.copy %a : gprjalr
// CHECK:       mach.generic "DBG_VALUE" %b

// On a big-endian machine the low word lies at another address.
module {
  mach.func @big_endian for riscv64be {
    %p = mach.copy x10 : gpr
    %a = rv.ld %p, 0 : gpr
    %s = rv.addiw %a, 0 : gpr
    mach.return implicit %s
  }
}
// CHECK-LABEL: @big_endian
// CHECK:       rv.ld
// CHECK-NEXT:  rv.addiw

// %sum is an extended constant only until %near is narrowed, so it must be narrowed too.
mach.func @constants for riscv64 {
  %least = rv.lui 524288 : gpr
  %near = rv.addi %least, -1 : gpr
  %sum = rv.addi %near, 1 : gpr
  %a = rv.addiw %near, 0 : gpr
  %b = rv.addiw %sum, 0 : gpr
  mach.return implicit %a, implicit %b
}
// CHECK-LABEL: @constants
// CHECK:       %near = rv.addiw %least, -1
// CHECK-NEXT:  %sum = rv.addiw %near, 1

// LLVM gives the phi any value for an `undef` input, whatever the register holds.
mach.func @undef_input for riscv64 {
  mach.label 0
  %one = rv.addi x0, 1 : gpr
  mach.jump ^next(%one)
^next(%x: !mach.reg<gpr>):
  mach.label 1 phi<0: undef value>
  %s = rv.addiw %x, 0 : gpr
  mach.return implicit %s
}
// CHECK-LABEL: @undef_input
// CHECK:       rv.addiw %x, 0

// A result that is no integer register cannot give way to one.
mach.func @other_type for riscv64 {
  %a = rv.lw x10, 0 : gpr
  %s = rv.addiw %a, 0 : (i32)
  mach.return implicit %s
}
// CHECK-LABEL: @other_type
// CHECK:       rv.addiw %a, 0
