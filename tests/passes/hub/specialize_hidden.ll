; A divisor that turns out to be zero, and on a GPU the operand of an approximation, stay unknown to later compilers.
; RUN: --device vulkan --passes specialize

; CHECK: lshr i32 %x, 3
; CHECK: udiv i32 %x, %
; CHECK: fdiv afn float %y, %

@hyb.arguments = external addrspace(4) constant [32 x i8], align 16

define void @hyb.kernel() {
entry:
  %p = load ptr addrspace(1), ptr addrspace(4) @hyb.arguments
  %n = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @hyb.arguments, i64 8)
  %x = load volatile i32, ptr addrspace(1) %p
  %y = load volatile float, ptr addrspace(1) %p
  %eighth = udiv i32 %x, %n
  store volatile i32 %eighth, ptr addrspace(1) %p
  %zero = sub i32 %n, 8
  %undefined = udiv i32 %x, %zero
  store volatile i32 %undefined, ptr addrspace(1) %p
  %real = sitofp i32 %n to float
  %rough = fdiv afn float %y, %real
  store volatile float %rough, ptr addrspace(1) %p
  ret void
}

!hyb.facts = !{!0}
!0 = !{!"value", i64 8, i64 4, i64 8}
