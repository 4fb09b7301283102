# hyb_daemon_test(NAME [ROOMS ...] [LINK ...]): the current folder as the program hyb-NAME-tests, which starts the hybd
# beside it.
function(hyb_daemon_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ROOMS;LINK")
  hyb_program(hyb-${name}-tests PCH test ROOMS ${arg_ROOMS} LINK hyb_test_harness ${arg_LINK})
  foreach(program hybd hyb-worker)
    if(TARGET ${program})
      add_dependencies(hyb-${name}-tests ${program})
    endif()
  endforeach()
  add_test(NAME ${name} COMMAND hyb-${name}-tests)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache;HYB_TEST_SOURCES=${PROJECT_BINARY_DIR}/test-sources")
endfunction()

# hyb_test_instruction_sets(NAME FILTER [VARIABLE=VALUE...]): those of the program's tests again, on the CPU alone, at
# the width of each instruction set. A set that Linux does not list for the processor is skipped.
function(hyb_test_instruction_sets name filter)
  set(sets sse4.2 avx2 avx512)
  set(flags sse4_2 avx2 avx512vl)
  foreach(set flag IN ZIP_LISTS sets flags)
    add_test(NAME ${name}-${set} COMMAND sh -c
      "grep -qw ${flag} /proc/cpuinfo && exec \"$@\" || echo This processor lacks ${set}. && exit 77"
      sh $<TARGET_FILE:hyb-${name}-tests> --gtest_filter=${filter})
    set(variables XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache HYB_TEST_DEVICES=cpu HYB_CPU_ISA=${set} ${ARGN})
    set_tests_properties(${name}-${set} PROPERTIES ENVIRONMENT "${variables}" SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

# hyb_test_specialized(NAME FILTER [VARIABLE=VALUE...]): those of the program's tests again, each launch on a variant that
# is specialised for it.
function(hyb_test_specialized name filter)
  add_test(NAME ${name}-specialized COMMAND hyb-${name}-tests --gtest_filter=${filter})
  set(variables XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache HYB_SPECIALIZE=always ${ARGN})
  set_tests_properties(${name}-specialized PROPERTIES ENVIRONMENT "${variables}")
endfunction()

# hyb_test_other_drivers(NAME FILTER [VARIABLE=VALUE...]): those of the program's tests again, on a lavapipe that stands
# in for a GPU with no double, no exact division and no import of host memory, and with NVIDIA's faults.
function(hyb_test_other_drivers name filter)
  set(faults miscounts_bytes=1,narrows_conversions=1,loses_chosen_index=1,misreads_turns=1)
  add_test(NAME ${name}-lesser-gpu COMMAND hyb-${name}-tests --gtest_filter=${filter})
  set(variables XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/cache HYB_TEST_DEVICES=vulkan HYB_VULKAN_NO_IMPORT=1
    HYB_VULKAN_FEATURES=float64=0,exact_divide_and_sqrt=0,${faults} ${ARGN})
  set_tests_properties(${name}-lesser-gpu PROPERTIES ENVIRONMENT "${variables}")
endfunction()
