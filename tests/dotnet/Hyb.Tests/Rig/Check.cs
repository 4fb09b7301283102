using System.Collections;
using System.Runtime.CompilerServices;

namespace Hyb.Tests;

/// <summary>A test's expectation does not hold.</summary>
public sealed class CheckException(string message) : Exception(message);

/// <summary>Expectations. Each throws if it does not hold.</summary>
public static class Check
{
    public static void True(bool condition, [CallerArgumentExpression(nameof(condition))] string what = "")
    {
        if (!condition) throw new CheckException($"{what} is false");
    }

    /// <summary>Arrays and other sequences are compared by their elements, at any depth. All NaNs are equal, and the two zeros are not.</summary>
    public static void Equal<T>(T expected, T actual, [CallerArgumentExpression(nameof(actual))] string what = "") => Compare(expected, actual, what);

    public static void Contains(string part, string? text)
    {
        if (text?.Contains(part, StringComparison.Ordinal) != true) throw new CheckException($"'{part}' is not in:\n{text}");
    }

    /// <summary>The action throws that very type, with <paramref name="message"/> as a part of its own.</summary>
    public static T Throws<T>(Action action, string message = "") where T : Exception
    {
        try
        {
            action();
        }
        catch (T error) when (error.GetType() == typeof(T))
        {
            Contains(message, error.Message);
            return error;
        }
        throw new CheckException($"no {typeof(T).Name} was thrown");
    }

    /// <summary>What the action writes to the console.</summary>
    public static string Printed(Action action)
    {
        TextWriter console = Console.Out;
        using StringWriter text = new();
        Console.SetOut(text);
        try
        {
            action();
        }
        finally
        {
            Console.SetOut(console);
        }
        return text.ToString();
    }

    private static void Compare(object? expected, object? actual, string what)
    {
        if (expected is IEnumerable first and not string && actual is IEnumerable second)
        {
            object?[] wanted = [.. first.Cast<object?>()], got = [.. second.Cast<object?>()];
            Compare(wanted.Length, got.Length, $"the length of {what}");
            for (int index = 0; index < wanted.Length; index++)
            {
                if (!Same(wanted[index], got[index])) Compare(wanted[index], got[index], $"{what}[{index}]");
            }
        }
        else if (!Same(expected, actual))
        {
            throw new CheckException($"{what} is {actual ?? "null"}, not {expected ?? "null"}");
        }
    }

    private static bool Same(object? expected, object? actual) => Equals(expected, actual) && (expected, actual) switch
    {
        (float a, float b) => a != 0 || float.IsNegative(a) == float.IsNegative(b),
        (double a, double b) => a != 0 || double.IsNegative(a) == double.IsNegative(b),
        _ => true,
    };
}
