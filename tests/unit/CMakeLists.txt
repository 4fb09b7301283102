hyb_program(hyb-unit-tests PCH service_test LINK hyb_server hyb_sandbox hyb_worker_sessions hyb_test_rig GTest::gmock_main)
set_property(SOURCE layout_test.cc APPEND PROPERTY COMPILE_DEFINITIONS HYB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_test(NAME unit COMMAND hyb-unit-tests)
