using System.Collections.Concurrent;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;
using Hyb.Resolving;

namespace Hyb.Launching;

/// <summary>A piece of a value that is copied in one way: plain bytes, a pointer or a reference.</summary>
/// <param name="Type">As it is declared.</param>
/// <param name="Host">Its offset in .NET.</param>
/// <param name="Device">Its offset on a device.</param>
/// <param name="Field">The innermost field that it is; null if it is the whole value.</param>
/// <param name="Path">How C# names it from the value, such as <c>.inner.data</c>.</param>
internal sealed partial record Part(Type Type, int Host, int Device, FieldInfo? Field, string Path)
{
    private static readonly ConcurrentDictionary<Type, Part[]> OfValues = new();
    private static readonly ConcurrentDictionary<FieldInfo, int> HostOffsets = new();

    public Layout Layout { get; } = Layout.Of(Type);

    /// <summary>It stands for the elements of an <see cref="IResident"/>, and is null in .NET.</summary>
    public bool IsResident { get; } = Field?.IsDefined(typeof(ResidentAttribute)) ?? false;

    /// <summary>A kernel reaches it by its address and not by its field, as it does in an array or an inline array.</summary>
    public bool IsElement { get; private init; } = Field is null;

    public static Part[] OfValue(Type type) => OfValues.GetOrAdd(type, static type =>
    {
        Layout layout = Layout.Of(type);
        if (layout.IsPlain || layout.Form is not Form.Struct) return [new(type, 0, 0, null, "")];
        Part[] once = [.. layout.Members.SelectMany(member => OfMember(member, instance: null))];
        if (layout.Repeats == 1) return once;
        int host = HostSize(type) / layout.Repeats, device = Layout.Of(layout.Members[0].Field.FieldType).Size;
        return [.. Enumerable.Range(0, layout.Repeats).SelectMany(index => once.Select(part =>
            part with { Host = part.Host + (index * host), Device = part.Device + (index * device), Path = $"[{index}]", IsElement = true }))];
    });

    /// <param name="member">A field of a struct or a class.</param>
    /// <param name="instance">For a class's field, any object that has it.</param>
    public static IEnumerable<Part> OfMember(Member member, object? instance)
    {
        int host = HostOffsets.GetOrAdd(member.Field, HostOffset, instance);
        return OfValue(member.Field.FieldType).Select(part =>
            new Part(part.Type, host + part.Host, member.Offset + part.Device, part.Field ?? member.Field, NameOf(member.Field) + part.Path)
            {
                IsElement = part is { IsElement: true, Field: not null },
            });
    }

    /// <summary>Of a value, or of a reference to an object.</summary>
    public static int HostSize(Type type) => RuntimeHelpers.SizeOf(type.TypeHandle);

    /// <summary>Where an object's fields start, or a box's value, or an array's elements.</summary>
    public static ref byte DataOf(object value) =>
        ref value is Array array ? ref MemoryMarshal.GetArrayDataReference(array) : ref Unsafe.As<StrongBox<byte>>(value).Value;

    /// <summary>An array of one element, which gives a value an address. A box will not do for a Nullable or a reference.</summary>
    public static Array Cell(Type type, object? value)
    {
        Array cell = Array.CreateInstance(type, 1);
        cell.SetValue(value, 0);
        return cell;
    }

    private static string NameOf(FieldInfo field) => field.Name switch
    {
        "<>4__this" => ".this",
        _ when field.Name.StartsWith("CS$", StringComparison.Ordinal) => "", // An outer closure.
        _ => "." + Generated().Replace(field.Name, "$1"),
    };

    // The field behind a property or a primary constructor's parameter.
    [GeneratedRegex(@"^<(\w+)>.*")]
    private static partial Regex Generated();

    private static int HostOffset(FieldInfo field, object? instance)
    {
        DynamicMethod method = new(field.Name, typeof(int), [typeof(object)], typeof(Part).Module, skipVisibility: true);
        ILGenerator il = method.GetILGenerator();
        if (instance is null)
        {
            LocalBuilder value = il.DeclareLocal(field.DeclaringType!);
            il.Emit(OpCodes.Ldloca, value);
            il.Emit(OpCodes.Ldflda, field);
            il.Emit(OpCodes.Ldloca, value);
        }
        else
        {
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldflda, field);
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Call, typeof(Part).GetMethod(nameof(DataOf))!);
        }
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Conv_I4);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<object?, int>>()(instance);
    }
}
