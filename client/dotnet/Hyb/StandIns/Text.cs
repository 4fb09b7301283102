using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Handler = System.Runtime.CompilerServices.DefaultInterpolatedStringHandler;

namespace Hyb.StandIns;

[StandsFor(typeof(string))]
internal static class Strings
{
    public static int GetLength(string text) => Contents(text).Length;

    public static char GetChars(string text, int index)
    {
        Intrinsics.CheckIndex((uint)index < (uint)text.Length);
        return Unsafe.Add(ref Contents(text).First, index);
    }

    public static bool OpEquality(string? a, string? b)
    {
        if (a is null || b is null) return (object?)a == b;
        if (a.Length != b.Length) return false;
        for (int i = 0; i < a.Length; i++)
        {
            if (a[i] != b[i]) return false;
        }
        return true;
    }

    public static bool OpInequality(string? a, string? b) => !(a == b);

    public static bool Equals(string? a, string? b) => a == b;

    public static bool Equals(string a, object? b) => a == b as string;

    public static bool IsNullOrEmpty(string? text) => text is null || text.Length == 0;

    public static string Format(string format, ReadOnlySpan<object?> values) => string.Format(null, format, values.ToArray());

    public static string Concat(ReadOnlySpan<string?> parts) => string.Concat(parts.ToArray());

    public static ref char GetRawStringData(string text) => ref Contents(text).First;

    public static ReadOnlySpan<char> OpImplicit(string? text) => text.AsSpan();

    public static string Concat(ReadOnlySpan<char> a, ReadOnlySpan<char> b) => TextOf(a) + TextOf(b);

    public static string Concat(ReadOnlySpan<char> a, ReadOnlySpan<char> b, ReadOnlySpan<char> c) => Concat(a, b) + TextOf(c);

    public static string Concat(ReadOnlySpan<char> a, ReadOnlySpan<char> b, ReadOnlySpan<char> c, ReadOnlySpan<char> d) => Concat(a, b, c) + TextOf(d);

    /// <summary>A span that only <c>Concat</c> takes. Its first word is the string, whose chars may not exist yet, and its length is -1.</summary>
    internal static ReadOnlySpan<char> ToJoin(string? text)
    {
        ReadOnlySpan<char> span = MemoryMarshal.CreateReadOnlySpan(ref Unsafe.NullRef<char>(), -1);
        Unsafe.As<ReadOnlySpan<char>, string?>(ref span) = text;
        return span;
    }

    private static string? TextOf(ReadOnlySpan<char> span) => span.Length < 0 ? Unsafe.As<ReadOnlySpan<char>, string?>(ref span) : Make(span.ToArray());

    [OnHost]
    private static string Make(char[] chars) => new(chars);

    private static Chars Contents(string text)
    {
        Deferred.Refuse(text);
        return Unsafe.As<Chars>(text);
    }

    // A string's layout.
    private sealed class Chars(int length, char first)
    {
        public int Length = length;
        public char First = first;
    }
}

[StandsFor(typeof(Console)), StandsFor(typeof(TextWriter))]
internal static class Printing
{
    public static void Write(string format, ReadOnlySpan<object?> values) => Console.Write(format, values.ToArray());

    public static void WriteLine(string format, ReadOnlySpan<object?> values) => Console.WriteLine(format, values.ToArray());

    public static void Write(TextWriter to, string format, ReadOnlySpan<object?> values) => to.Write(format, values.ToArray());

    public static void WriteLine(TextWriter to, string format, ReadOnlySpan<object?> values) => to.WriteLine(format, values.ToArray());
}

/// <summary>The handler's first word holds the text so far.</summary>
[StandsFor(typeof(Handler))]
internal static class Interpolation
{
    public static void Construct(ref Handler self, int literalLength, int holes) => Text(ref self) = "";

    public static void AppendLiteral(ref Handler self, string value) => Text(ref self) += value;

    public static void AppendFormatted(ref Handler self, string? value) => Text(ref self) += value;

    public static void AppendFormatted(ref Handler self, string? value, int width, string? format) => AppendFormatted<string?>(ref self, value, width, format);

    public static void AppendFormatted(ref Handler self, object? value, int width, string? format) => AppendFormatted<object?>(ref self, value, width, format);

    public static void AppendFormatted<T>(ref Handler self, T value) => AppendFormatted(ref self, value, 0, null);

    public static void AppendFormatted<T>(ref Handler self, T value, string? format) => AppendFormatted(ref self, value, 0, format);

    public static void AppendFormatted<T>(ref Handler self, T value, int width) => AppendFormatted(ref self, value, width, null);

    public static void AppendFormatted<T>(ref Handler self, T value, int width, string? format) => Text(ref self) = Append(Text(ref self), value, width, format);

    public static string ToStringAndClear(ref Handler self) => Text(ref self);

    private static ref string Text(ref Handler self) => ref Unsafe.As<Handler, string>(ref self);

    [OnHost]
    private static string Append<T>(string text, T value, int width, string? format)
    {
        Handler handler = new(0, 1);
        handler.AppendFormatted(value, width, format);
        return text + handler.ToStringAndClear();
    }
}
