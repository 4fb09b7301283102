; For gangs, a loop whose count has become known stays a loop unless it indexes a private array.
; RUN: --device cpu --passes specialize

; CHECK: phi
; CHECK: icmp {{.*}} {{4|5}}

@hyb.arguments = external addrspace(4) constant [32 x i8], align 16

define void @hyb.kernel() {
entry:
  %from = load ptr addrspace(1), ptr addrspace(4) @hyb.arguments
  %to = load ptr addrspace(1), ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @hyb.arguments, i64 8)
  %n = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @hyb.arguments, i64 16)
  br label %round
round:
  %i = phi i32 [ 0, %entry ], [ %next, %round ]
  %cell = getelementptr i32, ptr addrspace(1) %from, i32 %i
  %x = load i32, ptr addrspace(1) %cell
  %old = load i32, ptr addrspace(1) %to
  %new = add i32 %old, %x
  store i32 %new, ptr addrspace(1) %to
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %round, label %end
end:
  ret void
}

!hyb.facts = !{!0, !1, !2}
!0 = !{!"pointer", i64 0, i64 1, i64 1}
!1 = !{!"pointer", i64 8, i64 1, i64 2}
!2 = !{!"value", i64 16, i64 4, i64 5}
