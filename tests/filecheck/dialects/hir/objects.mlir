// RUN: PRINTS_ITSELF

builtin.module {
  hir.func @"A.references(LA;)V"(%a: !hir.ref) {
    %null = hir.null
    %class = hir.class "A"
    %nonnull = hir.check_null %a to ^compare else ^unwind at 0
  ^compare:
    %own = hir.class_of %a, %nonnull
    %is_exact = hir.eq %own, %class
    %is_object = hir.ne %a, %null
    %is_b = hir.instance_of "B" %a
    %checked = hir.check_cast "B" %a to ^cast else ^unwind at 1
  ^cast:
    %b = hir.cast "B" %a, %checked
    hir.throw %a, %nonnull to ^unwind at 2
  ^unwind:
    hir.unwind
  }
  hir.func @"A.statics(ID)V"(%i: i32, %x: f64) {
    %ready = hir.initialize "A" to ^access else ^unwind at 0
  ^access:
    %field = hir.static_address "A.total:I"
    %total = hir.volatile_load "A.total:I" %field, %ready : i32, !hir.token<initialized>
    %nonzero = hir.proven %i : (i32) -> !hir.token<nonzero>
    %rest = hir.rem %total, %i, %nonzero : i32
    hir.store "A.total:I" %field, %ready, %rest : i32, !hir.token<initialized>
    %sine = hir.math "java/lang/Math.sin(D)D" %x : (f64) -> f64 at 1
    hir.call "A.statics(ID)V" %rest, %sine : (i32, f64) -> () to ^done else ^unwind at 2
  ^done:
    llvm.return
  ^unwind:
    hir.unwind
  }
  hir.func @"A.arrays(I)V"(%n: i32) {
    %lengths = hir.new_array "[I" %n to ^nested else ^unwind at 0
  ^nested:
    %rows = hir.new_multi_array "[[I" %lengths to ^copy else ^unwind at 1
  ^copy:
    %is_done = hir.array_copy "java/lang/System.copy" %rows, %n, %rows, %n, %n at 2
    llvm.return
  ^unwind:
    hir.unwind
  }
}
