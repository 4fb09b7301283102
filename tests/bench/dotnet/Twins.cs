using System.Runtime.InteropServices;
using System.Text;
using Hyb.Launching;
using Hyb.Native;

namespace Hyb.Bench;

/// <summary>Kernels in both C# and CUDA C++, on arrays that stay on the device. The CUDA ones may fuse and check nothing.</summary>
internal static class Twins
{
    private const int Tile = 16;

    public static void Compare(Device device)
    {
        bool isGpu = device.Info.Kind == "cuda" || (device.Info.Kind == "vulkan" && !device.Info.Name.StartsWith("llvmpipe", StringComparison.Ordinal));
        int n = isGpu ? 4096 : 512;
        using DeviceArray<float> a = device.Upload<float>(Workloads.Noise(n * n)), b = device.Upload<float>(Workloads.Noise(n * n, -1)), c = device.Allocate<float>(n * n);
        Dim3 grid = (n / Tile, n / Tile), block = (Tile, Tile);
        List<double> ratios = [];

        void Row(string name, Action body, string cuda)
        {
            string source = $"__global__ void {name}(const float* a, const float* b, float* c, int n) {{ int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; {cuda} }}";
            using KernelHandle kernel = device.Context.Compile($"{name}.cu", Encoding.UTF8.GetBytes(source), new Dictionary<string, string>());
            ulong[] arguments = [.. new IResident[] { a, b, c }.Select(array => array.Bind(device, written: true).Location.Address), (ulong)n];
            void Native()
            {
                Api.Check(Api.hyb_launch_with_block(kernel, new() { Grid = grid, Block = block }, MemoryMarshal.AsBytes(arguments.AsSpan()), 8 * arguments.Length));
                device.Synchronize();
            }
            ratios.Add(Timing.Row(name, "CUDA C++", Native, () => device.Launch(grid, block, body), c.ToArray, () => c.CopyFrom(new float[c.Length])));
        }

        Row("product", () =>
        {
            int x = GlobalIdx.X, y = GlobalIdx.Y;
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[(y * n) + k] * b[(k * n) + x];
            c[(y * n) + x] = sum;
        }, "float sum = 0; for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x]; c[y * n + x] = sum;");

        Row("tiled_product", () =>
        {
            float[] left = Kernel.Shared<float>(Tile * Tile), right = Kernel.Shared<float>(Tile * Tile);
            int x = GlobalIdx.X, y = GlobalIdx.Y, tx = ThreadIdx.X, ty = ThreadIdx.Y;
            float sum = 0;
            for (int start = 0; start < n; start += Tile)
            {
                left[(ty * Tile) + tx] = a[(y * n) + start + tx];
                right[(ty * Tile) + tx] = b[((start + ty) * n) + x];
                Block.Sync();
                for (int k = 0; k < Tile; k++) sum = MathF.FusedMultiplyAdd(left[(ty * Tile) + k], right[(k * Tile) + tx], sum);
                Block.Sync();
            }
            c[(y * n) + x] = sum;
        }, """
            __shared__ float left[256], right[256];
            int tx = threadIdx.x, ty = threadIdx.y;
            float sum = 0;
            for (int start = 0; start < n; start += 16) {
              left[ty * 16 + tx] = a[y * n + start + tx];
              right[ty * 16 + tx] = b[(start + ty) * n + x];
              __syncthreads();
              for (int k = 0; k < 16; k++) sum = fmaf(left[ty * 16 + k], right[k * 16 + tx], sum);
              __syncthreads();
            }
            c[y * n + x] = sum;
            """);

        Row("series", () =>
        {
            int i = (GlobalIdx.Y * n) + GlobalIdx.X;
            float sum = 0;
            for (int k = 1; k <= 200; k++) sum += MathF.Exp(-a[i] * k) * MathF.Log(k + 2 + b[i]);
            c[i] = sum;
        }, "int i = y * n + x; float sum = 0; for (int k = 1; k <= 200; k++) sum += expf(-a[i] * k) * logf(k + 2 + b[i]); c[i] = sum;");

        Timing.Mean(ratios);
    }
}
