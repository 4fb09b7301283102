; An aligned warp barrier stays only between a write and an access. The kernel's own barriers all stay.
; RUN: --device vulkan --passes idle-syncs

; CHECK: store i32 1
; CHECK-NEXT: call void @hyb.warp.sync
; CHECK-NEXT: %a = load
; CHECK-NEXT: %b = load
; CHECK-NEXT: call void @hyb.warp.sync(i32 3)
; CHECK-NEXT: call void @hyb.warp.sync(i32 -1)
; CHECK-NEXT: store i32 %b
; CHECK-NEXT: call void @hyb.barrier()

@tile = addrspace(3) global i32 undef
declare void @hyb.warp.sync(i32)
declare void @hyb.barrier()

define void @hyb.kernel() {
entry:
  call void @hyb.warp.sync(i32 -1) "hyb.aligned"
  store i32 1, ptr addrspace(3) @tile
  call void @hyb.warp.sync(i32 -1) "hyb.aligned"
  %a = load i32, ptr addrspace(3) @tile
  call void @hyb.warp.sync(i32 -1) "hyb.aligned"
  %b = load i32, ptr addrspace(3) @tile
  call void @hyb.warp.sync(i32 3)
  call void @hyb.warp.sync(i32 -1) "hyb.aligned"
  store i32 %b, ptr addrspace(3) @tile
  call void @hyb.warp.sync(i32 -1) "hyb.aligned"
  call void @hyb.barrier()
  ret void
}
