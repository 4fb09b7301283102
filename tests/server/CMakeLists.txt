find_package(nlohmann_json CONFIG REQUIRED)
hyb_program(hyb-server-tests PCH service_test LINK hyb_test_harness hyb_test_rig hyb_proto_service hyb_proto_health
  nlohmann_json::nlohmann_json)
add_dependencies(hyb-server-tests hybd hyb-worker)
add_test(NAME server COMMAND hyb-server-tests)
