using System.Reflection;
using System.Reflection.Emit;
using Hyb.Resolving;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.EntryPoints;

/// <summary>What an entry point reaches, as far as its IL tells: not through virtual calls, nor into .NET's own library.</summary>
internal sealed class CallGraph
{
    // Generic recursion can make new instances without end.
    private const int MostMethods = 20_000;

    // How the names of the intrinsics start that depend on the grid.
    private static readonly string[] OfGrid =
        ["threadIdx", "blockIdx", "blockDim", "gridDim", "__sync", "__shfl", "__ballot", "__all", "__any", "__activemask", "__match", "__reduce"];

    private readonly Dictionary<MethodBase, List<IlInstruction>> code = [];

    public CallGraph(MethodInfo entry)
    {
        // Those that the entry point runs itself, and then the methods of delegates, which include the loops' bodies.
        List<(MethodBase Caller, MethodBase Callee)> calls = [];
        Stack<MethodBase> delegates = [];
        Visit(entry, calls, delegates);
        while (delegates.TryPop(out MethodBase? method)) Visit(method, [], delegates);

        Stack<MethodBase> found = new(calls.Where(call => Loops.InPlaceOf(call.Callee) is not null).Select(call => call.Caller));
        ILookup<MethodBase, MethodBase> callers = calls.ToLookup(call => call.Callee, call => call.Caller);
        while (found.TryPop(out MethodBase? method))
        {
            if (!Looping.Add(method)) continue;
            foreach (MethodBase caller in callers[method]) found.Push(caller);
        }
        // A loop that a copy cannot redirect would run on the host.
        NeedsEveryThread |= calls.Exists(call => call.Callee.DeclaringType == typeof(Parallel) && Loops.InPlaceOf(call.Callee) is null)
            || Looping.Any(method => method != entry && (method.IsConstructor || IsOverridable(method)))
            || Looping.Any(method => code[method].Exists(instruction => instruction.Code == OpCodes.Calli));
    }

    /// <summary>It reads a thread's indices, shares memory or waits for other threads, or has a loop that only a kernel can spread.</summary>
    public bool NeedsEveryThread { get; private set; }

    /// <summary>The methods from which direct calls lead to a parallel loop.</summary>
    public HashSet<MethodBase> Looping { get; } = [];

    public List<IlInstruction> CodeOf(MethodBase method) => code[method];

    private static bool IsOverridable(MethodBase method) => method.IsVirtual && !method.IsFinal && !method.DeclaringType!.IsSealed;

    private static bool IsOfDotNet(MethodBase method) =>
        method.DeclaringType?.Assembly.GetName().Name is not { } name || name.StartsWith("System.", StringComparison.Ordinal);

    private static bool NeedsGrid(MemberInfo member)
    {
        if (member.DeclaringType == typeof(Kernel)) return member.Name is nameof(Kernel.Shared) or nameof(Kernel.DynamicShared);
        string? name = Members.AttributeOf<IntrinsicConstantAttribute>(member)?.Name
            ?? (Members.AttributeOf<IntrinsicFunctionAttribute>(member) is { } function ? function.Name ?? member.Name : null);
        return name is not null && Array.Exists(OfGrid, start => name.StartsWith(start, StringComparison.Ordinal));
    }

    private void Visit(MethodBase first, List<(MethodBase, MethodBase)> calls, Stack<MethodBase> delegates)
    {
        Stack<MethodBase> open = new([first]);
        while (!NeedsEveryThread && open.TryPop(out MethodBase? method))
        {
            if (code.ContainsKey(method) || IsOfDotNet(method) || method.DeclaringType == typeof(Parallel2D) || method.DeclaringType == typeof(Device)) continue;
            NeedsEveryThread |= code.Count > MostMethods;
            foreach (IlInstruction instruction in code[method] = IlReader.Read(method))
            {
                if (instruction.Operand is not (MethodBase or FieldInfo)) continue;
                NeedsEveryThread |= NeedsGrid((MemberInfo)instruction.Operand);
                if (instruction.Operand is not MethodBase callee) continue;
                if (instruction.Code.FlowControl is not FlowControl.Call)
                {
                    delegates.Push(callee);
                    continue;
                }
                calls.Add((method, callee));
                open.Push(callee);
            }
        }
    }
}
