hyb_library(hyb_ptx PCH llvm PRIVATE_LINK hyb::llvm)
