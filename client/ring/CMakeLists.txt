hyb_library(hyb_ring SOURCES writer.cc)

# For the Python client, which looks for it beside hybd.
if(HYB_BUILD_SERVER)
  hyb_library(hyb_ring_functions SOURCES library.cc)
  add_library(hyb_ring_shared MODULE $<TARGET_OBJECTS:hyb_ring_functions> $<TARGET_OBJECTS:hyb_ring>)
  set_target_properties(hyb_ring_shared PROPERTIES OUTPUT_NAME hyb_ring LINKER_LANGUAGE CXX
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  install(TARGETS hyb_ring_shared LIBRARY DESTINATION ${HYB_INSTALL_LIBRARIES} COMPONENT programs)
endif()
