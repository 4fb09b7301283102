using Hybridizer.Runtime.CUDAImports;

namespace Hyb;

/// <summary>Barriers for the threads of a block. All of them that have not returned must make the same call.</summary>
public static class Block
{
    /// <summary>Waits for the block's other threads. Afterwards, each sees what the others wrote before.</summary>
    [IntrinsicFunction("__syncthreads")]
    public static void Sync() { }

    /// <summary>Waits, and counts the threads for which the condition holds.</summary>
    public static int Count(bool condition) => SyncCount(condition ? 1 : 0);

    /// <summary>Waits, and tells whether the condition holds for every thread.</summary>
    public static bool All(bool condition) => Count(!condition) == 0;

    /// <summary>Waits, and tells whether the condition holds for some thread.</summary>
    public static bool Any(bool condition) => Count(condition) != 0;

    [IntrinsicFunction("__syncthreads_count")]
    private static int SyncCount(int condition) => condition;
}

/// <summary>Other threads see this one's accesses before a fence earlier than those after it.</summary>
public static class Fence
{
    /// <summary>For the threads of its block.</summary>
    [IntrinsicFunction("__threadfence_block")]
    public static void Block() => Interlocked.MemoryBarrier();

    /// <summary>For all threads.</summary>
    [IntrinsicFunction("__threadfence")]
    public static void Grid() => Interlocked.MemoryBarrier();
}
