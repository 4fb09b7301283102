using System.Reflection;
using System.Runtime.ExceptionServices;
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
        catch (LoopException error)
        {
            ExceptionDispatchInfo.Throw(error.InnerException!);
        }
        finally
        {
            current = outer;
        }
    }

    public static ParallelLoopResult For(int from, int to, Action<int> body) => Launch(() => current!.For(from, to, body));

    public static ParallelLoopResult For(long from, long to, Action<long> body) => Launch(() => current!.For(from, to, body));

    public static void For(int fromX, int toX, int fromY, int toY, Action<int, int> body) => Launch(() => current!.For((fromY, toY), (fromX, toX), body));

    // The entry point's own catch clauses expect what Parallel.For throws.
    private static ParallelLoopResult Launch(Action loop)
    {
        try
        {
            loop();
            return Completed;
        }
        catch (Exception error) when (error is not (DeviceException or UnsupportedKernelException))
        {
            throw new LoopException(error);
        }
    }

    private sealed class LoopException(Exception thrown) : AggregateException(thrown);
}
