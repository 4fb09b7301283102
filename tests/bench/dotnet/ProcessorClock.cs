using System.Globalization;
using System.Runtime.InteropServices;

namespace Hyb.Bench;

/// <summary>The processor time of this process and its descendants, which include a private daemon and its workers.</summary>
internal sealed partial class ProcessorClock
{
    private readonly int[] clocks = [.. Family(Environment.ProcessId).Select(process => clock_getcpuclockid(process, out int clock) == 0 ? clock : (int?)null).OfType<int>()];

    public double Milliseconds(Action run)
    {
        double?[] before = Read();
        run();
        Thread.Sleep(1); // The kernel accounts for a thread of another process when that stops running.
        return Read().Zip(before, (end, start) => end - start ?? 0).Sum();
    }

    private static IEnumerable<int> Family(int process) => UnlessEnded(() => Directory.GetDirectories($"/proc/{process}/task"))
        .SelectMany(task => UnlessEnded(() => File.ReadAllText($"{task}/children").Split(' ', StringSplitOptions.RemoveEmptyEntries)))
        .SelectMany(child => Family(int.Parse(child, CultureInfo.InvariantCulture))).Prepend(process);

    private static string[] UnlessEnded(Func<string[]> read)
    {
        try
        {
            return read();
        }
        catch (IOException)
        {
            return [];
        }
    }

    [LibraryImport("libc")]
    private static partial int clock_getcpuclockid(int process, out int clock);

    [LibraryImport("libc")]
    private static partial int clock_gettime(int clock, out TimeSpec time);

    private double?[] Read() => [.. clocks.Select(clock => clock_gettime(clock, out TimeSpec time) == 0 ? (time.Seconds * 1e3) + (time.Nanoseconds / 1e6) : (double?)null)];

    private readonly record struct TimeSpec(long Seconds, long Nanoseconds);
}
