foreach(folder hub ptx spirv front/text front/cil front/cuda front/spirv back/ptx back/shader back/simd back/spirv opt host driver)
  add_subdirectory(${folder})
endforeach()
find_package(spirv_cross_core CONFIG REQUIRED)
find_package(spirv_cross_glsl CONFIG REQUIRED)
hyb_library(hyb_compiler PCH llvm LINK hyb_base
  PRIVATE_LINK hyb_front_cil hyb_front_cuda hyb_front_spirv hyb_hub hyb_back_ptx hyb_back_shader hyb_back_simd hyb_back_spirv hyb::llvm
  hyb::spirv_tools spirv-cross-glsl)
