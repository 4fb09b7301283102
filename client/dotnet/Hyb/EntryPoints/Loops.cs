using System.Reflection;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.EntryPoints;

/// <summary>What a <see cref="HostCopy"/> calls in place of each parallel loop.</summary>
internal static class Loops
{
    private static readonly ParallelLoopResult Completed = Parallel.For(0, 0, static _ => { });

    [ThreadStatic]
    private static Device? current;

    /// <summary>The method here with the signature of that <c>Parallel.For</c> or <c>Parallel2D.For</c>, if there is one.</summary>
    public static MethodInfo? InPlaceOf(MethodBase method) =>
        (method.DeclaringType == typeof(Parallel) || method.DeclaringType == typeof(Parallel2D)) && method.Name == nameof(For)
            ? typeof(Loops).GetMethod(nameof(For), BindingFlags.Public | BindingFlags.Static | BindingFlags.ExactBinding, [.. method.GetParameters().Select(parameter => parameter.ParameterType)])
            : null;

    public static void Run(Device device, MethodInfo copy, object?[] arguments)
    {
        Device? outer = current;
        current = device;
        try
        {
            copy.Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null);
        }
        finally
        {
            current = outer;
        }
    }

    public static ParallelLoopResult For(int from, int to, Action<int> body)
    {
        current!.For(from, to, body);
        return Completed;
    }

    public static ParallelLoopResult For(long from, long to, Action<long> body)
    {
        current!.For(from, to, body);
        return Completed;
    }

    public static void For(int fromX, int toX, int fromY, int toY, Action<int, int> body) => current!.For((fromY, toY), (fromX, toX), body);
}
