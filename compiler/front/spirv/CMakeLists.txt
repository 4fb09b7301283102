find_package(spirv_cross_core CONFIG REQUIRED)
add_subdirectory(images/library)
hyb_library(hyb_front_spirv PCH llvm ROOMS source model images slang reader extended interface LINK hyb_base
  PRIVATE_LINK hyb_front_text hyb_hub hyb_spirv hyb::shaderc spirv-cross-core)
add_dependencies(hyb_front_spirv hyb_image_library)
hyb_embed(hyb_front_spirv hyb::front::spirv::images::Library ${CMAKE_CURRENT_BINARY_DIR}/images/library images.bc)
set_source_files_properties(slang/slang.cc PROPERTIES COMPILE_DEFINITIONS "HYB_SLANG_LIBRARY=\"${HYB_SLANG_LIBRARY}\"")
