; Sums of floats are never merged, since that would change their bits.
; RUN: --block 8 --passes ..simd.atomics

; CHECK-NOT: store i16
; CHECK: atomicrmw fadd

@hyb.arguments = external addrspace(4) constant [32 x i8], align 16
declare i32 @hyb.thread_id(i32)

define void @hyb.kernel() {
entry:
  %p = load ptr addrspace(1), ptr addrspace(4) @hyb.arguments
  %t = call i32 @hyb.thread_id(i32 0)
  %wide = zext i32 %t to i64
  %cell = getelementptr i32, ptr addrspace(1) %p, i64 %wide
  %old = atomicrmw fadd ptr addrspace(1) %cell, float 1.0 monotonic
  ret void
}
