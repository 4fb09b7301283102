find_package(OpenSSL REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
# Of Prometheus's library only the core: its own HTTP server wakes several times a second, and has no room for probes.
pkg_check_modules(Metrics REQUIRED IMPORTED_TARGET prometheus-cpp-core libevent_core libevent_extra)
hyb_library(hyb_server PCH grpc ROOMS settings tenants workers compiles commands sessions contexts api
  EXCLUDE main.cc accept.cc allocator.cc
  LINK hyb_proto_service hyb_proto_health hyb_proto_worker PRIVATE_LINK gRPC::grpc++_reflection OpenSSL::SSL spdlog::spdlog
  tomlplusplus::tomlplusplus absl::time nlohmann_json::nlohmann_json PkgConfig::Metrics)
hyb_program(hybd SOURCES main.cc accept.cc allocator.cc LINK hyb_server absl::synchronization)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")  # A sanitizer brings its own allocator.
  find_library(HYB_JEMALLOC_ARCHIVE jemalloc_pic REQUIRED)
  target_link_libraries(hybd PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${HYB_JEMALLOC_ARCHIVE}>")
endif()
install(TARGETS hybd RUNTIME COMPONENT programs)
add_dependencies(hybd hyb_ring_shared)
