using System.Runtime.CompilerServices;

namespace Hyb.Tests;

public static class Failures
{
    [Test]
    public static void ExceptionsAreDotNets(Device device)
    {
        int[] three = [1, 2, 3];
        int[]? none = null;
        int[,] grid = new int[2, 5];
        object box = 5L;
        Func<int>? nothing = null;
        List<int> list = [1];
        Agree.OnFaults(device, 14, i => i switch
        {
            0 => three[i - 1],
            1 => three[i + 1],
            2 => none![0],
            3 => grid[i - 1, 0],
            4 => (int)box,
            5 => nothing!(),
            6 => three.AsSpan()[i],
            7 => three.AsSpan().Slice(i).Length,
            8 => new int[-i].Length,
            9 => list[i],
            10 => throw new InvalidOperationException("Ten."),
            11 => throw new ArgumentOutOfRangeException(nameof(i), $"It is {i,4}, or {i / 8.0:F2}."),
            12 => ((int?)null)!.Value,
            _ => three[1],
        });
    }

    [Test]
    public static void AnExceptionNamesItsLine(Device device)
    {
        float[] values = new float[4];
        Exception error = Check.Throws<IndexOutOfRangeException>(() => device.For(0, 5, i => values.AsSpan()[i] = 1));
        Check.Contains($"Failures.cs:line {Line() - 1}", error.StackTrace);
    }

    [Test]
    public static void ALoopFailsInTheRoundThatDotNetsDoes(Device device)
    {
        // The first, the limit, the step, and the index's factor and offset.
        int[][] loops =
        [
            [0, 8, 1, 1, 0], [0, 9, 1, 1, 0], [0, 4, 1, 2, 1], [0, 5, 1, 2, 0], [0, 8, 1, -1, 7], [0, 9, 1, -1, 7], [-1, 3, 1, 1, 0],
            [0, 3, 1, int.MinValue, 0], [0, 5, 1, 1 << 30, 0], [0, 7, 3, 1, 1], [0, 8, 3, 1, 2], [7, 0, -1, 1, 0], [7, -1, -1, 1, 0],
            [int.MaxValue - 2, int.MaxValue, 2, 1, 2 - int.MaxValue], [5, 2, 1, 1, 100],
        ];
        static void Run(int[] loop, int[] data)
        {
            (int first, int limit, int factor, int offset) = (loop[0], loop[1], loop[3], loop[4]);
            if (loop[2] == 1) for (int k = first; k < limit; k++) data[(k * factor) + offset] += k + 1;
            if (loop[2] == 2) for (int k = first; k <= limit; k += 2) data[(k * factor) + offset] += 1;
            if (loop[2] == 3) for (int k = first; k < limit; k += 3) data[(k * factor) + offset] += k + 1;
            if (loop[2] == -1) for (int k = first; k >= limit; k--) data[(k * factor) + offset] += k + 1;
        }

        static int[] Outcome(Action<int[]> run)
        {
            int[] data = new int[8];
            try
            {
                run(data);
                return data;
            }
            catch (IndexOutOfRangeException)
            {
                return [.. data, -1];
            }
        }

        foreach (int[] loop in loops)
            Check.Equal(Outcome(data => Run(loop, data)), Outcome(data => device.For(0, 1, _ => Run(loop, data))), string.Join(' ', loop));
    }

    [Test]
    public static void AFullHeapIsAnException(Device device)
    {
        device.HeapBytes = 4096;
        int[][] rows = new int[100][];
        Check.Throws<OutOfMemoryException>(() => device.For(0, rows.Length, i => rows[i] = new int[100]), "heap is full");
    }

    [Test]
    public static void ARefusalHasTheLineAndTheCalls(Device device)
    {
        static int Roll() => Environment.ProcessId + File.ReadAllBytes("x").Length;
        int line = Line() - 1;
        int[] results = new int[1];
        string message = Check.Throws<UnsupportedKernelException>(() => device.For(0, 1, i => results[i] = Roll())).Message;
        Check.Contains($"Failures.cs:{line}: ", message);
        Check.Contains("in Failures.Roll at", message);
        Check.Contains($"Failures.cs:{line + 3}", message);
    }

    [Test]
    public static void CatchIsRefused(Device device) => Check.Throws<UnsupportedKernelException>(() => device.For(0, 1, i =>
    {
        try
        {
            _ = 1 / i;
        }
        catch (DivideByZeroException)
        {
        }
    }), "a catch clause");

    [Test]
    public static void PrintingIsDotNets(Device device)
    {
        static void Print(int i)
        {
            Console.WriteLine("plain %d {braces}");
            Console.WriteLine($"{i,3}|{0.1 * i}|{1.5f:E2}|{(DayOfWeek)i}|{(i, true)}");
            Console.Out.Write("{0} {1} {2} {3}\n", i, 'c', 2L, "é");
            Console.WriteLine("sum " + (i + 0.25));
        }

        Check.Equal(Check.Printed(() => Print(3)), Check.Printed(() => device.For(3, 4, Print)));
    }

    private static int Line([CallerLineNumber] int line = 0) => line;
}
