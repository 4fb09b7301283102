# The component "client": libhyb, its headers, and what find_package and pkg-config read.
# It is a shared library, so that a program needs none of gRPC's headers or CMake files.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(hyb_client_shared SHARED $<TARGET_OBJECTS:hyb_client>)
target_link_libraries(hyb_client_shared PRIVATE hyb_ring hyb_base hyb_proto_service absl::strings)
target_link_options(hyb_client_shared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map,--gc-sections,--as-needed,-z,nodelete)
target_compile_features(hyb_client_shared INTERFACE cxx_std_20)
set_target_properties(hyb_client_shared PROPERTIES OUTPUT_NAME hyb EXPORT_NAME client LINKER_LANGUAGE CXX
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hyb)
write_basic_package_version_file(hyb-config-version.cmake COMPATIBILITY SameMinorVersion)
file(RELATIVE_PATH headers_from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/hyb.pc.in hyb.pc @ONLY)

install(TARGETS hyb_client_shared EXPORT hyb LIBRARY COMPONENT client INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/hyb TYPE INCLUDE COMPONENT client)
install(EXPORT hyb NAMESPACE hyb:: FILE hyb-config.cmake DESTINATION ${cmake_folder} COMPONENT client)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hyb-config-version.cmake DESTINATION ${cmake_folder} COMPONENT client)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/hyb.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT client)
