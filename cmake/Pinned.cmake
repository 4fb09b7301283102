# The shader tools of tools/pinned.toml, installed into the build folder's bin, lib, include and licenses. They are named
# by their paths, so an older copy on the system is never taken for them.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tools/pinned.toml)
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/install-pinned.py shaders ${PROJECT_BINARY_DIR}
  COMMAND_ERROR_IS_FATAL ANY)

# A build folder still works after a move. Once installed, the libraries are out of other programs' way.
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(HYB_INSTALL_LIBRARIES lib/hyb)
set(HYB_TOOLKIT ${HYB_INSTALL_LIBRARIES}/toolkit)

# The headers of all of them, with SPIR-V's and Vulkan's.
add_library(hyb::shader_headers INTERFACE IMPORTED)
target_include_directories(hyb::shader_headers INTERFACE ${PROJECT_BINARY_DIR}/include)

# hyb_pinned_library(TARGET PATTERN...)
function(hyb_pinned_library target)
  list(TRANSFORM ARGN PREPEND ${PROJECT_BINARY_DIR}/lib/ OUTPUT_VARIABLE patterns)
  file(GLOB libraries ${patterns})
  add_library(${target} INTERFACE IMPORTED)
  target_link_libraries(${target} INTERFACE hyb::shader_headers ${libraries})
  install(FILES ${libraries} DESTINATION ${HYB_INSTALL_LIBRARIES} COMPONENT programs)
endfunction()

hyb_pinned_library(hyb::spirv_tools libSPIRV-Tools*.so)
hyb_pinned_library(hyb::shaderc libshaderc.so.* libglslang*.so.*)
hyb_pinned_library(hyb::slang libslang-compiler.so.*)

# For dlopen, which looks where the program's other libraries are.
file(GLOB HYB_SLANG_LIBRARY RELATIVE ${PROJECT_BINARY_DIR}/lib ${PROJECT_BINARY_DIR}/lib/libslang-compiler.so.*)
set(HYB_GLSLANG ${PROJECT_BINARY_DIR}/bin/glslang)
