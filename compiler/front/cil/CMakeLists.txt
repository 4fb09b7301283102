hyb_generate_proto(messages hyb/v1/cil.proto ROOT ${PROJECT_SOURCE_DIR}/proto)
hyb_library(hyb_proto_cil PCH grpc SOURCES ${messages} LINK protobuf::libprotobuf)
target_include_directories(hyb_proto_cil SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

hyb_library(hyb_front_cil PCH grpc LINK hyb_base hyb_proto_cil)
