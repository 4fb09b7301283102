using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Hyb.Resolving;

/// <summary>How a device holds a value.</summary>
internal enum Form
{
    Void,

    /// <summary>A primitive or an enum, as in .NET.</summary>
    Number,

    /// <summary>An address.</summary>
    Pointer,

    /// <summary>Its fields. Without references they lie as in .NET.</summary>
    Struct,

    /// <summary>
    /// The address of an instance, or 0. That starts with its class's number, an int; its fields or its boxed value follow
    /// from <see cref="Layout.Payload"/>. A string has its length there, and then its chars.
    /// </summary>
    Object,

    /// <summary>The address of the first element, which is 0 only for null, and then an int for each dimension's length.</summary>
    Array,

    /// <summary>The address of the target or 0, and then the method's number, an int that is 0 for null.</summary>
    Delegate,
}

/// <summary>A field's place in its struct or its instance.</summary>
internal readonly record struct Member(FieldInfo Field, int Offset);

/// <summary>A type's bytes on a device. They are the same for all kernels.</summary>
internal sealed class Layout
{
    /// <summary>Where an instance's contents start. No value needs a larger alignment.</summary>
    public const int Payload = 8;

    private const BindingFlags Own = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;
    private static readonly ConcurrentDictionary<Type, Layout> Known = new();
    private readonly Lazy<(Member[] Members, int End)> contents;

    private Layout(Type type)
    {
        Form = FormOf(type);
        contents = new(() => Form is Form.Struct or Form.Object ? Arrange(type) : ([], 0));
        Repeats = type.GetCustomAttribute<InlineArrayAttribute>()?.Length ?? 1;
        IsPlain = Form is Form.Number || (Form is Form.Struct && FieldsOf(type).All(field => Of(field.FieldType).IsPlain));
        Size = Form switch
        {
            Form.Void => 0,
            _ when IsPlain => RuntimeHelpers.SizeOf(type.TypeHandle),
            Form.Struct => RoundUp(contents.Value.End, Payload) * Repeats,
            Form.Array => RoundUp(8 + (4 * type.GetArrayRank()), Payload),
            Form.Delegate => 16,
            _ => 8,
        };
        Alignment = Form switch
        {
            Form.Number => Size,
            Form.Struct when IsPlain => PlainAlignment(type),
            _ => Payload,
        };
    }

    public Form Form { get; }

    /// <summary>Of a value, which for a class is a reference. It is also an array's stride.</summary>
    public int Size { get; }

    public int Alignment { get; }

    /// <summary>It holds only numbers, and its bytes are .NET's own.</summary>
    public bool IsPlain { get; }

    /// <summary>How often an inline array repeats its one member; else 1.</summary>
    public int Repeats { get; }

    /// <summary>A struct's fields, or a class's with those of its bases.</summary>
    public IReadOnlyList<Member> Members => contents.Value.Members;

    /// <summary>Of an instance of the class or a box of the value. For a string, without its chars.</summary>
    public int InstanceSize => RoundUp(Form is Form.Object ? contents.Value.End : Payload + Size, Payload);

    public static Layout Of(Type type) => Known.GetOrAdd(type, static type => new(type));

    public static int OffsetOf(FieldInfo field) =>
        Of(field.DeclaringType!).Members.First(member => member.Field.DeclaringType == field.DeclaringType
            && member.Field.HasSameMetadataDefinitionAs(field)).Offset;

    /// <summary>It shares bytes with another field in .NET, and not on a device.</summary>
    public static bool LosesOverlap(FieldInfo field)
    {
        static int Start(FieldInfo field) => field.GetCustomAttribute<FieldOffsetAttribute>()!.Value;
        static int End(FieldInfo field) => Start(field) + RuntimeHelpers.SizeOf(field.FieldType.TypeHandle);
        Type owner = field.DeclaringType!;
        return owner.IsExplicitLayout && !Of(owner).IsPlain && FieldsOf(owner).Count(other => Start(other) < End(field) && Start(field) < End(other)) > 1;
    }

    public static int RoundUp(int bytes, int alignment) => (bytes + alignment - 1) / alignment * alignment;

    private static Form FormOf(Type type) => type switch
    {
        _ when type == typeof(void) => Form.Void,
        { IsPrimitive: true } or { IsEnum: true } => Form.Number,
        { IsByRef: true } or { IsPointer: true } or { IsFunctionPointer: true } => Form.Pointer,
        { IsValueType: true } => Form.Struct,
        { IsArray: true } => Form.Array,
        _ => type.IsAssignableTo(typeof(Delegate)) ? Form.Delegate : Form.Object,
    };

    private static FieldInfo[] FieldsOf(Type type) => [.. type.GetFields(Own).OrderBy(field => field.MetadataToken)];

    // Reflection does not tell where the runtime put a field, and it reorders those of tuples.
    private static int RuntimeOffset(FieldInfo field)
    {
        DynamicMethod method = new(field.Name, typeof(int), [], typeof(Layout).Module, skipVisibility: true);
        ILGenerator il = method.GetILGenerator();
        LocalBuilder value = il.DeclareLocal(field.DeclaringType!);
        il.Emit(OpCodes.Ldloca, value);
        il.Emit(OpCodes.Ldflda, field);
        il.Emit(OpCodes.Ldloca, value);
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Conv_I4);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>()();
    }

    private int PlainAlignment(Type type)
    {
        int natural = Members.Select(member => Of(member.Field.FieldType).Alignment).DefaultIfEmpty(1).Max();
        int pack = type.StructLayoutAttribute is { Pack: > 0 } layout ? layout.Pack : Payload;
        return Math.Min(Math.Min(natural, pack), Size & -Size);
    }

    private (Member[], int) Arrange(Type type)
    {
        if (IsPlain) return ([.. FieldsOf(type).Select(field => new Member(field, RuntimeOffset(field)))], Size);
        Layout? parent = Form is Form.Object && type.BaseType is not null ? Of(type.BaseType) : null;
        List<Member> members = [.. parent?.Members ?? []];
        int end = parent?.contents.Value.End ?? (Form is Form.Object ? Payload : 0);
        foreach (FieldInfo field in FieldsOf(type))
        {
            Layout layout = Of(field.FieldType);
            members.Add(new(field, RoundUp(end, layout.Alignment)));
            end = members[^1].Offset + layout.Size;
        }
        return ([.. members], end);
    }
}
