# Device code, compiled as the hub's math library is. Each function comes out whole, and branches on its format and
# mode, so that inlining it with constants for those copies only what they need.
set(tools ${LLVM_TOOLS_BINARY_DIR})
add_custom_command(OUTPUT images.bc BYPRODUCTS exports.bc
  COMMAND ${tools}/clang++ --target=nvptx64-nvidia-cuda -std=c++20 -ffreestanding -nostdlibinc -fno-exceptions
    -O2 -Xclang -disable-llvm-passes -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Werror
    -I ${PROJECT_SOURCE_DIR} -I ${PROJECT_SOURCE_DIR}/shaders/include
    -MD -MF exports.d -MT ${CMAKE_CURRENT_BINARY_DIR}/images.bc
    -emit-llvm -c ${CMAKE_CURRENT_SOURCE_DIR}/exports.cc -o exports.bc
  COMMAND ${tools}/opt exports.bc -o images.bc --internalize-public-api-list=hyb.image.*
    --force-remove-attribute=convergent --inline-threshold=1000000 --unroll-threshold=1000000
    --unroll-max-iteration-count-to-analyze=0 --unroll-allow-peeling=false
    "--passes=forceattrs,internalize,cgscc(inline,function(sroa,early-cse,simplifycfg,loop(loop-rotate,loop-unroll-full),sroa,early-cse,simplifycfg,adce)),globaldce"
  DEPENDS exports.cc DEPFILE exports.d COMMENT "Compiling the image library for devices" VERBATIM)
add_custom_target(hyb_image_library DEPENDS images.bc)
