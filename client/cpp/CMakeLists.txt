hyb_library(hyb_client PCH grpc ROOMS connect transport PRIVATE_LINK hyb_ring hyb_base hyb_proto_service absl::strings)
target_include_directories(hyb_client PUBLIC include)

# For a project that has this one as a subfolder. It gets the public headers alone.
add_library(hyb_client_api INTERFACE)
target_include_directories(hyb_client_api INTERFACE include)
target_compile_features(hyb_client_api INTERFACE cxx_std_20)
target_link_libraries(hyb_client_api INTERFACE $<LINK_ONLY:hyb_client>)
add_library(hyb::client ALIAS hyb_client_api)

if(PROJECT_IS_TOP_LEVEL)
  include(package/Install.cmake)
endif()
