; A test before the loop chooses one with no checks, or a copy that has them. The array's length is loaded once its owner
; is known not to be null.
; RUN: --passes normalize,hoist-checks

; CHECK: select i1 %{{.*}}, ptr addrspace(1) %owner,
; CHECK: %length = load i32
; CHECK: br i1
; CHECK: loop.checked:
; CHECK: call void @hyb.check(i1 %present
; CHECK: call void @hyb.check(i1 %inside
; CHECK: loop:
; CHECK-NOT: call void @hyb.check
; CHECK: ret void

@hyb.arguments = external addrspace(4) constant [32 x i8], align 16

declare void @hyb.check(i1, ptr, i32)

define void @hyb.kernel() {
entry:
  %status = load ptr, ptr addrspace(4) @hyb.arguments
  %owner = load ptr addrspace(1), ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @hyb.arguments, i64 8)
  %data = load ptr addrspace(1), ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @hyb.arguments, i64 16)
  %n = load i32, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @hyb.arguments, i64 24)
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %present = icmp ne ptr addrspace(1) %owner, null
  call void @hyb.check(i1 %present, ptr %status, i32 1)
  %length = load i32, ptr addrspace(1) %owner, !invariant.load !{}
  %index = mul i32 %k, %n
  %inside = icmp ult i32 %index, %length
  call void @hyb.check(i1 %inside, ptr %status, i32 2)
  %cell = getelementptr i32, ptr addrspace(1) %data, i32 %index
  store i32 %k, ptr addrspace(1) %cell
  %next = add i32 %k, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
