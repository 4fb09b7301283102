using Microsoft.CodeAnalysis;

namespace Hyb.Tests;

/// <summary>HYB_RANDOM_KERNELS says how many methods are checked, and HYB_RANDOM_SEED from which seed.</summary>
public static class RandomMethods
{
    private const int Batch = 5, Inputs = 48, FaultsTried = 3;

    private delegate long Function(int method, int a, long b, double c, int[] data);

    [Test]
    public static void AgreeWithDotNet(Device device)
    {
        int first = Setting("HYB_RANDOM_SEED", 1), count = Setting("HYB_RANDOM_KERNELS", 20), returned = 0;
        foreach ((int index, int[] seeds) in Enumerable.Range(first, count).Chunk(Batch).Index())
        {
            Function function = Compile(seeds, index % 2 == 0 ? OptimizationLevel.Release : OptimizationLevel.Debug);
            foreach (int seed in seeds) returned += Compare(device, function, seed);
        }
        Check.True(returned > count * Inputs / 3);
    }

    private static int Setting(string name, int otherwise) => int.TryParse(Environment.GetEnvironmentVariable(name), out int value) ? value : otherwise;

    private static Function Compile(int[] seeds, OptimizationLevel level)
    {
        string cases = string.Concat(seeds.Select(seed => $"{seed} => M{seed}(a, b, c, data), "));
        string source = $$"""
            {{Generator.Library}}
            public static partial class Methods
            {
                public static long Run(int method, int a, long b, double c, int[] data) => method switch { {{cases}} _ => 0 };
                {{string.Concat(seeds.Select(seed => new Generator(seed).Method($"M{seed}")))}}
            }
            """;
        return Source.Compile<Function>(source, level);
    }

    // The inputs on which it returns run together, and a few on which it throws run alone. Gives how many there are of the former.
    private static int Compare(Device device, Function function, int seed)
    {
        Random random = new(seed);
        double[] reals = [0, -0.0, 0.75, -2.5, 300.7, -1e5, 3e10, 1e25, double.NaN, double.PositiveInfinity];
        long Integer() => random.NextInt64(long.MinValue, long.MaxValue) >> (random.Next(2) == 0 ? 58 : random.Next(64));
        (int A, long B, double C)[] inputs = [.. Enumerable.Range(0, Inputs).Select(_ => ((int)Integer(), Integer(), reals[random.Next(reals.Length)]))];
        int[] start = [.. Enumerable.Range(0, 8).Select(_ => (int)Integer())];

        string[] Outcomes(int[] which, bool onDevice)
        {
            int[][] data = [.. which.Select(_ => start.ToArray())];
            long[] results = new long[which.Length];
            Action<int> body = i => results[i] = function(seed, inputs[which[i]].A, inputs[which[i]].B, inputs[which[i]].C, data[i]);
            string thrown = "";
            try
            {
                if (onDevice) device.For(0, which.Length, body);
                else body(0);
            }
            catch (Exception error) when (error is ArithmeticException or IndexOutOfRangeException)
            {
                thrown = $"!{error.GetType().Name} ";
            }
            return [.. which.Select((input, i) => $"{thrown}{results[i]} [{string.Join(' ', data[i])}] of {inputs[input]}")];
        }

        string[] expected = [.. Enumerable.Range(0, Inputs).Select(input => Outcomes([input], onDevice: false)[0])];
        ILookup<bool, int> throws = Enumerable.Range(0, Inputs).ToLookup(input => expected[input].StartsWith('!'));
        foreach (int[] which in throws[true].Take(FaultsTried).Select(input => new[] { input }).Append([.. throws[false]]))
            Check.Equal([.. which.Select(input => expected[input])], Outcomes(which, onDevice: true), $"seed {seed}:\n{new Generator(seed).Method("M")}");
        return throws[false].Count();
    }
}
