; A product and a sum are fused only if both allow it, and then nothing allows it any more.
; RUN: --device cpu --passes pin-floats

; CHECK: llvm.fma.f32
; CHECK: %c = fmul float
; CHECK: fadd float %c

@hyb.arguments = external addrspace(4) constant [32 x i8], align 16

define void @hyb.kernel() {
entry:
  %p = load ptr addrspace(1), ptr addrspace(4) @hyb.arguments
  %x = load float, ptr addrspace(1) %p
  %a = fmul contract float %x, %x
  %b = fadd contract float %a, %x
  %c = fmul float %b, %b
  %d = fadd contract float %c, %x
  store float %d, ptr addrspace(1) %p
  ret void
}
