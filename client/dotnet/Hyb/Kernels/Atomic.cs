using System.Runtime.CompilerServices;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb;

/// <summary>The atomic updates that <see cref="Interlocked"/> lacks. Each returns the value from before, and works in .NET too.</summary>
public static class Atomic
{
    /// <summary>Adds to the target.</summary>
    [IntrinsicFunction("atomicAdd")]
    public static float Add(ref float target, float value) => Update(ref target, value, static (a, b) => a + b);

    /// <summary>Adds to the target.</summary>
    [IntrinsicFunction("atomicAdd")]
    public static double Add(ref double target, double value) => Update(ref target, value, static (a, b) => a + b);

    /// <summary>Keeps the lesser of the two.</summary>
    [IntrinsicFunction("atomicMin")]
    public static int Min(ref int target, int value) => Update(ref target, value, Math.Min);

    /// <summary>Keeps the lesser of the two.</summary>
    [IntrinsicFunction("atomicMin")]
    public static uint Min(ref uint target, uint value) => Update(ref target, value, Math.Min);

    /// <summary>Keeps the lesser of the two.</summary>
    [IntrinsicFunction("atomicMin")]
    public static long Min(ref long target, long value) => Update(ref target, value, Math.Min);

    /// <summary>Keeps the lesser of the two.</summary>
    [IntrinsicFunction("atomicMin")]
    public static ulong Min(ref ulong target, ulong value) => Update(ref target, value, Math.Min);

    /// <summary>Keeps the greater of the two.</summary>
    [IntrinsicFunction("atomicMax")]
    public static int Max(ref int target, int value) => Update(ref target, value, Math.Max);

    /// <summary>Keeps the greater of the two.</summary>
    [IntrinsicFunction("atomicMax")]
    public static uint Max(ref uint target, uint value) => Update(ref target, value, Math.Max);

    /// <summary>Keeps the greater of the two.</summary>
    [IntrinsicFunction("atomicMax")]
    public static long Max(ref long target, long value) => Update(ref target, value, Math.Max);

    /// <summary>Keeps the greater of the two.</summary>
    [IntrinsicFunction("atomicMax")]
    public static ulong Max(ref ulong target, ulong value) => Update(ref target, value, Math.Max);

    /// <summary>Replaces the target with <c>combine(target, value)</c>, and tries again if another thread came between.</summary>
    /// <typeparam name="T">Any type of 4 or 8 bytes.</typeparam>
    public static T Update<T>(ref T target, T value, Func<T, T, T> combine) where T : unmanaged
    {
        if (Unsafe.SizeOf<T>() is not (4 or 8)) throw new NotSupportedException("An atomic update needs a type of 4 or 8 bytes.");
        // Bits are compared, so that a NaN ends the loop too.
        for (T seen = target; ;)
        {
            T old = seen, wanted = combine(old, value);
            if (Unsafe.SizeOf<T>() == 4)
            {
                int found = Interlocked.CompareExchange(ref Unsafe.As<T, int>(ref target), Unsafe.As<T, int>(ref wanted), Unsafe.As<T, int>(ref old));
                if (found == Unsafe.As<T, int>(ref old)) return old;
                seen = Unsafe.As<int, T>(ref found);
            }
            else
            {
                long found = Interlocked.CompareExchange(ref Unsafe.As<T, long>(ref target), Unsafe.As<T, long>(ref wanted), Unsafe.As<T, long>(ref old));
                if (found == Unsafe.As<T, long>(ref old)) return old;
                seen = Unsafe.As<long, T>(ref found);
            }
        }
    }
}
