using System.Diagnostics;

namespace Hyb.Bench;

internal static class Timing
{
    private const int Turns = 9;

    /// <summary>In place of the time that passes, which a busy machine distorts.</summary>
    public static bool CountsProcessorTime { get; set; }

    /// <summary>Checks that the two agree, prints their best times, and returns how many times as fast the second is.</summary>
    /// <param name="result">What the last of them left.</param>
    /// <param name="clear">Undoes that.</param>
    public static double Row(string name, string peerName, Action peer, Action own, Func<float[]> result, Action clear)
    {
        float[] ResultOf(Action run)
        {
            clear();
            run();
            return result();
        }
        float[] expected = ResultOf(peer), actual = ResultOf(own);
        float tolerance = 1e-4f * expected.Max(Math.Abs);
        for (int i = 0; i < expected.Length; i++)
        {
            if (!(Math.Abs(expected[i] - actual[i]) <= tolerance)) throw new InvalidOperationException($"{name}[{i}] is {actual[i]}, not {expected[i]}");
        }

        // The turns also give .NET time to optimise its hot code.
        (double peers, double owns) = (double.MaxValue, double.MaxValue);
        Func<Action, double> time = CountsProcessorTime ? new ProcessorClock().Milliseconds : Milliseconds;
        for (int turn = 0; turn < Turns; turn++) (peers, owns) = (Math.Min(peers, time(peer)), Math.Min(owns, time(own)));
        Console.WriteLine($"{name,-16} {owns,9:F2} ms   {peerName} {peers,9:F2} ms   {peers / owns,6:F2}x");
        return peers / owns;
    }

    public static void Mean(IEnumerable<double> ratios) => Console.WriteLine($"geometric mean   {Math.Exp(ratios.Average(Math.Log)):F2}x");

    private static double Milliseconds(Action run)
    {
        long start = Stopwatch.GetTimestamp();
        run();
        return Stopwatch.GetElapsedTime(start).TotalMilliseconds;
    }
}
