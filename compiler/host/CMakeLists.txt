hyb_library(hyb_host_compiler PCH clang PRIVATE_LINK hyb_front_cuda hyb_front_cuda_setup hyb_proto hyb::llvm)
