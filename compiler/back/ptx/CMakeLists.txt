hyb_library(hyb_back_ptx PCH llvm ROOMS facts LINK hyb_base hyb_ptx PRIVATE_LINK hyb_hub ${CMAKE_DL_LIBS})

# Device code that needs no toolkit: clang compiles it as plain C++.
add_custom_command(OUTPUT reports.ptx
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang++ --target=nvptx64-nvidia-cuda -march=sm_70 -std=c++20 -ffreestanding
    -nostdlibinc -fno-exceptions -Os -Wall -Wextra -Wshadow -Werror -I ${PROJECT_SOURCE_DIR}
    -S ${CMAKE_CURRENT_SOURCE_DIR}/runtime/reports.cc -o reports.ptx
  DEPENDS runtime/reports.cc runtime/tables.h COMMENT "Compiling printf and assert for CUDA devices" VERBATIM)
hyb_embed(hyb_back_ptx hyb::back::ptx::ReportRuntime ${CMAKE_CURRENT_BINARY_DIR} reports.ptx)
