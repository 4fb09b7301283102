hyb_library(hyb_backend_vulkan ROOMS device memory commands kernels LINK hyb_base
  PRIVATE_LINK hyb::shader_headers ${CMAKE_DL_LIBS})

# A module may declare only the float widths that its device has, so there is a probe for each set of them.
set(probes)
foreach(widths 32 48 96 112)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe${widths}.spv)
  add_custom_command(OUTPUT ${probe} DEPENDS probe.comp ${HYB_GLSLANG}
    COMMAND ${HYB_GLSLANG} --quiet --target-env vulkan1.2 -DWIDTHS=${widths} -o ${probe}
      ${CMAKE_CURRENT_SOURCE_DIR}/probe.comp)
  list(APPEND probes ${probe})
endforeach()
set(probe ${CMAKE_CURRENT_BINARY_DIR}/matrix_probe.spv)
add_custom_command(OUTPUT ${probe} DEPENDS matrix_probe.comp ${HYB_GLSLANG}
  COMMAND ${HYB_GLSLANG} --quiet --target-env vulkan1.2 -o ${probe} ${CMAKE_CURRENT_SOURCE_DIR}/matrix_probe.comp)
list(APPEND probes ${probe})
hyb_embed(hyb_backend_vulkan hyb::backends::vulkan::ProbeShaders ${CMAKE_CURRENT_BINARY_DIR} ${probes})
