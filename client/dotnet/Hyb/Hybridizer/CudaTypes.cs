using System.Runtime.CompilerServices;

namespace Hybridizer.Runtime.CUDAImports;

public enum cudaError_t
{
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorNoDevice = 100,
    cudaErrorInvalidDevice = 101,
    cudaErrorInvalidResourceHandle = 400,
    cudaErrorLaunchFailure = 719,
    cudaErrorUnknown = 999,
}

public enum cudaMemcpyKind
{
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
}

public enum cudaFuncCache
{
    cudaFuncCachePreferNone,
    cudaFuncCachePreferShared,
    cudaFuncCachePreferL1,
    cudaFuncCachePreferEqual,
}

/// <summary>All streams are one.</summary>
public readonly struct cudaStream_t
{
    public static readonly cudaStream_t NO_STREAM;
}

/// <summary>A moment.</summary>
public readonly struct cudaEvent_t
{
    /// <summary>The host's clock when it was last recorded; 0 before that.</summary>
    internal StrongBox<long>? Timestamp { get; init; }
}

/// <summary>A number of bytes.</summary>
public readonly record struct size_t(long Value)
{
    public static implicit operator size_t(long value) => new(value);
    public static implicit operator long(size_t size) => size.Value;
}

public struct cudaDeviceProp
{
    public char[] name;
    public size_t totalGlobalMem, sharedMemPerBlock;
    public int major, minor, multiProcessorCount, warpSize, maxThreadsPerBlock, maxThreadsPerMultiProcessor;
    public int[] maxThreadsDim, maxGridSize;
}
