#include "compiler/front/cuda/parse/libraries.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace hyb::front::cuda {
namespace {

// In these lists, a name that ends in '*' is a prefix. There are few of those, as projects have their own
// "cuda_utils.h" and "cublas_common.h".
constexpr llvm::StringLiteral kDeviceHeaders =
    "cooperative_groups.h cooperative_groups/* cub/* cuComplex.h "
    "cuda_awbarrier.h cuda_awbarrier_primitives.h cuda_bf16.h cuda_fp16.h cuda_fp4.h "
    "cuda_fp6.h cuda_fp8.h cuda_pipeline.h cuda_pipeline_primitives.h curand_kernel.h math_constants.h mma.h";

constexpr llvm::StringLiteral kHostHeaders =
    "builtin_types.h channel_descriptor.h crt/* cublas.h cublas_api.h cublas_v2.h cublasLt.h cublasXt.h cuda.h "
    "cuda_device_runtime_api.h cuda_gl_interop.h cuda_occupancy.h cuda_profiler_api.h cuda_runtime.h "
    "cuda_runtime_api.h cuda_texture_types.h cuda_d3d* cuda_egl_interop.h cudaD3D* cudaEGL.h "
    "cudaGL.h cudaProfiler.h cudaTypedefs.h cudnn.h cudnn_frontend.h cufft.h "
    "cufftXt.h cufile.h cupti.h curand.h cusolverDn.h cusolverSp.h cusparse.h cusparse_v2.h cutensor.h "
    "device_atomic_functions.h device_functions.h device_launch_parameters.h device_types.h driver_functions.h "
    "driver_types.h host_defines.h library_types.h math_functions.h nccl.h npp.h nppi.h npps.h nvjpeg.h nvml.h "
    "nvrtc.h nvToolsExt.h nvtx3/* sm_20_atomic_functions.h sm_60_atomic_functions.h texture_fetch_functions.h "
    "texture_types.h thrust/* vector_functions.h vector_types.h "
    "cuda_surface_types.h cuda_stdint.h cuda_vdpau_interop.h cudart_platform.h common_functions.h cublas_v2_api.h "
    "cudnn_adv.h cudnn_backend.h cudnn_cnn.h cudnn_graph.h cudnn_ops.h cudnn_version.h cudss.h cufftw.h "
    "cupti_activity.h cusolver_common.h cusolverMg.h cusolverRf.h cusolverSp_LOWLEVEL_PREVIEW.h cusparseLt.h "
    "host_config.h nppcore.h nppdefs.h nvblas.h nvFatbin.h nvJitLink.h nvPTXCompiler.h nvToolsExtCuda.h "
    "nvToolsExtCudaRt.h surface_functions.h surface_types.h sm_20_intrinsics.h sm_30_intrinsics.h "
    "sm_32_atomic_functions.h sm_32_intrinsics.h sm_35_atomic_functions.h sm_35_intrinsics.h sm_61_intrinsics.h";

// Not the toolkit's.
constexpr llvm::StringLiteral kOtherHostHeaders =
    "helper_cuda.h helper_functions.h helper_gl.h helper_image.h helper_string.h helper_timer.h "
    "ATen/* c10/* caffe2/* TH/* THC/* torch/* tensorflow/* pybind11/* Python.h numpy/* "
    "absl/* benchmark/* boost/* catch2/* fmt/* gflags/* glog/* gmock/* gtest/* nlohmann/* spdlog/* tbb/* "
    "cblas.h fftw3.h gsl/* hdf5.h lapacke.h mkl.h mpi.h netcdf.h numa.h NvInfer.h omp.h "
    "GL/* GLFW/* GLUT/* OpenGL/* opencv2/* SDL.h SDL2/* X11/* jpeglib.h png.h tiffio.h zlib.h";

constexpr llvm::StringLiteral kSystemHeaders =
    "assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h limits.h locale.h malloc.h math.h memory.h "
    "signal.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h wchar.h "
    "alloca.h err.h execinfo.h glob.h libgen.h linux/* netdb.h poll.h pwd.h sched.h semaphore.h setjmp.h syslog.h "
    "termios.h "
    "arpa/* dirent.h dlfcn.h fcntl.h getopt.h netinet/* pthread.h strings.h sys/* unistd.h bits/* "
    "conio.h direct.h io.h tchar.h windows.h Windows.h "
    "arm_neon.h emmintrin.h immintrin.h intrin.h x86intrin.h xmmintrin.h";

struct StandIn {
  llvm::StringLiteral own;
  llvm::StringLiteral headers;
};

// Each is read only where PyTorch's would be, since projects define the same names for themselves.
constexpr StandIn kStandIns[] = {
    {"hyb/torch/types.h", "ATen/* c10/* THC/* torch/*"},
    {"hyb/torch/atomics.h",
     "ATen/cuda/Atomic.cuh ATen/cuda/CUDAApplyUtils.cuh ATen/native/cuda/KernelUtils.cuh THC/THCAtomics.cuh"},
    {"hyb/torch/warps.h", "ATen/cuda/CUDAApplyUtils.cuh ATen/cuda/DeviceUtils.cuh THC/THCDeviceUtils.cuh"},
    {"hyb/torch/loops.h", "ATen/cuda/detail/KernelUtils.h"},
};

bool Lists(llvm::StringRef list, llvm::StringRef header) {
  return llvm::any_of(llvm::split(list, ' '), [header](llvm::StringRef name) {
    return name.consume_back("*") ? header.starts_with(name) : header == name;
  });
}

// Projects have a "cuda/utils.h", but nothing there without an extension.
bool IsOfLibcudacxx(llvm::StringRef header) {
  return Lists("cccl/cuda/* cuda/std/* cuda/__* nv/target nv/detail/*", header) ||
         (header.starts_with("cuda/") && !header.contains('.'));
}

}  // namespace

Library LibraryOf(llvm::StringRef header) {
  if (Lists(kDeviceHeaders, header) || IsOfLibcudacxx(header)) return Library::kDevice;
  if (Lists(kHostHeaders, header) || Lists(kOtherHostHeaders, header)) return Library::kHost;
  const bool named_as_cpp_standard = header.find_first_of("./") == llvm::StringRef::npos;
  return named_as_cpp_standard || Lists(kSystemHeaders, header) ? Library::kSystem : Library::kUnknown;
}

bool IsToolkitHeader(llvm::StringRef header) {
  return LibraryOf(header) == Library::kDevice || Lists(kHostHeaders, header);
}

bool IsCcclHeader(llvm::StringRef header) { return Lists("cub/* thrust/*", header) || IsOfLibcudacxx(header); }

llvm::SmallVector<llvm::StringRef> StandInsFor(llvm::StringRef header) {
  llvm::SmallVector<llvm::StringRef> own;
  for (const StandIn& stand_in : kStandIns) {
    if (Lists(stand_in.headers, header)) own.push_back(stand_in.own);
  }
  return own;
}

bool IsCubForHost(llvm::StringRef header) { return Lists("cub/cub.cuh cub/device/* cub/util_allocator.cuh", header); }

llvm::StringRef CudaOnlyLibraryNamed(llvm::StringRef identifier) {
  return llvm::StringSwitch<llvm::StringRef>(identifier)
      .Case("cub", "CUB")
      .Case("cuda", "libcu++")
      .Case("thrust", "Thrust")
      .StartsWith("curand", "cuRAND")
      .Default("");
}

}  // namespace hyb::front::cuda
