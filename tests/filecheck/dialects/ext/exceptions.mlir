// RUN: PRINTS_ITSELF

builtin.module {
  llvm.func @f(%p: !llvm.ptr, %x: i32) -> i32 {
    %r = ext.invoke @f(%p, %x) : (!llvm.ptr, i32) -> i32 to ^next unwind ^pad(%x : i32)
  ^next:
    ext.invoke (%p, %r) vararg(!llvm.func<void (...)>) : (!llvm.ptr, i32) -> () to ^done(%r : i32) unwind ^pad(%r : i32) {ext.no_unwind}
  ^done(%result: i32):
    llvm.return %result : i32
  ^pad(%last: i32):
    %exception, %selector = ext.landing_pad @personality [@type, [@allowed], [], "any", "cleanup"]
    %id = ext.type_id @type
    ext.resume %exception, %id
  }
}
