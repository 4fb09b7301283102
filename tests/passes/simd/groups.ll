; A pair's stores become one, although a store to other memory stands between them.
; RUN: --block 8 --passes ..vectorize

; CHECK-NOT: masked.store
; CHECK: store <16 x i32>

@cells = addrspace(3) global [8 x i32] undef
@hyb.arguments = external addrspace(4) constant [32 x i8], align 16
declare i32 @hyb.thread_id(i32)

define void @hyb.kernel() {
entry:
  %p = load ptr addrspace(1), ptr addrspace(4) @hyb.arguments
  %t = call i32 @hyb.thread_id(i32 0)
  %wide = zext i32 %t to i64
  %cell = getelementptr [2 x i32], ptr addrspace(1) %p, i64 %wide
  %second = getelementptr i8, ptr addrspace(1) %cell, i64 4
  %own = getelementptr i32, ptr addrspace(3) @cells, i64 %wide
  store i32 %t, ptr addrspace(1) %cell
  store i32 0, ptr addrspace(3) %own
  store i32 7, ptr addrspace(1) %second
  ret void
}
