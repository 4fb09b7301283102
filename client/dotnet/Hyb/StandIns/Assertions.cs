using System.Diagnostics;
using System.Runtime.CompilerServices;
using Handler = System.Diagnostics.Debug.AssertInterpolatedStringHandler;

namespace Hyb.StandIns;

/// <summary>One that fails is an exception. The handler is taken for that of any interpolated string.</summary>
[StandsFor(typeof(Debug)), StandsFor(typeof(Handler))]
internal static class Assertions
{
    public static void Fail(string? message, string? detail) => throw new InvalidOperationException($"An assertion failed. {message} {detail}");

    public static void Assert(bool holds, ref Handler message)
    {
        if (!holds) Fail(Interpolation.ToStringAndClear(ref Text(ref message)), null);
    }

    public static void Construct(ref Handler self, int literalLength, int holes, bool holds, out bool appends)
    {
        Interpolation.Construct(ref Text(ref self), literalLength, holes);
        appends = !holds;
    }

    public static void AppendLiteral(ref Handler self, string value) => Interpolation.AppendLiteral(ref Text(ref self), value);

    public static void AppendFormatted(ref Handler self, string? value) => AppendFormatted(ref self, value, 0, null);

    public static void AppendFormatted<T>(ref Handler self, T value) => AppendFormatted(ref self, value, 0, null);

    public static void AppendFormatted<T>(ref Handler self, T value, string? format) => AppendFormatted(ref self, value, 0, format);

    public static void AppendFormatted<T>(ref Handler self, T value, int width) => AppendFormatted(ref self, value, width, null);

    public static void AppendFormatted<T>(ref Handler self, T value, int width, string? format) => Interpolation.AppendFormatted(ref Text(ref self), value, width, format);

    private static ref DefaultInterpolatedStringHandler Text(ref Handler self) => ref Unsafe.As<Handler, DefaultInterpolatedStringHandler>(ref self);
}
