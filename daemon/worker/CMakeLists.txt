# Apart from the program, so that a fuzzer can drive a session.
file(GLOB sessions RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS variants/*.cc queues/*.cc sessions/*.cc)
hyb_library(hyb_worker_sessions PCH grpc SOURCES ${sessions} LINK hyb_proto_worker)

# A sanitizer's runtime needs system calls and memory that the sandbox denies, so those builds borrow a plain worker.
if(HYB_PLAIN_WORKER)
  add_custom_target(hyb-worker
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${HYB_PLAIN_WORKER} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/hyb-worker)
  return()
endif()

hyb_program(hyb-worker PCH grpc LINK hyb_worker_sessions hyb_compiler hyb_host_compiler hyb_backends hyb_sandbox)
# Without position independence there are no megabytes of relocations to apply at each start.
target_link_options(hyb-worker PRIVATE -no-pie)
set_target_properties(hyb-worker PROPERTIES INSTALL_RPATH $ORIGIN/../${HYB_INSTALL_LIBRARIES})
install(TARGETS hyb-worker RUNTIME COMPONENT programs)
