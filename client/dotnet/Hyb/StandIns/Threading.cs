using System.Diagnostics;
using System.Runtime.CompilerServices;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.StandIns;

/// <summary>The overloads for other types call these.</summary>
[StandsFor(typeof(Interlocked))]
internal static class Atomics
{
    public static int Add(ref int place, int value) => After(AtomicAdd(ref Before(ref place), value)) + value;

    public static long Add(ref long place, long value) => (long)After(AtomicAdd(ref Wide(ref place), (ulong)value)) + value;

    public static int And(ref int place, int value) => After(AtomicAnd(ref Before(ref place), value));

    public static long And(ref long place, long value) => (long)After(AtomicAnd(ref Wide(ref place), (ulong)value));

    public static int Or(ref int place, int value) => After(AtomicOr(ref Before(ref place), value));

    public static long Or(ref long place, long value) => (long)After(AtomicOr(ref Wide(ref place), (ulong)value));

    public static int Exchange(ref int place, int value) => After(AtomicExch(ref Before(ref place), value));

    public static long Exchange(ref long place, long value) => (long)After(AtomicExch(ref Wide(ref place), (ulong)value));

    public static int CompareExchange(ref int place, int value, int expected) => After(AtomicCas(ref Before(ref place), expected, value));

    public static long CompareExchange(ref long place, long value, long expected) => (long)After(AtomicCas(ref Wide(ref place), (ulong)expected, (ulong)value));

    [IntrinsicFunction("__threadfence")] public static void MemoryBarrier() => throw new UnreachableException();

    private static ref T Before<T>(ref T place)
    {
        Intrinsics.OrderAtomics();
        return ref place;
    }

    private static T After<T>(T result)
    {
        Intrinsics.OrderAtomics();
        return result;
    }

    private static ref ulong Wide(ref long place) => ref Unsafe.As<long, ulong>(ref Before(ref place));

    [IntrinsicFunction("atomicAdd")] private static T AtomicAdd<T>(ref T place, T value) => throw new UnreachableException();

    [IntrinsicFunction("atomicAnd")] private static T AtomicAnd<T>(ref T place, T value) => throw new UnreachableException();

    [IntrinsicFunction("atomicOr")] private static T AtomicOr<T>(ref T place, T value) => throw new UnreachableException();

    [IntrinsicFunction("atomicExch")] private static T AtomicExch<T>(ref T place, T value) => throw new UnreachableException();

    [IntrinsicFunction("atomicCAS")] private static T AtomicCas<T>(ref T place, T expected, T value) => throw new UnreachableException();
}

/// <summary>An iterator asks which thread it is on. These numbers are none of the host's.</summary>
[StandsFor(typeof(Environment))]
internal static class Threads
{
    public static int GetCurrentManagedThreadId() => (int)Intrinsics.ThreadInGrid() | int.MinValue;
}

/// <summary>The outermost loop of a kernel that all threads run is spread over them. Any other is its thread's own.</summary>
[StandsFor(typeof(Parallel))]
internal static class Loops
{
    private static readonly ParallelLoopResult Completed = Parallel.For(0, 0, _ => { });

    public static ParallelLoopResult For(int from, int to, Action<int> body)
    {
        for ((long i, long step) = Enter(from); i < to; i += step) body((int)i);
        return Leave();
    }

    public static ParallelLoopResult For(long from, long to, Action<long> body)
    {
        for ((long i, long step) = Enter(from); i < to; i += step) body(i);
        return Leave();
    }

    private static (long First, long Step) Enter(long from) =>
        Intrinsics.EnterLoop(1) == 0 ? (from + Intrinsics.ThreadInGrid(), Intrinsics.ThreadsInGrid()) : (from, 1);

    private static ParallelLoopResult Leave()
    {
        Intrinsics.EnterLoop(-1);
        return Completed;
    }
}
