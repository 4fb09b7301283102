using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Hyb.StandIns;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.Resolving;

/// <summary>Calls, and the methods that are instructions, constants or the host's to run.</summary>
internal sealed partial class MethodResolver
{
    private static MethodInfo Generic(Delegate instance, params Type[] arguments) => instance.Method.GetGenericMethodDefinition().MakeGenericMethod(arguments);

    private void Call(MethodBase callee) => Emit(Op.Call, resolver.Reach(callee, Site));

    private void ResolveCall(OpCode code, MethodBase callee)
    {
        bool isVirtual = code == OpCodes.Callvirt || code == OpCodes.Ldvirtftn || callee == Boxes.GetTypeMethod;
        Type? constrained = Prefix(OpCodes.Constrained) as Type;
        if (constrained is not null && (constrained.IsValueType || callee.IsStatic))
        {
            if (callee.IsVirtual) callee = Boxes.OverrideOf((MethodInfo)callee, constrained);
            isVirtual = false;
            if (!callee.IsStatic && callee.DeclaringType != constrained && !callee.DeclaringType!.IsPrimitive && !HostMethods.IsDeferred(callee))
                throw Refusal($"{Names.Of(callee)}, which {Names.Of(constrained)} does not define itself,");
        }
        if (code == OpCodes.Ldftn || code == OpCodes.Ldvirtftn)
        {
            if (isVirtual) Emit(Op.Pop);
            Emit(Op.Constant, ((MethodInfo)callee, isVirtual ? resolver.ReachVirtual((MethodInfo)callee, Site) : resolver.Reach(callee, Site)));
            return;
        }
        bool constructs = code == OpCodes.Newobj;
        if (TryFold(callee) || TryOnArrays(callee) || TryInstruction(callee, constructs)) return;
        if (StandInTable.Find(callee) is null && TryOnHost(callee, constructs, constrained)) return;

        resolver.ObservesOrder |= callee.DeclaringType == typeof(Interlocked) && Next?.Code != OpCodes.Pop
            && method.Module != typeof(Resolver).Module && method.DeclaringType != typeof(Interlocked);
        if (!isVirtual)
        {
            Emit(constructs ? Op.Newobj : Op.Call, resolver.Reach(callee, Site));
            return;
        }
        Emit(new Instruction(Op.Callvirt, resolver.ReachVirtual((MethodInfo)callee, Site)) { Indirect = constrained is not null });
    }

    private bool TryFold(MethodBase callee)
    {
        object? value = HostMethods.ConstantOf(callee);
        if (value is null && callee.DeclaringType == typeof(Type))
        {
            if (callee.Name == nameof(Type.GetTypeFromHandle)) return true;
            int count = Members.ParametersOf(callee).Length;
            object[] types = [.. block.TakeLast(count).Where(step => step.Op == Op.Constant).Select(step => step.Operand).OfType<Type>()];
            if (types.Length != count) return false;
            value = callee.IsStatic ? callee.Invoke(null, types) : callee.Invoke(types[0], types[1..]);
            if (value is not (bool or int or Type or string)) return false;
            Retract(count);
        }
        if (value is string or Type) Emit(Op.Constant, value);
        else if (value is not null) EmitNumber(value);
        return value is not null;
    }

    private bool TryInstruction(MethodBase callee, bool constructs)
    {
        Type owner = callee.DeclaringType!;
        Type[] generic = callee.IsGenericMethod ? callee.GetGenericArguments() : [];
        bool Is(Type type, string name) => owner == type && callee.Name == name;
        if (owner.IsArray)
        {
            Op op = constructs ? Op.Newarr : callee.Name == "Get" ? Op.Ldelem : callee.Name == "Set" ? Op.Stelem : Op.Ldelema;
            if (constructs && callee.GetParameters().Length != owner.GetArrayRank()) throw Refusal("an array with lower bounds");
            Emit(new Instruction(op, constructs ? owner : null) { Rank = owner.GetArrayRank() });
        }
        else if (owner == typeof(Array) && !callee.IsStatic)
        {
            ResolveArrayMethod(callee);
        }
        else if (constructs && block is [.., { Op: Op.Constant, Operand: (MethodInfo named, MethodEntry target) }] && Layout.Of(owner).Form == Form.Delegate)
        {
            Retract(1);
            tables.Targets[new(owner, named) { IsVirtual = target.Dispatch != Dispatch.None }] = target;
            EmitNumber(target.Index + 1);
            Emit(Op.Newdelegate);
        }
        else if (owner == typeof(RuntimeHelpers) && block is [.., { Op: Op.Constant, Operand: FieldInfo data }])
        {
            Retract(1);
            ResolveConstantData(tables.FieldOf(data), generic);
        }
        else if (Is(typeof(Kernel), nameof(Kernel.Shared)) || Is(typeof(Kernel), nameof(Kernel.DynamicShared)))
        {
            Emit(Op.Newshared, generic[0].MakeArrayType()).Bits = callee.Name == nameof(Kernel.Shared) ? 1UL : 0;
        }
        else if (owner.IsGenericType && owner.GetGenericTypeDefinition() == typeof(SharedMemoryAllocator<>) && Members.ResultOf(callee) is { IsArray: true } shared
            && Layout.Of(shared.GetElementType()!).IsPlain)
        {
            // In the caller's own frame, so that its return gives the memory back. The allocator itself is dropped.
            int length = NewLocal(typeof(int));
            Emit(Op.Stloc, length);
            Emit(Op.Pop);
            Emit(Op.Ldloc, length);
            Emit(Op.Newshared, shared);
        }
        else if (Is(typeof(MemoryMarshal), nameof(MemoryMarshal.GetArrayDataReference)))
        {
            Emit(Op.Lddata);
        }
        else if (Is(typeof(string), "op_Implicit") && IsJoinedNext())
        {
            Call(((Delegate)Strings.ToJoin).Method);
        }
        else if (Is(typeof(Intrinsics), nameof(Intrinsics.CheckIndex)))
        {
            Emit(Op.Check, (int)Fault.IndexOutOfRange);
        }
        else if (owner == typeof(Unsafe) && callee.Name is nameof(Unsafe.ReadUnaligned) or nameof(Unsafe.WriteUnaligned))
        {
            Emit(callee.Name == nameof(Unsafe.ReadUnaligned) ? Op.Ldobj : Op.Stobj, generic[0]).Bits = 1;
        }
        else if (Is(typeof(Enum), nameof(Enum.HasFlag)) && block is [.., { Op: Op.Box, Operand: Type flags }])
        {
            Call(Generic(Boxes.HasFlag<DayOfWeek>, flags));
        }
        else if (Is(typeof(Activator), nameof(Activator.CreateInstance)) && generic is [Type made])
        {
            if (made.GetConstructor([]) is { } constructor) Emit(Op.Newobj, resolver.Reach(constructor, Site));
            else Emit(Op.Ldloc, NewLocal(made));
        }
        else
        {
            // Bytes that are taken for a wider type may lie anywhere.
            resolver.IsMisaligned |= (Is(typeof(Unsafe), nameof(Unsafe.As)) || Is(typeof(MemoryMarshal), nameof(MemoryMarshal.Cast)))
                && generic is [Type from, Type to] && Layout.Of(to).Alignment > Layout.Of(from).Alignment;
            return false;
        }
        return true;
    }

    // To join a string with a char, the C# compiler makes spans of both.
    private bool IsJoinedNext() => Next?.Code.Name?.StartsWith("st", StringComparison.Ordinal) == false
        && il.Skip(position + 1).Select(step => step.Operand).OfType<MethodBase>()
            .FirstOrDefault(next => Members.ParametersOf(next).Contains(typeof(ReadOnlySpan<char>))) is { Name: nameof(string.Concat) } join
        && join.DeclaringType == typeof(string);

    // RuntimeHelpers.InitializeArray, or CreateSpan with its element.
    private void ResolveConstantData(FieldEntry data, Type[] element)
    {
        Emit(element.Length == 0 ? Op.Initarr : Op.Ldsflda, data);
        if (element.Length == 0) return;
        EmitNumber(data.Data.Length / Layout.Of(element[0]).Size);
        Emit(Op.Newobj, resolver.Reach(typeof(ReadOnlySpan<>).MakeGenericType(element).GetConstructor([typeof(void*), typeof(int)])!, Site));
    }

    private bool TryOnHost(MethodBase callee, bool constructs, Type? constrained)
    {
        bool throws = HostMethods.NeverReturns(callee), prints = HostMethods.Prints(callee);
        if (!throws && !prints && !HostMethods.IsDeferred(callee)) return false;
        Type[] parameters = Members.ParametersOf(callee)[(constructs ? 1 : 0)..];
        if (constrained is not null && !callee.IsStatic) parameters[0] = constrained.MakeByRefType();
        if ((throws || (constructs && Next?.Code == OpCodes.Throw)) && TryConstantFault(callee, parameters)) return true;

        // The arguments go into a list, from the last.
        Emit(Op.Ldnull);
        for (int i = parameters.Length - 1; i >= 0; i--)
        {
            Type type = parameters[i].IsByRef ? parameters[i].GetElementType()! : parameters[i];
            if (type.IsByRefLike || type.IsPointer) throw Refusal($"{Names.Of(callee)} of a {Names.Of(type)}");
            Call(parameters[i].IsByRef ? Generic(Deferred.AddCopy<int>, type) : Generic(Deferred.Add<int>, type));
            if (i == 0 && !constructs && !callee.IsStatic && !type.IsValueType) Call(Generic(Deferred.RequireTarget<object>, type));
        }
        EmitNumber(tables.HostCalls[callee]);
        Type result = constructs ? callee.DeclaringType! : throws || prints ? typeof(object) : Members.ResultOf(callee);
        Emit(Op.Newobj, resolver.Reach(typeof(Deferred<>).MakeGenericType(result).GetConstructors()[0], Site));
        if (throws) Emit(Op.Throw);
        if (prints) Call(((Delegate)Intrinsics.Print).Method);
        return true;
    }

    // Such a throw needs no heap, and is one more check.
    private bool TryConstantFault(MethodBase callee, Type[] parameters)
    {
        List<Instruction> pushes = [.. block.TakeLast(parameters.Length)];
        bool IsConstant(Instruction push, Type type) => push is { Op: Op.Ldnull } or { Op: Op.Constant, Operand: string }
            || (push.Int is not null && (type.IsEnum || type == typeof(int)));
        if (pushes.Count != parameters.Length || !pushes.Zip(parameters, IsConstant).All(holds => holds)) return false;
        object?[] arguments = [.. pushes.Zip(parameters, (push, type) => push.Int is not { } number ? push.Operand : type.IsEnum ? Enum.ToObject(type, number) : number)];
        if (tables.NumberOf(new ConstantFault(callee, arguments)) is not { } fault) return false;
        Retract(pushes.Count);
        Emit(Op.Raise, fault);
        return true;
    }
}
