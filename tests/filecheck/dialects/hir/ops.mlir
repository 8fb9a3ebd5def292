// RUN: ROUNDTRIP

// CHECK-LABEL: hir.func @"A.heap([Ljava/lang/Object;I)I"(%this: !hir.ref, %array: !hir.ref, %i: i32) -> i32
hir.func @"A.heap([Ljava/lang/Object;I)I"(%this: !hir.ref, %array: !hir.ref, %i: i32) -> i32 {
  // CHECK: hir.proven %this : (!hir.ref) -> !hir.token<nonnull>
  %self = hir.proven %this : (!hir.ref) -> !hir.token<nonnull>
  %base = hir.base %this
  // CHECK: hir.field_address "A.count:I" %base
  %field = hir.field_address "A.count:I" %base
  // CHECK: hir.load "A.count:I" %field, %self : i32, !hir.token<nonnull>
  %count = hir.load "A.count:I" %field, %self : i32, !hir.token<nonnull>
  hir.volatile_store "A.count:I" %field, %self, %i : i32, !hir.token<nonnull>
  // CHECK: hir.monitor_enter %this, %self at 3 line 7
  hir.monitor_enter %this, %self at 3 line 7
  hir.monitor_exit %this, %self at 4
  // CHECK: hir.check_null %array to ^{{.*}} else ^{{.*}} at 2 line 9 in "B.f()V" at 5 line 8
  %nonnull = hir.check_null %array to ^length else ^unwind at 2 line 9 in "B.f()V" at 5 line 8
^length:
  %n = hir.array_length %array, %nonnull
  %inside = hir.check_bounds %i, %n to ^fits else ^unwind at 6
^fits:
  // CHECK: hir.string "a\ED\A0\80"
  %text = hir.string "a\ED\A0\80"
  %fits = hir.check_store %array, %text to ^store else ^unwind at 6
^store:
  %elements = hir.base %array
  %element = hir.element_address "[L" %elements, %i
  // CHECK: hir.store_reference "[L" %element, %inside, %text, %fits
  hir.store_reference "[L" %element, %inside, %text, %fits
  %nonzero = hir.check_zero %i : i32 to ^divide else ^unwind at 7
^divide:
  // CHECK: hir.div %count, %i, %nonzero : i32
  %quotient = hir.div %count, %i, %nonzero : i32
  llvm.return %quotient : i32
^unwind:
  hir.unwind
}

// CHECK-LABEL: @"A.calls(D)V"
hir.func @"A.calls(D)V"(%x: f64) {
  // CHECK: hir.to_integer %x : f64, i32
  %n = hir.to_integer %x : f64, i32
  %ready = hir.initialize "B" to ^new else ^unwind at 0
^new:
  %b = hir.new "B" to ^call else ^unwind at 0
^call:
  %made = hir.proven %b : (!hir.ref) -> !hir.token<nonnull>
  // CHECK: hir.call_virtual "B.f(I)J" %b, %n, %made : (!hir.ref, i32, !hir.token<nonnull>) -> i64 to ^{{.*}} else ^{{.*}}(%n : i32) at 9
  %r = hir.call_virtual "B.f(I)J" %b, %n, %made : (!hir.ref, i32, !hir.token<nonnull>) -> i64 to ^done else ^dispatch(%n : i32) at 9
^dispatch(%saved: i32):
  %e = hir.exception
  // CHECK: hir.dispatch %e catch "E" ^{{.*}}(%saved : i32) catch "F" ^{{.*}} else ^
  hir.dispatch %e catch "E" ^again(%saved : i32) catch "F" ^done else ^unwind
^again(%kept: i32):
  // CHECK: hir.linkage_error "NoSuchFieldError: f" to ^{{.*}} at 12
  hir.linkage_error "NoSuchFieldError: f" to ^unwind at 12
^done:
  llvm.return
^unwind:
  hir.unwind
}

// CHECK-LABEL: @"A.lowered(I)V"
hir.func @"A.lowered(I)V"(%this: !llvm.ptr<1>, %i: i32) {
  %thread = hir.thread
  // CHECK: hir.symbol "class.A" : i32
  %class = hir.symbol "class.A" : i32
  hir.trap_null %this at 1
  hir.trap_bounds %i, %class at 1
  hir.short_loop
  hir.fence
  // CHECK: hir.native_call %thread, %i, %i : (!llvm.ptr, i32, i32) -> () at 2
  hir.native_call %thread, %i, %i : (!llvm.ptr, i32, i32) -> () at 2
  // CHECK: hir.native_invoke "ld_throw_null" : () -> () to
  hir.native_invoke "ld_throw_null" : () -> () to ^next else ^pad at 3
^next:
  llvm.unreachable
^pad:
  llvm.return
}
