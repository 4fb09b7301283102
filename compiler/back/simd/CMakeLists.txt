add_subdirectory(math)
hyb_library(hyb_back_simd PCH llvm ROOMS gang packs passes LINK hyb_base PRIVATE_LINK hyb_hub hyb_back_simd_math)
