# The folder that `hybcc --toolkit` prints. It lies at the same place in a build folder and under a prefix.
set(toolkit ${PROJECT_BINARY_DIR}/${HYB_TOOLKIT})
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/install-pinned.py toolkit ${PROJECT_BINARY_DIR}
  COMMAND_ERROR_IS_FATAL ANY)
configure_file(nvcc ${toolkit}/bin/nvcc COPYONLY)
file(CONFIGURE OUTPUT ${toolkit}/nvvm/libdevice/README CONTENT "CMake knows a CUDA toolkit by this folder.\n")

# clang's own headers, without its stand-ins for NVIDIA's, and those for other processors.
file(COPY ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include/ DESTINATION ${toolkit}/clang/include
  FOLLOW_SYMLINK_CHAIN REGEX "/(cuda_wrappers|ppc_wrappers|zos_wrappers|openmp_wrappers|llvm_libc_wrappers)$" EXCLUDE
  REGEX "/(__clang_|opencl-|altivec|hexagon|hvx_|riscv_|sifive_|vecintrin|velintrin|wasm_|lsx|lasx|msa|arm_(sve|sme|mve|cde))" EXCLUDE)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/shaders/include
  ${PROJECT_SOURCE_DIR}/shaders/include/*)
foreach(header IN LISTS headers)
  add_custom_command(OUTPUT ${toolkit}/include/${header} DEPENDS ${PROJECT_SOURCE_DIR}/shaders/include/${header}
    COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/shaders/include/${header} ${toolkit}/include/${header}
    COMMENT "")
  list(APPEND copies ${toolkit}/include/${header})
endforeach()
add_custom_target(hyb_toolkit DEPENDS ${copies})

# Each of these names is taken, so that an installed toolkit's header is never found in its place.
file(STRINGS absent.txt absent REGEX "^[^#]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS absent.txt)
foreach(line IN LISTS absent)
  string(REGEX MATCH "^([^:]+): (.*)$" _ ${line})
  set(what ${CMAKE_MATCH_1})
  separate_arguments(names UNIX_COMMAND ${CMAKE_MATCH_2})
  foreach(name IN LISTS names)
    if(name IN_LIST headers)
      message(FATAL_ERROR "absent.txt lists ${name}, which hyb has")
    endif()
    file(CONFIGURE OUTPUT ${toolkit}/include/${name} CONTENT "#error \"hyb does not have ${what} (<${name}>)\"\n")
  endforeach()
endforeach()

# One library has all that hyb has of NVIDIA's. It and OpenMP's have no soname, so a program that gcc links finds them
# by the path that it was linked with. Projects often name libraries that they never call, so those are here too.
find_program(HYB_PATCHELF patchelf REQUIRED)
if(NOT EXISTS ${toolkit}/lib64/libhyb_omp.so)
  file(MAKE_DIRECTORY ${toolkit}/lib64)
  execute_process(COMMAND ${HYB_PATCHELF} --set-soname "" --output ${toolkit}/lib64/libhyb_omp.so
    ${LLVM_LIBRARY_DIR}/libomp.so.5 COMMAND_ERROR_IS_FATAL ANY)
endif()
foreach(name cudart.so cudart_static.a cudadevrt.a culibos.a cuda.so cublas.so cublas_static.a cublasLt.so
    cublasLt_static.a curand.so curand_static.a nvToolsExt.so cufft.so cusolver.so cusparse.so nvrtc.so nvidia-ml.so)
  file(CONFIGURE OUTPUT ${toolkit}/lib64/lib${name} CONTENT "INPUT(AS_NEEDED(libhyb_cuda.so libhyb_omp.so))\n")
endforeach()
# LLVM's OpenMP also serves what gcc has compiled, and a process must have only one.
foreach(name gomp omp)
  file(CONFIGURE OUTPUT ${toolkit}/lib64/lib${name}.so CONTENT "INPUT(AS_NEEDED(libhyb_omp.so))\n")
endforeach()

install(DIRECTORY ${toolkit}/ DESTINATION ${HYB_TOOLKIT} COMPONENT programs USE_SOURCE_PERMISSIONS
  PATTERN libhyb_cuda.so EXCLUDE)
