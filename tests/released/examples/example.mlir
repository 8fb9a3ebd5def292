// int mix(int hash, int *p) { while (hash > 0) hash = hash * 31 ^ *p++; return hash; }
mach.func @mix for riscv64 {
  %hash = mach.copy [sext32] x10 : gpr
  %start = mach.copy x11 : gpr
  %factor = rv.addi x0, 31 : gpr
  mach.jump ^test(%hash, %start)
^test(%h: !mach.reg<gpr>, %p: !mach.reg<gpr>):
  %word = rv.addiw %h, 0 : gpr
  rv.blt x0, %word, ^body, ^done
^body:
  %product = rv.mul %h, %factor : gpr
  %item = rv.lw %p, 0 : gpr
  %mixed = rv.xor %product, %item : gpr
  %next = rv.addi %p, 4 : gpr
  mach.jump ^test(%mixed, %next)
^done:
  mach.copy x10 = %word
  mach.return implicit x10
}
