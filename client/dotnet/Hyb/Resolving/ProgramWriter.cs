using System.Globalization;
using System.Reflection;
using System.Text.Json;
using System.Text.Json.Nodes;
using Hyb.StandIns;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.Resolving;

/// <summary>Writes a hyb.v1.cil.Program in protobuf's JSON.</summary>
internal sealed class ProgramWriter(Resolver resolver, Effects effects)
{
    private static readonly Dictionary<Type, string> Numbers = new()
    {
        [typeof(sbyte)] = "I1",
        [typeof(byte)] = "U1",
        [typeof(bool)] = "U1",
        [typeof(short)] = "I2",
        [typeof(ushort)] = "U2",
        [typeof(char)] = "U2",
        [typeof(int)] = "I4",
        [typeof(uint)] = "U4",
        [typeof(long)] = "I8",
        [typeof(nint)] = "I8",
        [typeof(ulong)] = "U8",
        [typeof(nuint)] = "U8",
        [typeof(float)] = "R4",
        [typeof(double)] = "R8",
    };

    private readonly ProgramTables tables = resolver.Tables;
    private readonly HashSet<Type> tested = [];

    public static byte[] Write(Resolver resolver, Effects effects, bool copiesClosure) =>
        JsonSerializer.SerializeToUtf8Bytes(new ProgramWriter(resolver, effects).Program(copiesClosure));

    private static JsonArray List<T>(IEnumerable<T> items, Func<T, JsonNode?> write) => [.. items.Select(write)];

    // Without the members that have their default.
    private static JsonObject Message(params (string Name, JsonNode? Value)[] members) => new(members
        .Where(member => member.Value is JsonArray list ? list.Count != 0 : member.Value?.ToJsonString() is not (null or "0" or "false"))
        .Select(member => KeyValuePair.Create(member.Name, member.Value)));

    private JsonObject Program(bool copiesClosure)
    {
        JsonArray methods = List(resolver.Methods, Method), types = [], fields = [];
        foreach (Type type in tables.Classes.Items) _ = tables.Types[type];
        // Each may name more of the other.
        while (types.Count < tables.Types.Items.Count || fields.Count < tables.Fields.Count)
        {
            if (fields.Count < tables.Fields.Count) fields.Add(Field(tables.Fields[fields.Count]));
            else types.Add(Type(tables.Types.Items[types.Count]));
        }
        Numbered<string> files = new();
        JsonArray lines = List(tables.Lines.Items, line => Message(("file", files[line.File]), ("number", line.Number)));
        return Message(("name", Names.Of(resolver.Request.Method)), ("types", types), ("fields", fields), ("methods", methods), ("lines", lines),
            ("files", List(files.Items, file => file)), ("includes", List(resolver.Includes.Keys, name => name)),
            ("unchecked_bounds", !resolver.Request.ChecksBounds), ("copies_closure", copiesClosure));
    }

    private JsonObject Type(Type type)
    {
        Layout layout = Layout.Of(type);
        if (layout.Form == Form.Struct)
        {
            foreach (Member member in layout.Members) tables.FieldOf(member.Field);
        }
        bool Takes(Type instance) => instance.IsAssignableTo(type) || Deferred.GuiseOf(instance).IsAssignableTo(type);
        bool Unboxes(Type instance) => layout.Form == Form.Number && Underlying(instance) == Underlying(type);
        string? intrinsic = type == typeof(Half) ? "__half" : type.GetCustomAttribute<IntrinsicTypeAttribute>()?.Name;
        return Message(
            ("kind", layout.Form == Form.Number ? Numbers[Underlying(type)] : layout.Form.ToString().ToUpperInvariant()),
            ("name", Names.Of(type)),
            ("element", type.HasElementType ? tables.Types[type.GetElementType()!] : 0),
            ("rank", type.IsArray ? type.GetArrayRank() : 0),
            ("size", layout.Form == Form.Object ? layout.InstanceSize : layout.Size),
            ("alignment", layout.Alignment),
            ("instances", List(tested.Contains(type) ? tables.Classes.Items.Where(Takes) : [], instance => tables.Types[instance])),
            ("boxes", List(tested.Contains(type) ? tables.Classes.Items.Where(Unboxes) : [], instance => tables.Types[instance])),
            ("intrinsic", intrinsic));
    }

    private static Type Underlying(Type type) => type.IsEnum ? Enum.GetUnderlyingType(type) : type;

    private JsonObject Field(FieldEntry entry)
    {
        Type? owner = entry.Storage == Storage.Instance ? entry.Field!.DeclaringType : null;
        bool isFixed = entry.Field is null || (!entry.IsOfStruct && !effects.Writes(entry.Field) && !tables.Made.Any(made => made.IsAssignableTo(owner)));
        return Message(("place", (int)entry.Storage), ("owner", owner is null ? 0 : tables.Types[owner]), ("type", tables.Types[entry.Type]),
            ("offset", entry.Offset), ("data", entry.Storage == Storage.Constant ? Convert.ToBase64String(entry.Data) : null), ("fixed", isFixed));
    }

    private JsonObject Method(MethodEntry method) => Message(
        ("name", method.Name),
        ("parameters", List(method.Parameters, type => tables.Types[type])),
        ("result", tables.Types[method.Result]),
        ("locals", List(method.Locals, type => tables.Types[type])),
        ("code", List(method.Code, Instruction)),
        ("intrinsic", method.Intrinsic),
        ("is_value", method.IsValue),
        ("takes_thread", method.TakesThread),
        ("dispatch", (int)method.Dispatch),
        ("callees", List(method.Callees, callee => Message(("method", callee.Value.Index), ("type", callee.Key is Type type ? tables.Types[type] : 0)))));

    private JsonObject Instruction(Instruction step)
    {
        if (step.Op is Op.Isinst or Op.Castclass or Op.Unbox) tested.Add((Type)step.Operand!);
        int operand = step.Operand switch
        {
            Type type => tables.Types[type],
            FieldEntry field => field.Index,
            MethodEntry method => method.Index,
            _ => step.Operand as int? ?? 0,
        };
        bool misaligned = resolver.IsMisaligned && step.Op is Op.Ldobj or Op.Stobj or Op.Initobj or Op.Ldfld or Op.Stfld;
        ulong bits = misaligned ? 1 : step.Bits;
        return Message(("op", step.Op.ToString().ToUpperInvariant()), ("operand", operand),
            ("bits", bits == 0 ? null : bits.ToString(CultureInfo.InvariantCulture)), ("targets", List(step.Targets, target => target)),
            ("un", step.Un), ("ovf", step.Ovf), ("is_volatile", step.IsVolatile), ("indirect", step.Indirect), ("line", step.Line));
    }
}
