// RUN: PRINTS_ITSELF

builtin.module {
  llvm.func @atomics(%p: !llvm.ptr, %x: i32, %y: f64) {
    %seen = ext.atomic_load acquire %p : i32
    ext.atomic_store volatile release %p, %x : i32
    %old = ext.atomic_update fadd seq_cst %p, %y : f64
    %held = ext.compare_exchange acq_rel %p, %seen, %x : i32
    ext.fence seq_cst
    llvm.return
  }
}
