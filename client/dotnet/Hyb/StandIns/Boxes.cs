using System.Reflection;
using System.Runtime.CompilerServices;
using Hyb.Resolving;

namespace Hyb.StandIns;

/// <summary>What the runtime knows of nullable values, enums and types.</summary>
[StandsFor(typeof(RuntimeHelpers))]
internal static class Boxes
{
    internal static readonly MethodInfo GetTypeMethod = typeof(object).GetMethod(nameof(GetType))!;

    public static bool EnumEquals<T>(T a, T b) => BitsOf(a) == BitsOf(b);

    /// <summary>As <see cref="Members.OverrideOf"/>, also where only the runtime could answer.</summary>
    internal static MethodInfo OverrideOf(MethodInfo slot, Type type)
    {
        MethodInfo method = Members.OverrideOf(slot, type);
        if (method.DeclaringType == typeof(Enum) && method.Name == nameof(GetHashCode)) return Members.OverrideOf(slot, Enum.GetUnderlyingType(type));
        string? own = method == GetTypeMethod ? nameof(TypeOf)
            : method.DeclaringType!.IsAssignableTo(typeof(Type)) && method.Name == nameof(Equals) ? nameof(IsSame)
            : method.DeclaringType == typeof(Enum) && method.Name == nameof(Equals) ? nameof(BoxedEquals) : null;
        return own is null ? method : typeof(Boxes).GetMethod(own, Members.Declared)!.MakeGenericMethod(Deferred.GuiseOf(type));
    }

    internal static bool IsSame<T>(object instance, object? other) => instance == other;

    internal static Type TypeOf<T>(object instance) => typeof(T);

    internal static bool BoxedEquals<T>(ref T value, object? other) => other is T same && EnumEquals(value, same);

    internal static object? FromNullable<T>(T? value) where T : struct => value.HasValue ? value.GetValueOrDefault() : null;

    internal static T? ToNullable<T>(object? box) where T : struct => box is null ? null : (T)box;

    internal static bool HasFlag<T>(object flags, object wanted) => (~BitsOf((T)flags) & BitsOf((T)wanted)) == 0;

    private static ulong BitsOf<T>(T value) => Unsafe.SizeOf<T>() switch
    {
        1 => Unsafe.BitCast<T, byte>(value),
        2 => Unsafe.BitCast<T, ushort>(value),
        4 => Unsafe.BitCast<T, uint>(value),
        _ => Unsafe.BitCast<T, ulong>(value),
    };
}

/// <summary>Records compare their types.</summary>
[StandsFor(typeof(Type))]
internal static class Types
{
    public static bool OpEquality(Type? a, Type? b) => ReferenceEquals(a, b);

    public static bool OpInequality(Type? a, Type? b) => !ReferenceEquals(a, b);
}
