using System.Diagnostics;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.StandIns;

/// <summary>An intrinsic of hyb/dotnet/runtime.h that first gets the thread's state and the caller's line.</summary>
[AttributeUsage(AttributeTargets.Method)]
internal sealed class TakesThreadAttribute : Attribute;

/// <summary>What stand-ins are made of. None of it runs in .NET.</summary>
internal static class Intrinsics
{
    [IntrinsicFunction("rt::IndexX")] public static int IndexX() => throw new UnreachableException();
    [IntrinsicFunction("rt::IndexY")] public static int IndexY() => throw new UnreachableException();
    [IntrinsicFunction("rt::IndexZ")] public static int IndexZ() => throw new UnreachableException();
    [IntrinsicFunction("rt::ThreadInGrid")] public static long ThreadInGrid() => throw new UnreachableException();
    [IntrinsicFunction("rt::ThreadsInGrid")] public static long ThreadsInGrid() => throw new UnreachableException();
    [IntrinsicFunction("rt::Print"), TakesThread] public static void Print(object call) => throw new UnreachableException();
    [IntrinsicFunction("rt::EnterLoop"), TakesThread] public static int EnterLoop(int step) => throw new UnreachableException();

    /// <summary>A fence, which is dropped from a kernel in which no thread could tell.</summary>
    [IntrinsicFunction("__threadfence")] public static void OrderAtomics() => throw new UnreachableException();

    /// <summary>A bounds check, which may be proved before a loop.</summary>
    public static void CheckIndex(bool holds) => throw new UnreachableException();
}
