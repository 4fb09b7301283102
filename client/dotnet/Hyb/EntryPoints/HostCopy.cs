using System.Buffers.Binary;
using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;
using Hyb.Resolving;

namespace Hyb.EntryPoints;

/// <summary>
/// An entry point as .NET runs it, but with a launch for each parallel loop. On every thread, the code between its loops would
/// run many times, and a loop could start before the last has ended. Only tokens change, so all offsets in the IL stay.
/// </summary>
internal static class HostCopy
{
    private static readonly ConcurrentDictionary<MethodInfo, DynamicMethod?> Known = new();

    /// <summary>A static method, which takes <c>this</c> first. Null if the entry point must run on every thread.</summary>
    public static MethodInfo? Of(MethodInfo entry) => Known.GetOrAdd(entry, static entry =>
    {
        CallGraph graph = new(entry);
        if (graph.NeedsEveryThread || !graph.Looping.Contains(entry)) return null;
        Dictionary<MethodBase, DynamicMethod> copies = graph.Looping.ToDictionary(method => method, method => Declare((MethodInfo)method));
        foreach ((MethodBase method, DynamicMethod copy) in copies) Define(copy.GetDynamicILInfo(), method.GetMethodBody()!, graph.CodeOf(method), copies);
        return copies[entry];
    });

    private static DynamicMethod Declare(MethodInfo method)
    {
        Type owner = method.DeclaringType!;
        Type[] self = method.IsStatic ? [] : [owner.IsValueType ? owner.MakeByRefType() : owner];
        return new(method.Name, method.ReturnType, [.. self, .. method.GetParameters().Select(parameter => parameter.ParameterType)], method.Module, skipVisibility: true);
    }

    private static void Define(DynamicILInfo info, MethodBody body, List<IlInstruction> code, Dictionary<MethodBase, DynamicMethod> copies)
    {
        byte[] il = [.. body.GetILAsByteArray()!];
        foreach ((int offset, OpCode op, object? operand) in code)
        {
            int? token = operand switch
            {
                MethodBase callee when op.FlowControl is FlowControl.Call && copies.TryGetValue(callee, out DynamicMethod? copy) => Redirect(copy),
                MethodBase callee when op.FlowControl is FlowControl.Call && Loops.InPlaceOf(callee) is { } loop => info.GetTokenFor(loop.MethodHandle),
                MethodBase method => info.GetTokenFor(method.MethodHandle, method.DeclaringType!.TypeHandle),
                FieldInfo field => info.GetTokenFor(field.FieldHandle, field.DeclaringType!.TypeHandle),
                Type type => info.GetTokenFor(type.TypeHandle),
                string text => info.GetTokenFor(text),
                _ => null,
            };
            if (token is not null) BinaryPrimitives.WriteInt32LittleEndian(il.AsSpan(offset + op.Size), token.Value);

            int Redirect(DynamicMethod copy)
            {
                il[offset] = (byte)OpCodes.Call.Value;
                return info.GetTokenFor(copy);
            }
        }
        info.SetCode(il, body.MaxStackSize);

        SignatureHelper locals = SignatureHelper.GetLocalVarSigHelper();
        foreach (LocalVariableInfo local in body.LocalVariables) locals.AddArgument(local.LocalType, local.IsPinned);
        info.SetLocalSignature(locals.GetSignature());
        if (body.ExceptionHandlingClauses.Count > 0) info.SetExceptions(Handlers(info, body.ExceptionHandlingClauses));
    }

    // A method's data section in the fat form, of ECMA-335 II.25.4.5 and 6.
    private static byte[] Handlers(DynamicILInfo info, IList<ExceptionHandlingClause> clauses)
    {
        const int FatTable = 0x41, ClauseBytes = 24;
        List<int> words = [FatTable | ((4 + (ClauseBytes * clauses.Count)) << 8)];
        foreach (ExceptionHandlingClause clause in clauses)
        {
            int last = clause.Flags switch
            {
                ExceptionHandlingClauseOptions.Clause => info.GetTokenFor(clause.CatchType!.TypeHandle),
                ExceptionHandlingClauseOptions.Filter => clause.FilterOffset,
                _ => 0,
            };
            words.AddRange((int)clause.Flags, clause.TryOffset, clause.TryLength, clause.HandlerOffset, clause.HandlerLength, last);
        }
        return [.. words.SelectMany(BitConverter.GetBytes)];
    }
}
