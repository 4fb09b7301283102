using System.Reflection;
using System.Runtime.CompilerServices;
using Hyb.StandIns;

namespace Hyb.Resolving;

/// <summary>A program's first method, which calls the requested one, and the argument block that it takes.</summary>
internal sealed class KernelEntry
{
    private const int MaxCopiedClosureBytes = 1024;
    private readonly Resolver resolver;
    private readonly MethodInfo target;
    private readonly MethodEntry entry;
    private readonly Type[] indices;
    private readonly int arguments;

    public KernelEntry(Resolver resolver)
    {
        this.resolver = resolver;
        target = resolver.Request.Method;
        if (target.DeclaringType is null) resolver.Reach(target, null);
        if (target.ContainsGenericParameters) throw resolver.Refusal($"{Names.Of(target)}, without its generic arguments,", null);
        Type[] own = [.. target.GetParameters().Select(parameter => parameter.ParameterType)];
        if (own.FirstOrDefault(type => type.IsByRef || type.IsByRefLike) is { } reference)
            throw resolver.Refusal($"{Names.Of(target)}, which takes a {Names.Of(reference)} from the host,", null);

        Type[] self = target.IsStatic ? [] : [target.DeclaringType!.IsValueType ? typeof(object) : target.DeclaringType];
        indices = resolver.Request.IsLoop ? own : [];
        Type[] parameters = resolver.Request.IsLoop ? [.. self, .. indices.SelectMany(_ => new[] { typeof(long), typeof(int) })] : [.. self, .. own];
        arguments = parameters.Length - (2 * indices.Length);
        entry = new() { Index = 0, Member = target, Parameters = parameters, Result = typeof(void), ReachedBy = null };
        resolver.Methods.Add(entry);
        WriteCode();
    }

    public ResolvedKernel Finish(Effects effects)
    {
        ProgramTables tables = resolver.Tables;
        int end = ResolvedKernel.SharedBytesOffset + sizeof(int);
        int Place(int size, int alignment) => (end = Layout.RoundUp(end, alignment) + size) - size;
        int[] offsets = [.. entry.Parameters.Select(Layout.Of).Select(layout => Place(layout.Size, layout.Alignment))];

        // Its fields are then the kernel's own parameters, and no load away.
        Type closure = target.DeclaringType!;
        bool copies = !target.IsStatic && closure.IsClass && closure.IsSealed && closure.IsDefined(typeof(CompilerGeneratedAttribute))
            && !tables.Made.Contains(closure) && Layout.Of(closure).InstanceSize <= MaxCopiedClosureBytes
            && !Layout.Of(closure).Members.Any(member => effects.Writes(member.Field));
        int? closureOffset = copies ? Place(Layout.Of(closure).InstanceSize, Layout.Payload) : null;
        return new()
        {
            Json = ProgramWriter.Write(resolver, effects, copies),
            Headers = resolver.Includes.Where(header => header.Value is not null).ToDictionary(header => header.Key, header => header.Value!),
            ArgumentBytes = end,
            Arguments = [.. Enumerable.Range(0, arguments).Select(i => new Argument(entry.Parameters[i], offsets[i], effects.WritesThrough(entry, i)))],
            Axes = [.. offsets.Skip(arguments).Chunk(2).Select(pair => new LoopAxis(pair[0], pair[1]))],
            ClosureOffset = closureOffset,
            Statics = tables.Statics,
            LaunchBytes = tables.LaunchBytes,
            UsesHeap = tables.Made.Count != 0 || resolver.Methods.Any(method => method.Code.Any(step => step.Op is Op.Newarr or Op.Localloc)),
            Refusal = resolver.Refusal,
            Tables = tables,
            Effects = effects,
        };
    }

    private void WriteCode()
    {
        CallSite site = new(entry, 0);
        List<Instruction> code = entry.Code;
        Delegate[] axes = [Intrinsics.IndexX, Intrinsics.IndexY, Intrinsics.IndexZ];
        Instruction Index(int index) => new(Op.Call, resolver.Reach(axes[indices.Length - 1 - index].Method, site));

        for (int i = 0; i < indices.Length; i++) code.AddRange([Index(i), new(Op.Ldarg, arguments + (2 * i) + 1), new(Op.Clt), new(Op.Brfalse)]);
        if (indices.Length != 0) code.AddRange([Instruction.Number(1), new(Op.Call, resolver.Reach(((Delegate)Intrinsics.EnterLoop).Method, site)), new(Op.Pop)]);
        for (int i = 0; i < arguments; i++)
        {
            code.Add(new(Op.Ldarg, i));
            if (i == 0 && !target.IsStatic && target.DeclaringType!.IsValueType) code.Add(new(Op.Unbox, target.DeclaringType));
        }
        for (int i = 0; i < indices.Length; i++) code.AddRange([new(Op.Ldarg, arguments + (2 * i)), new(Op.Conv, indices[i]), Index(i), new(Op.Add)]);
        code.Add(new(Op.Call, resolver.Reach(target, site)));
        if (target.ReturnType != typeof(void)) code.Add(new(Op.Pop));
        foreach (Instruction branch in code.Where(step => step.Op == Op.Brfalse)) branch.Targets = [code.Count];
        code.Add(new(Op.Ret));
    }
}
