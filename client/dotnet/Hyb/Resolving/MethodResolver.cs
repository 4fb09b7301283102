using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Hyb.Resolving;

/// <summary>
/// Resolves one method's IL. It follows only the branches that can be taken, since generic code guards what a type cannot do
/// with tests that are constants. This part has the control flow.
/// </summary>
internal sealed partial class MethodResolver(Resolver resolver, MethodEntry entry)
{
    private readonly MethodBase method = (MethodBase)entry.Member;
    private readonly ProgramTables tables = resolver.Tables;

    // By label: an offset in the IL, or a negative number for a block that has none.
    private readonly SortedDictionary<int, List<Instruction>> blocks = [];
    private readonly Queue<int> open = [];

    // For each finally clause: the local that says where to go on after it, and those places.
    private readonly List<(ExceptionHandlingClause Clause, int Selector, Instruction Switch)> finallies = [];

    // By offset: the places where, without optimisation, the sides of && and || meet to store a local and branch on it.
    private readonly Dictionary<int, (int Local, int IfFalse, int IfTrue)> conditions = [];

    private List<IlInstruction> il = [];
    private List<Instruction> block = [];
    private int position;
    private int line;
    private int madeLabels;

    private CallSite Site => new(entry, line);

    private IlInstruction? Next => position + 1 < il.Count ? il[position + 1] : null;

    public void Resolve()
    {
        MethodBody body = BodyOrRefusal();
        // An async method has its lines in its state machine.
        MethodInfo? resumes = method.GetCustomAttribute<AsyncStateMachineAttribute>()?.StateMachineType.GetMethod(nameof(IAsyncStateMachine.MoveNext), Members.Declared);
        SourceLine[] lines = SourceLines.Of(resumes ?? method);
        int[] offsets = [.. lines.Select(point => point.Offset)];
        void MoveTo(int offset)
        {
            if (lines.Length == 0) return;
            int found = Array.BinarySearch(offsets, offset);
            SourceLine point = lines[found >= 0 ? found : Math.Max(~found - 1, 0)];
            line = tables.Lines[(point.File, point.Number, entry.Name)];
        }

        MoveTo(0);
        if (resumes is not null) throw Refusal("an async method");
        entry.Locals.AddRange(body.LocalVariables.Select(local => local.LocalType));
        // A fault clause, as an iterator has, runs only after a throw, and that ends the thread.
        Dictionary<int, int> catches = [];
        foreach (ExceptionHandlingClause clause in body.ExceptionHandlingClauses)
        {
            if (clause.Flags == ExceptionHandlingClauseOptions.Finally) finallies.Add((clause, NewLocal(typeof(int)), new(Op.Switch)));
            else if (clause.Flags != ExceptionHandlingClauseOptions.Fault) catches.TryAdd(clause.TryOffset, clause.HandlerOffset);
        }
        Dictionary<int, int> positions = il.Index().ToDictionary(step => step.Item.Offset, step => step.Index);
        HashSet<int> starts = [.. il.SelectMany(step => step.Operand as int[] ?? [])];
        foreach (int start in starts) NoteCondition(positions[start]);
        starts.UnionWith(conditions.Values.SelectMany(condition => new[] { condition.IfFalse, condition.IfTrue }));
        for (Label(0); open.TryDequeue(out int label);)
        {
            block = blocks[label];
            for (position = positions[label]; ; position++)
            {
                MoveTo(catches.GetValueOrDefault(il[position].Offset, il[position].Offset));
                if (catches.ContainsKey(il[position].Offset)) throw Refusal("a catch clause");
                ResolveInstruction(il[position]);
                if (block is [.., { EndsFlow: true }]) break;
                if (!starts.Contains(il[position + 1].Offset)) continue;
                Jump(il[position + 1].Offset);
                break;
            }
        }
        Flatten();
    }

    private static bool Holds(int offset, int first, int length) => offset >= first && offset < first + length;

    private MethodBody BodyOrRefusal()
    {
        Type owner = method.DeclaringType!;
        il = IlReader.Read(method);
        bool isOpaque = owner == typeof(string) || (owner.IsAssignableTo(typeof(Exception)) && !method.IsStatic) || owner.IsAssignableTo(typeof(MemberInfo))
            || owner == typeof(Array) || owner == typeof(Enum) || owner == typeof(ValueType) || Layout.Of(owner).Form == Form.Delegate
            || (Members.IsOfRuntime(method) && owner.Namespace is "System.IO" or "System.Reflection" or "System.Threading.Tasks")
            || owner.Namespace?.StartsWith("System.Runtime.Intrinsics.", StringComparison.Ordinal) == true;
        bool isJits = Members.IsJitIntrinsic(method) && (il.All(step => step.Code != OpCodes.Ret)
            || il.Any(step => step.Operand is MethodBase callee && callee == method));
        return (isOpaque || isJits ? null : method.GetMethodBody()) ?? throw resolver.Refusal(entry.Name, entry.ReachedBy);
    }

    private UnsupportedKernelException Refusal(string what) => resolver.Refusal(what, Site);

    private int NewLocal(Type type)
    {
        entry.Locals.Add(type);
        return entry.Locals.Count - 1;
    }

    private Instruction Emit(Instruction instruction)
    {
        instruction.Line = line;
        block.Add(instruction);
        return instruction;
    }

    private Instruction Emit(Op op, object? operand = null) => Emit(new Instruction(op, operand));

    private void EmitNumber(object value) => Emit(Instruction.Number(value));

    /// <summary>Takes back the last instructions.</summary>
    private void Retract(int count) => block.RemoveRange(block.Count - count, count);

    private int Label(int offset)
    {
        if (blocks.TryAdd(offset, [])) open.Enqueue(offset);
        return offset;
    }

    private void NoteCondition(int first)
    {
        int? Local(int at, string name) => il[at].Code.Name!.Split('.') is var parts && parts[0] == name ? il[at].Operand as int? ?? parts[1][0] - '0' : null;
        if (first + 3 >= il.Count || Local(first, "stloc") is not int local || Local(first + 1, "ldloc") != local || entry.Locals[local] != typeof(bool)) return;
        if (il[first + 2] is not { Operand: int[] and [int taken] } branch) return;
        string name = branch.Code.Name!.Split('.')[0];
        if (name == "brtrue") conditions[il[first].Offset] = (local, il[first + 3].Offset, taken);
        if (name == "brfalse") conditions[il[first].Offset] = (local, taken, il[first + 3].Offset);
    }

    private void Jump(int offset)
    {
        if (block is [.., { Int: (0 or 1) and int holds }] && conditions.TryGetValue(offset, out (int Local, int IfFalse, int IfTrue) condition))
        {
            Emit(Op.Stloc, condition.Local);
            offset = holds == 0 ? condition.IfFalse : condition.IfTrue;
        }
        Emit(Op.Br).Targets = [Label(offset)];
    }

    private void Branch(bool sense, int offset)
    {
        // A box is never null.
        if (block is [.., { Op: Op.Box }])
        {
            Retract(1);
            Emit(Op.Pop);
            EmitNumber(1);
        }
        if (block is not [.., { Int: { } constant }])
        {
            Emit(sense ? Op.Brtrue : Op.Brfalse).Targets = [Label(offset)];
            return;
        }
        Retract(1);
        if (constant != 0 == sense) Jump(offset);
    }

    private void Compare(Op op, bool un)
    {
        if (block is not [.., { Int: { } a }, { Int: { } b }])
        {
            Emit(new Instruction(op) { Un = un });
            return;
        }
        Retract(2);
        int order = un ? ((uint)a).CompareTo((uint)b) : a.CompareTo(b);
        EmitNumber(op switch { Op.Cgt => order > 0, Op.Clt => order < 0, Op.Cge => order >= 0, Op.Cle => order <= 0, _ => order == 0 });
    }

    // Each finally clause on the way is told where to go on. Clauses are listed from the innermost.
    private void Leave(int target)
    {
        int from = il[position].Offset;
        foreach ((ExceptionHandlingClause clause, int selector, Instruction after) in finallies)
        {
            if (!Holds(from, clause.TryOffset, clause.TryLength) || Holds(target, clause.TryOffset, clause.TryLength)) continue;
            EmitNumber(after.Targets.Length);
            Emit(Op.Stloc, selector);
            Jump(clause.HandlerOffset);
            after.Targets = [.. after.Targets, --madeLabels];
            blocks[madeLabels] = block = [];
        }
        Jump(target);
    }

    private void EndFinally()
    {
        (_, int selector, Instruction after) = finallies.First(region => Holds(il[position].Offset, region.Clause.HandlerOffset, region.Clause.HandlerLength));
        Emit(Op.Ldloc, selector);
        Emit(after);
        Emit(Op.Br).Targets = [after.Targets[0]];
    }

    private void Flatten()
    {
        Dictionary<int, int> indices = [];
        foreach ((int label, List<Instruction> code) in blocks.OrderBy(pair => (uint)pair.Key))
        {
            indices[label] = entry.Code.Count;
            entry.Code.AddRange(code);
        }
        foreach (Instruction instruction in entry.Code.Distinct())
        {
            instruction.Targets = [.. instruction.Targets.Select(label => indices[label])];
            Type? made = instruction switch
            {
                { Op: Op.Box, Operand: Type boxed } => boxed,
                { Op: Op.Newobj, Operand: MethodEntry { Parameters: [{ IsByRef: false } self, ..] } } => self,
                _ => null,
            };
            if (made is not null && tables.Made.Add(made)) _ = tables.Classes[made];
            if (instruction.Op != Op.Constant) continue;
            line = instruction.Line;
            if (instruction.Operand is not (string or Type)) throw Refusal("a function pointer or a member's handle");
            _ = tables.Classes[instruction.Operand.GetType()];
            (instruction.Op, instruction.Operand) = (Op.Ldsfld, tables.SlotOf(instruction.Operand));
        }
    }
}
