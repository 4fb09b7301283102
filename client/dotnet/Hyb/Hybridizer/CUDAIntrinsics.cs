using System.Numerics;
using Hyb;

namespace Hybridizer.Runtime.CUDAImports;

/// <summary>CUDA's own functions. Run by .NET, they act as in a block of one thread.</summary>
public static class CUDAIntrinsics
{
    public const int warpSize = Warp.Size;

    public static void __syncthreads() => Block.Sync();
    public static int __syncthreads_count(int predicate) => Block.Count(predicate != 0);
    public static int __syncthreads_and(int predicate) => Block.All(predicate != 0) ? 1 : 0;
    public static int __syncthreads_or(int predicate) => Block.Any(predicate != 0) ? 1 : 0;
    public static void __threadfence() => Fence.Grid();
    public static void __threadfence_block() => Fence.Block();

    public static void __syncwarp(uint mask = Warp.Full) => Warp.Sync(mask);
    public static uint __activemask() => Warp.ActiveMask();
    public static uint __ballot_sync(uint mask, int predicate) => Warp.Ballot(predicate != 0, mask);
    public static int __all_sync(uint mask, int predicate) => Warp.All(predicate != 0, mask) ? 1 : 0;
    public static int __any_sync(uint mask, int predicate) => Warp.Any(predicate != 0, mask) ? 1 : 0;
    [IntrinsicFunction] public static T __shfl_sync<T>(uint mask, T value, int lane, int width = warpSize) where T : INumber<T> => value;
    [IntrinsicFunction] public static T __shfl_up_sync<T>(uint mask, T value, int delta, int width = warpSize) where T : INumber<T> => value;
    [IntrinsicFunction] public static T __shfl_down_sync<T>(uint mask, T value, int delta, int width = warpSize) where T : INumber<T> => value;
    [IntrinsicFunction] public static T __shfl_xor_sync<T>(uint mask, T value, int laneMask, int width = warpSize) where T : INumber<T> => value;

    public static int __popc(uint x) => BitOperations.PopCount(x);
    public static int __clz(int x) => BitOperations.LeadingZeroCount((uint)x);
    public static int __ffs(int x) => x == 0 ? 0 : BitOperations.TrailingZeroCount(x) + 1;
    public static int __float_as_int(float x) => BitConverter.SingleToInt32Bits(x);
    public static float __int_as_float(int x) => BitConverter.Int32BitsToSingle(x);

    [IntrinsicFunction] public static float rsqrtf(float x) => 1 / MathF.Sqrt(x);
    [IntrinsicFunction] public static float __expf(float x) => MathF.Exp(x);
    [IntrinsicFunction] public static float __logf(float x) => MathF.Log(x);
    [IntrinsicFunction] public static float __sinf(float x) => MathF.Sin(x);
    [IntrinsicFunction] public static float __cosf(float x) => MathF.Cos(x);
    [IntrinsicFunction] public static float __powf(float x, float y) => MathF.Pow(x, y);
    [IntrinsicFunction] public static float __fdividef(float x, float y) => x / y;
}

/// <summary>Any update, made atomic.</summary>
public static class AtomicExpr
{
    /// <inheritdoc cref="Atomic.Update"/>
    public static T apply<T>(ref T target, T value, Func<T, T, T> combine) where T : unmanaged => Atomic.Update(ref target, value, combine);
}
