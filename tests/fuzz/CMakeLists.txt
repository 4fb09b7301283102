# Every build compiles the fuzzers, so that they stay whole. Only the preset asan links them into programs.
protobuf_generate(LANGUAGE cpp OUT_VAR case_sources PROTOS case.proto IMPORT_DIRS . ${PROJECT_SOURCE_DIR}/proto)
set_property(SOURCE ${case_sources} PROPERTY COMPILE_OPTIONS -w)
hyb_library(hyb_fuzz_support PCH grpc SOURCES ${case_sources} checking_sink.cc mutate.cc play.cc LINK hyb_server)
target_include_directories(hyb_fuzz_support SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

function(hyb_fuzzer name pch)
  if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
    hyb_program(hyb-fuzz-${name} PCH ${pch} SOURCES ${name}_fuzzer.cc LINK ${ARGN} -fsanitize=fuzzer)
  else()
    hyb_library(hyb-fuzz-${name} PCH ${pch} SOURCES ${name}_fuzzer.cc LINK ${ARGN})
  endif()
endfunction()

hyb_fuzzer(commands grpc hyb_fuzz_support)
hyb_fuzzer(workers grpc hyb_fuzz_support)
hyb_library(hyb_fuzz_device SOURCES checking_device.cc LINK hyb_base)
hyb_fuzzer(ring grpc hyb_fuzz_device hyb_worker_sessions)
hyb_fuzzer(spirv llvm hyb_front_spirv hyb::llvm)
