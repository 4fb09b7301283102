hyb_program(hyb-service-bench PCH grpc LINK hyb_test_rig hyb_proto_service hyb_backend_cuda absl::synchronization
  ${CMAKE_DL_LIBS})
hyb_embed(hyb-service-bench hyb::test::BenchScripts ${CMAKE_CURRENT_SOURCE_DIR} launches.py)
add_dependencies(hyb-service-bench hybd hyb-worker)
