add_subdirectory(library)
hyb_library(hyb_hub PCH llvm ROOMS blocks check lower passes tiles variants waits LINK hyb_base hyb::llvm)
add_dependencies(hyb_hub hyb_math_library)
hyb_embed(hyb_hub hyb::hub::MathLibrary ${CMAKE_CURRENT_BINARY_DIR}/library math.bc)
