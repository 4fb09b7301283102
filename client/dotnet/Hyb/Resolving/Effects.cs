using System.Reflection;
using Hyb.StandIns;

namespace Hyb.Resolving;

/// <summary>
/// What a kernel may write. That is all that a launch copies back, and the rest can be loaded once. It follows arrays and
/// pointers through the whole program, and tells fields apart but not objects.
/// </summary>
internal sealed class Effects
{
    // A node is a place that values pass through. These two are all that is reached by an address, and the boxes.
    private readonly object memory = new(), boxes = new();
    private readonly Dictionary<object, List<object>> sources = [];
    private readonly HashSet<object> written = [];

    public Effects(IEnumerable<MethodEntry> methods)
    {
        foreach (MethodEntry method in methods)
        {
            if (method.Code.Count != 0) Follow(method);
            if (method.Member is MethodInfo cast && cast.DeclaringType == typeof(Unsafes) && cast.GetGenericArguments() is [Type from, Type to] && from != to)
            {
                ExposeFields(from);
                ExposeFields(to);
            }
            foreach (MethodEntry callee in method.Callees.Values) Forward(method, callee);
        }
        for (Stack<object> open = new(written); open.TryPop(out object? node);)
        {
            foreach (object source in sources.GetValueOrDefault(node, []).Where(written.Add)) open.Push(source);
        }
        sources.Clear();
    }

    public bool WritesThroughMemory => written.Contains(memory);

    public bool WritesBoxes => written.Contains(boxes);

    public bool Writes(FieldInfo field) => written.Contains(Address(field));

    public bool WritesThrough(FieldInfo field) => written.Contains(Contents(field));

    public bool WritesThrough(MethodEntry method, int parameter) => written.Contains(Parameter(method, parameter));

    private static object Parameter(MethodEntry method, int index) => (method, Op.Ldarg, index);

    private static object Address(FieldInfo field) => (field.DeclaringType, field.MetadataToken, Op.Ldflda);

    private static object Contents(FieldInfo field) => (field.DeclaringType, field.MetadataToken, Op.Ldfld);

    private static bool IsFollowed(Type type) => Layout.Of(type).Form is Form.Array or Form.Pointer;

    private void Flow(object? from, object to)
    {
        if (from is null) return;
        if (!sources.TryGetValue(to, out List<object>? list)) sources[to] = list = [];
        list.Add(from);
    }

    private void Write(object? through) => written.Add(through ?? memory);

    // Its value can now be read and replaced through a pointer.
    private void Expose(object place, Type type)
    {
        if (!IsFollowed(type)) return;
        Flow(place, memory);
        Flow(memory, place);
    }

    // Those of a struct that is taken for another.
    private void ExposeFields(Type type)
    {
        if (Layout.Of(type) is not { Form: Form.Struct, IsPlain: false } layout) return;
        foreach ((FieldInfo field, _) in layout.Members)
        {
            Expose(Contents(field), field.FieldType);
            ExposeFields(field.FieldType);
        }
    }

    private void Forward(MethodEntry dispatcher, MethodEntry callee)
    {
        int skipped = dispatcher.Parameters.Length - callee.Parameters.Length;
        object?[] arguments = [.. Enumerable.Range(0, callee.Parameters.Length).Select(i => i + skipped == 0 ? boxes : Parameter(dispatcher, i + skipped))];
        Flow(Call(callee, arguments), dispatcher);
    }

    // A method is also the node of its result.
    private MethodEntry Call(MethodEntry callee, object?[] arguments)
    {
        foreach ((int index, object? argument) in arguments.Index())
        {
            if (callee.Intrinsic is null) Flow(argument, Parameter(callee, index));
            else if (IsFollowed(callee.Parameters[index])) Write(argument);
        }
        return callee;
    }

    private void Follow(MethodEntry method)
    {
        HashSet<int> starts = [.. method.Code.SelectMany(step => step.Targets)];
        Dictionary<int, int> depths = new() { [0] = 0 };
        for (Stack<int> open = new([0]); open.TryPop(out int first);)
        {
            List<object?> stack = [.. Enumerable.Range(0, depths[first]).Select(depth => (object)(method, first, depth))];
            void PassTo(int target)
            {
                foreach ((int depth, object? value) in stack.Index()) Flow(value, (method, target, depth));
                if (depths.TryAdd(target, stack.Count)) open.Push(target);
            }

            for (int at = first; ; at++)
            {
                Step(method, method.Code[at], stack);
                Array.ForEach(method.Code[at].Targets, PassTo);
                if (method.Code[at].EndsFlow) break;
                if (!starts.Contains(at + 1)) continue;
                PassTo(at + 1);
                break;
            }
        }
    }

    // On the stack, null is a value that leads nowhere, or to fresh memory.
    private void Step(MethodEntry method, Instruction step, List<object?> stack)
    {
        object?[] Take(int count)
        {
            object?[] taken = [.. stack.TakeLast(count)];
            stack.RemoveRange(stack.Count - count, count);
            return taken;
        }

        object? Pop() => Take(1)[0];
        object Joined(params object?[] values)
        {
            foreach (object? value in values) Flow(value, step);
            return step;
        }

        void Replace(int count, object? value)
        {
            Take(count);
            stack.Add(value);
        }

        switch (step.Op)
        {
            case Op.Ldarg or Op.Ldloc or Op.Starg or Op.Stloc or Op.Ldarga or Op.Ldloca:
                int index = (int)step.Operand!;
                (object variable, Type type) = step.Op < Op.Ldloc ? (Parameter(method, index), method.Parameters[index]) : ((method, Op.Ldloc, index), method.Locals[index]);
                if (step.Op is Op.Starg or Op.Stloc) Flow(Pop(), variable);
                else stack.Add(step.Op is Op.Ldarg or Op.Ldloc ? variable : step);
                if (step.Op is Op.Ldarga or Op.Ldloca) Expose(variable, type);
                break;
            case Op.Ldc or Op.Ldnull: stack.Add(null); break;
            case Op.Dup: stack.Add(stack[^1]); break;
            case >= Op.Add and <= Op.Shr: stack.Add(Joined(Take(2))); break;
            case (>= Op.Ceq and <= Op.Cle) or Op.Newdelegate or Op.Lddim: Replace(2, null); break;
            case Op.Pop or Op.Brtrue or Op.Brfalse or Op.Switch or Op.Throw or Op.Check: Pop(); break;
            case Op.Ret when method.Result != typeof(void): Flow(Pop(), method); break;
            case Op.Call or Op.Callvirt or Op.Newobj:
                MethodEntry callee = (MethodEntry)step.Operand!;
                Call(callee, step.Op == Op.Newobj ? [step, .. Take(callee.Parameters.Length - 1)] : Take(callee.Parameters.Length));
                if (step.Op == Op.Newobj || callee.Result != typeof(void)) stack.Add(callee);
                break;
            case >= Op.Ldfld and <= Op.Stsfld:
                object? value = step.Op is Op.Stfld or Op.Stsfld ? Pop() : null;
                StepOnField(step, step.Op <= Op.Stfld ? Pop() : null, value, stack);
                break;
            case Op.Initarr or Op.Initobj: Write(Pop()); break;
            case Op.Ldobj or Op.Ldelem:
                Replace(step.Op == Op.Ldobj ? 1 : 1 + step.Rank, step.Operand is Type loaded && Layout.Of(loaded).Size < 8 ? null : memory);
                break;
            case Op.Stobj or Op.Stelem:
                Flow(Pop(), memory);
                Write(Take(step.Op == Op.Stobj ? 1 : 1 + step.Rank)[0]);
                break;
            case Op.Ldelema: Take(step.Rank); break;
            case Op.Unbox: Replace(1, boxes); break;
            case Op.Newarr or Op.Newshared or Op.Localloc: Replace(step.Rank, step); break;
            case Op.Box or Op.Ldlen: Replace(1, null); break;
            default: break;
        }
    }

    private void StepOnField(Instruction step, object? owner, object? value, List<object?> stack)
    {
        FieldEntry entry = (FieldEntry)step.Operand!;
        if (entry.Field is not { } field)
        {
            stack.Add(null);
            return;
        }
        object? place = entry.IsOfStruct ? owner : Address(field);
        if (step.Op is Op.Stfld or Op.Stsfld)
        {
            Flow(value, Contents(field));
            Write(place);
            return;
        }
        bool loads = step.Op is Op.Ldfld or Op.Ldsfld;
        if (!loads) Expose(Contents(field), field.FieldType);
        stack.Add(loads ? Contents(field) : place);
    }
}
