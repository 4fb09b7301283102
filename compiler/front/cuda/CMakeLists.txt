# How clang is set up. The program that precompiles the prelude shares it with the front end.
set(setup parse/file_system.cc parse/invocation.cc parse/libraries.cc)
hyb_library(hyb_front_cuda_setup PCH clang SOURCES ${setup} LINK hyb_base hyb_front_text hyb_shaders hyb::llvm)
set_source_files_properties(parse/file_system.cc PROPERTIES COMPILE_DEFINITIONS "HYB_TOOLKIT=\"${HYB_TOOLKIT}\"")

# The headers that a C++ library expects of its compiler, so that hyb runs where clang is not installed.
set(resources ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include)
file(GLOB resource_parts ${resources}/__stddef_*.h ${resources}/__stdarg_*.h)
hyb_embed(hyb_front_cuda_setup hyb::front::cuda::ClangHeaders ${resources} ${resource_parts}
  float.h inttypes.h iso646.h limits.h stdalign.h stdarg.h stdbool.h stddef.h stdint.h)

hyb_program(hyb-precompile-prelude PCH clang SOURCES parse/precompile_prelude.cc LINK hyb_front_cuda_setup)
set_target_properties(hyb-precompile-prelude PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT prelude.pch COMMAND hyb-precompile-prelude prelude.pch DEPENDS hyb-precompile-prelude
  COMMENT "Precompiling the CUDA prelude")

hyb_library(hyb_front_cuda PCH clang ROOMS parse judge assembly lower nvrtc program
  EXCLUDE ${setup} parse/precompile_prelude.cc LINK hyb_base PRIVATE_LINK hyb_front_cuda_setup hyb_hub hyb_ptx)
hyb_embed(hyb_front_cuda hyb::front::cuda::PrecompiledPrelude ${CMAKE_CURRENT_BINARY_DIR} prelude.pch)

# The two functions of clang's that leniency.cc stands in front of.
set(check_initializer _ZN5clang8SemaCUDA23checkAllowedInitializerEPNS_7VarDeclE)
set(add_spaces _ZN5clang8SemaCUDA23maybeAddHostDeviceAttrsEPNS_12FunctionDeclERKNS_12LookupResultE)
set_source_files_properties(parse/leniency.cc PROPERTIES
  COMPILE_DEFINITIONS "HYB_CHECK_INITIALIZER=\"${check_initializer}\";HYB_ADD_SPACES=\"${add_spaces}\"")
target_link_options(hyb_front_cuda INTERFACE "LINKER:--wrap=${check_initializer},--wrap=${add_spaces}")

# And the one that assembly/spelling.cc does.
set(act_on_asm
  _ZN5clang4Sema15ActOnGCCAsmStmtENS_14SourceLocationEbbjjPPNS_14IdentifierInfoEN4llvm15MutableArrayRefIPNS_4ExprEEES9_S8_S9_jS1_)
set_source_files_properties(assembly/spelling.cc PROPERTIES COMPILE_DEFINITIONS "HYB_ACT_ON_ASM=\"${act_on_asm}\"")
target_link_options(hyb_front_cuda INTERFACE "LINKER:--wrap=${act_on_asm}")

# And the one that parse/alignment_specifiers.cc does.
set(lex _ZN5clang12Preprocessor3LexERNS_5TokenE)
set_source_files_properties(parse/alignment_specifiers.cc PROPERTIES COMPILE_DEFINITIONS "HYB_LEX=\"${lex}\"")
target_link_options(hyb_front_cuda INTERFACE "LINKER:--wrap=${lex},--undefined=__wrap_${lex}")
