using System.Runtime.CompilerServices;

namespace Hyb.StandIns;

/// <summary>What the runtime knows of nullable values and of enums.</summary>
[StandsFor(typeof(RuntimeHelpers))]
internal static class Boxes
{
    public static bool EnumEquals<T>(T a, T b) => BitsOf(a) == BitsOf(b);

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
