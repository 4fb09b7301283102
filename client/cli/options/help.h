// What follows the options in each command's help.
#pragma once

namespace hyb::cli::help {

inline constexpr const char* kMain = R"(
Examples:
  hybctl devices
  hybctl run square.cu n=8 in=iota:8 out=zeros:8 --print out
  hybctl run --help

The exit status is 0 on success, 1 for a refused or failed job, and 2 for a wrong command line.)";

inline constexpr const char* kValues = R"(
Names:
  A parameter, a member of one (settings.scale), a __constant__ or __device__ variable,
  a push-constant or uniform member, or a shader's buffer or image.

Values:
  3, -2.5e3, 0xff, true, inf   a number, converted to the type that the kernel declares
  [1,2,3]                      a buffer, or the numbers of a vector, array or struct
  @FILE                        a .npy array, a .csv, .tsv or .txt table, a .png image, or raw .bin bytes
  zeros:N, iota:N, random:N    N numbers; N may be a shape, such as 512x512
  like:NAME                    zeros in the shape of an earlier buffer or image
  null                         a null pointer
)";

inline constexpr const char* kDevices = R"(
Examples:
  hybctl devices
  hybctl devices --json --server tls://gpu.example:50051)";

inline constexpr const char* kRun = R"(
Examples:
  hybctl run square.cu n=8 in=iota:8 out=zeros:8 --print out
  hybctl run matmul.cu --entry 'matmul<float, 16>' --threads 512,512 --block 16,16 \
      n=512 a=@a.npy b=@b.csv c=zeros:512x512 --save c=c.npy
  hybctl run mandelbrot.cu --threads 800,600 width=800 height=600 image=zeros:600x800x3 --save image=set.png
  hybctl run sharpen.comp amount=2 source=@photo.png target=like:source --save target=sharp.png
  hybctl run square.cu n=9 in=iota:8 out=zeros:8 --check)";

inline constexpr const char* kBench = R"(
Examples:
  hybctl bench square.cu n=1e6 in=random:1e6 out=zeros:1e6 --repeat 100 --json
  hybctl bench square.cu n=1e6 in=random:1e6 out=zeros:1e6 --tune)";

inline constexpr const char* kCompare = R"(
Examples:
  hybctl compare square.cu n=1e6 in=random:1e6 out=zeros:1e6
  hybctl compare blur.comp --device cpu --device vulkan --tolerance 1e-6 gain=1 samples=random:99 blurred=zeros:99)";

inline constexpr const char* kCompile = R"(
Examples:
  hybctl compile square.cu
  hybctl compile square.cu --emit glsl --block 64
  hybctl compile matmul.cu --entry 'matmul<float, 16>' --emit ptx -o matmul.ptx)";

inline constexpr const char* kStatus = R"(
Examples:
  hybctl status
  hybctl status --json --token "$OPERATOR_TOKEN")";

inline constexpr const char* kTop = R"(
Examples:
  hybctl top
  hybctl top --interval 10s --count 6 --json)";

inline constexpr const char* kCancel = R"(
Example:
  hybctl cancel 6f1c0d2ab94e4c7f8e35d1a07b92c4e8)";

inline constexpr const char* kVersion = R"(
Example:
  hybctl version --json)";

inline constexpr const char* kCompletion = R"(
Examples:
  source <(hybctl completion bash)
  source <(hybctl completion zsh)
  hybctl completion fish | source)";

}  // namespace hyb::cli::help
