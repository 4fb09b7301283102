using System.Runtime.CompilerServices;

namespace Hyb.StandIns;

/// <summary>A <c>T[]</c> here also stands for an <see cref="Array"/> that is known to be one.</summary>
[StandsFor(typeof(Array)), StandsFor(typeof(RuntimeHelpers))]
internal static class Arrays
{
    public static T[] Empty<T>() => None<T>.Array;

    public static void Fill<T>(T[] array, T value) => Whole(array).Fill(value);

    public static void Fill<T>(T[] array, T value, int first, int count) => Whole(array).Slice(first, count).Fill(value);

    public static void Clear<T>(T[] array) => Whole(array).Clear();

    public static void Clear<T>(T[] array, int first, int count)
    {
        Intrinsics.CheckIndex((first | count) >= 0 && count <= Whole(array).Length - first);
        Whole(array).Slice(first, count).Clear();
    }

    public static void Copy<T>(T[] source, T[] destination, int count) => Copy(source, 0, destination, 0, count);

    public static void Copy<T>(T[] source, int from, T[] destination, int to, int count)
    {
        if ((from | to | count) < 0) throw new ArgumentOutOfRangeException(null, "An index or the length is negative.");
        if (count > Whole(source).Length - from || count > Whole(destination).Length - to) throw new ArgumentException("An array is too short for the copy.");
        Whole(source).Slice(from, count).CopyTo(Whole(destination)[to..]);
    }

    public static void CopyTo<T>(T[] source, T[] destination, int to) => Copy(source, 0, destination, to, source.Length);

    public static T[] Clone<T>(T[] array) => array.AsSpan(0, array.Length).ToArray();

    public static void Reverse<T>(T[] array) => Whole(array).Reverse();

    public static int IndexOf<T>(T[] array, T value) => IndexOf(array, value, 0, Whole(array).Length);

    public static int IndexOf<T>(T[] array, T value, int first, int count)
    {
        Span<T> part = Whole(array).Slice(first, count);
        for (int i = 0; i < count; i++)
        {
            if (EqualityComparer<T>.Default.Equals(part[i], value)) return first + i;
        }
        return -1;
    }

    public static void Resize<T>(ref T[]? array, int length)
    {
        ArgumentOutOfRangeException.ThrowIfNegative(length);
        if (array?.Length == length) return;
        T[] resized = new T[length];
        if (array is not null) Copy(array, resized, Math.Min(length, array.Length));
        array = resized;
    }

    public static T[] GetSubArray<T>(T[] array, Range range)
    {
        (int first, int count) = range.GetOffsetAndLength(Whole(array).Length);
        return array.AsSpan(first, count).ToArray();
    }

    internal static void ThrowIfNull<T>(T array, string? name)
    {
        if (array is null) throw new ArgumentNullException(name);
    }

    private static Span<T> Whole<T>(T[] array) => array ?? throw new ArgumentNullException(nameof(array));

    private static class None<T>
    {
        public static readonly T[] Array = [];
    }
}
