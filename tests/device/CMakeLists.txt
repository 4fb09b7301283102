include(../harness/DaemonTest.cmake)
hyb_daemon_test(device ROOMS assembly blocks images numbers queues shaders LINK hyb::spirv_tools)
hyb_test_instruction_sets(device *Warp.*:*Half.*:*MathAccuracy.*:*Saturate*:*Vectoriser.*)

# Lavapipe takes other paths on a processor without AVX-512, and this setting hides that from it.
add_test(NAME device-narrow-lavapipe COMMAND hyb-device-tests --gtest_filter=*ShaderFloat.*:*MathAccuracy.*)
set_tests_properties(device-narrow-lavapipe PROPERTIES ENVIRONMENT
  "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache;HYB_TEST_DEVICES=vulkan;GALLIUM_OVERRIDE_CPU_CAPS=avx")

# With this little in the driver, all shared memory is global memory.
add_test(NAME device-block-memory COMMAND hyb-device-tests --gtest_filter=*/Barrier.*:*/Memory.*:*/Atomic*:*/Waiting.*)
set_tests_properties(device-block-memory PROPERTIES ENVIRONMENT
  "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache;HYB_TEST_DEVICES=vulkan;HYB_VULKAN_FEATURES=driver_shared_bytes=1")

# And all private arrays.
add_test(NAME device-private-frames COMMAND hyb-device-tests --gtest_filter=*/Memory.*:*/Call.AStack*:*.APrivateArray*)
set_tests_properties(device-private-frames PROPERTIES ENVIRONMENT
  "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache;HYB_TEST_DEVICES=vulkan;HYB_VULKAN_FEATURES=driver_private_bytes=1")

hyb_test_other_drivers(device *ExactArithmetic.*:*Atomic*:*Report.*:*SharedBuffer*:*ShaderFloat.Doubles*)
hyb_test_specialized(device */Memory.*:*/Barrier.*:*/Launch.*:*/Address.*:*/Atomic*:*/Report.*:*/Graph*:*/Waiting.*)
