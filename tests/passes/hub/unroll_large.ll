; On a processor, a request to unroll is ignored where that makes much code and puts no array in registers.
; RUN: --device cpu --passes unroll

; CHECK: phi
; CHECK: store volatile
; CHECK-NOT: store volatile

@hyb.arguments = external addrspace(4) constant [32 x i8], align 16

define void @hyb.kernel() {
entry:
  %p = load ptr addrspace(1), ptr addrspace(4) @hyb.arguments
  br label %round
round:
  %i = phi i32 [ 0, %entry ], [ %next, %round ]
  store volatile i32 %i, ptr addrspace(1) %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 1000
  br i1 %more, label %round, label %end, !llvm.loop !0
end:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.enable"}
