namespace Hyb.Tests;

/// <summary>Holds a device to what .NET itself gives.</summary>
public static class Agree
{
    public static void On<T>(Device device, int count, Func<int, T> function)
    {
        T[] results = new T[count];
        device.For(0, count, i => results[i] = function(i));
        Check.Equal([.. Enumerable.Range(0, count).Select(function)], results);
    }

    /// <summary>On each pair of the values.</summary>
    public static void On<TValue, T>(Device device, TValue[] values, Func<TValue, TValue, T> function) =>
        On(device, values.Length * values.Length, i => function(values[i / values.Length], values[i % values.Length]));

    /// <summary>For each case on its own: the same result, or the same exception with the same message.</summary>
    public static void OnFaults(Device device, int cases, Func<int, long> function)
    {
        static string Outcome(Func<long> run)
        {
            try
            {
                return $"{run()}";
            }
            catch (Exception error) when (error is not (DeviceException or UnsupportedKernelException))
            {
                error = error.GetBaseException();
                // .NET names the two types of a cast.
                return error is InvalidCastException ? nameof(InvalidCastException) : $"{error.GetType().Name}: {error.Message}";
            }
        }

        long OnDevice(int index)
        {
            long[] result = new long[1];
            device.For(index, index + 1, i => result[0] = function(i));
            return result[0];
        }

        for (int i = 0; i < cases; i++) Check.Equal(Outcome(() => function(i)), Outcome(() => OnDevice(i)), $"case {i}");
    }
}
