using Hyb;
using Hyb.EntryPoints;

namespace Hybridizer.Runtime.CUDAImports;

/// <summary>Runs entry points on a device.</summary>
/// <param name="device">Any of hyb's.</param>
public class HybRunner(Device device)
{
    private static readonly Lazy<Device> Cpu = new(() => Device.Open("cpu"));

    /// <summary>The grid of the entry points that run on every thread. Loops choose their own.</summary>
    internal (Dim3 Grid, Dim3 Block, int SharedBytes) Distribution { get; private set; } = (16 * cuda.Multiprocessors(device), 128, 0);

    internal Device Device => device;

    /// <summary>On <see cref="Device.Default"/>, of whatever kind that is.</summary>
    /// <param name="dllName">Is not used: there is no library to build or to load.</param>
    public static HybRunner Cuda(string? dllName = null) => new(Device.Default);

    /// <summary>On the CPU.</summary>
    /// <param name="dllName">Is not used.</param>
    public static HybRunner OMP(string? dllName = null) => new(Cpu.Value);

    /// <inheritdoc cref="OMP"/>
    public static HybRunner AVX(string? dllName = null) => new(Cpu.Value);

    /// <inheritdoc cref="OMP"/>
    public static HybRunner AVX512(string? dllName = null) => new(Cpu.Value);

    public HybRunner SetDistrib(int gridDimX, int blockDimX) => SetDistrib(gridDimX, 1, 1, blockDimX, 1, 1, 0);

    public HybRunner SetDistrib(int gridDimX, int gridDimY, int blockDimX, int blockDimY, int blockDimZ, int shared) =>
        SetDistrib(gridDimX, gridDimY, 1, blockDimX, blockDimY, blockDimZ, shared);

    public HybRunner SetDistrib(dim3 grid, dim3 block, int shared = 0) => SetDistrib(grid.x, grid.y, grid.z, block.x, block.y, block.z, shared);

    public HybRunner SetDistrib(int gridDimX, int gridDimY, int gridDimZ, int blockDimX, int blockDimY, int blockDimZ, int shared)
    {
        Distribution = ((gridDimX, gridDimY, gridDimZ), (blockDimX, blockDimY, blockDimZ), shared);
        return this;
    }

    public HybRunner SetShared(int shared)
    {
        Distribution = Distribution with { SharedBytes = shared };
        return this;
    }

    /// <summary>Has no effect: a launch has ended when its call returns, which keeps the order of any stream.</summary>
    public HybRunner SetStream(cudaStream_t stream) => this;

    /// <summary>An object with the target's entry points, and this runner's <c>Set</c> methods. An entry point returns 0, or throws.</summary>
    public dynamic Wrap(object target)
    {
        ArgumentNullException.ThrowIfNull(target);
        return new Wrapper(this, target);
    }
}

/// <summary>Settings of Hybridizer's marshaller, which have no effect.</summary>
public static class CudaMarshaler
{
    /// <summary>Small objects always share one buffer.</summary>
    public static void changeAggregation(bool aggregate) { }
}
