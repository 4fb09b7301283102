; A check passes loads and stores to shared memory, but no store that the launch could show.
; RUN: --passes normalize,checks

; CHECK: icmp ult i32 %i, %n
; CHECK: icmp ult i32 %j, %n
; CHECK: load float
; CHECK: load float
; CHECK: store float %y
; CHECK: icmp ult i32 %k, %n
; CHECK: cmpxchg

@hyb.arguments = external addrspace(4) constant [32 x i8], align 16
@tile = internal addrspace(3) global float undef

declare void @hyb.check(i1, ptr, i32)
declare i32 @hyb.thread_id(i32)

define void @hyb.kernel() {
  %status = load ptr, ptr addrspace(4) @hyb.arguments
  %data = load ptr addrspace(1), ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @hyb.arguments, i64 8)
  %n = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @hyb.arguments, i64 16)
  %i = call i32 @hyb.thread_id(i32 0)
  %first = icmp ult i32 %i, %n
  call void @hyb.check(i1 %first, ptr %status, i32 1)
  %a = getelementptr float, ptr addrspace(1) %data, i32 %i
  %x = load float, ptr addrspace(1) %a
  store float %x, ptr addrspace(3) @tile
  %j = mul i32 %i, %n
  %second = icmp ult i32 %j, %n
  call void @hyb.check(i1 %second, ptr %status, i32 2)
  %b = getelementptr float, ptr addrspace(1) %data, i32 %j
  %y = load float, ptr addrspace(1) %b
  store float %y, ptr addrspace(1) %a
  %k = mul i32 %j, %n
  %third = icmp ult i32 %k, %n
  call void @hyb.check(i1 %third, ptr %status, i32 3)
  ret void
}
