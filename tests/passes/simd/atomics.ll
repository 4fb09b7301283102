; Updates that nothing observes are collected, and applied in a loop that prefetches their lines.
; RUN: --block 8 --passes ..simd.atomics

; CHECK: store i16
; CHECK: llvm.prefetch
; CHECK: atomicrmw add

@hyb.arguments = external addrspace(4) constant [32 x i8], align 16
declare i32 @hyb.thread_id(i32)

define void @hyb.kernel() {
entry:
  %p = load ptr addrspace(1), ptr addrspace(4) @hyb.arguments
  %t = call i32 @hyb.thread_id(i32 0)
  %wide = zext i32 %t to i64
  %cell = getelementptr i32, ptr addrspace(1) %p, i64 %wide
  %old = atomicrmw add ptr addrspace(1) %cell, i32 %t monotonic
  ret void
}
