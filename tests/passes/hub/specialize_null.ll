; A store through a pointer that turns out to be null must still fault, so no later compiler may see that it is.
; RUN: --device vulkan --passes specialize

; CHECK: store i32 1, ptr addrspace(1) %

@hyb.arguments = external addrspace(4) constant [32 x i8], align 16

define void @hyb.kernel() {
entry:
  %p = load ptr addrspace(1), ptr addrspace(4) @hyb.arguments
  store i32 1, ptr addrspace(1) %p
  ret void
}

!hyb.facts = !{!0}
!0 = !{!"value", i64 0, i64 8, i64 0}
