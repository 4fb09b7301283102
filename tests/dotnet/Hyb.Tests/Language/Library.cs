#define DEBUG

using System.Diagnostics;
using Microsoft.CodeAnalysis;

namespace Hyb.Tests;

/// <summary>The parts of .NET's library, and of what its compiler writes, that ordinary code leans on.</summary>
public static class Library
{
    [Test]
    public static void ArraysAreCopiedClearedAndCut(Device device)
    {
        int[][] rows = [[1, 2, 3, 4, 5]];
        string[] words = ["a", "bb", "ccc"];
        Agree.On(device, 3, i =>
        {
            int[] own = (int[])rows[0].Clone(), wide = new int[8];
            Array.Copy(own, 0, own, 1, 2 + i);
            own.CopyTo(wide, i);
            Array.Copy(rows[0][i..^1], wide, 2);
            Array.Clear(wide, 3, i);
            Array.Resize(ref wide, 9 + new int[1, 1].Rank);
            Array.Clear(own);
            Array.Reverse(wide);
            List<int> list = [own[0], Array.IndexOf(wide, 3)];
            foreach (int value in wide) list.Add(value + words.AsSpan(i)[0].Length);
            return list.ToArray();
        });
    }

    [Test]
    public static void ACopyIntoTheHostsArrayComesBack(Device device)
    {
        int[] from = [1, 2], to = [0, 0, 0, 0], cleared = [7, 8, 9];
        device.For(0, 2, i =>
        {
            Array.Copy(from, 0, to, 2 * i, 2);
            Array.Clear(cleared, i, 1);
        });
        Check.Equal([1, 2, 1, 2, 0, 0, 9], to.Concat(cleared));
        Check.Throws<ArgumentException>(() => device.For(0, 1, _ => Array.Copy(from, to, 3)));
        Check.Throws<IndexOutOfRangeException>(() => device.For(0, 1, _ => Array.Clear(from, 1, 2)));
    }

    [Test]
    public static void GuardsThrowAsInDotNet(Device device)
    {
        int[]?[] arrays = [[1], null, [2], [3]];
        object?[] things = [1, 2, 3, null];
        Agree.OnFaults(device, 4, i =>
        {
            ArgumentNullException.ThrowIfNull(arrays[i]);
            ArgumentOutOfRangeException.ThrowIfEqual(i, 2);
            return things[i]!.ToString() is null ? 0 : 1;
        });
    }

    [Test]
    public static void RandomsDecimalsAndEnumsWork(Device device) => Agree.On(device, 3, i =>
        (new Random(i).Next(100), 1.5m * i, EqualityComparer<DayOfWeek>.Default.GetHashCode((DayOfWeek)i), (i == 1 ? null : (int?)i).ToString()));

    [Test]
    public static void CollectionsOfOtherLibrariesWork(Device device) => Agree.On(device, 3, i =>
    {
        Stack<int> stack = new();
        for (int k = 0; k < 9; k++) stack.Push(k * i);
        return stack.Pop() + stack.Peek();
    });

    [Test]
    public static void StringsJoinCharsAndAreSpans(Device device)
    {
        string word = "hello";
        Agree.On(device, 3, i =>
        {
            char letter = word.AsSpan()[i];
            string built = $"{i}";
            return (word + letter, built + letter + word, ReferenceEquals(word, "hello"));
        });
    }

    [Test]
    public static void AFailedAssertionIsAnException(Device device)
    {
        static void Run(int i)
        {
            Debug.Assert(i != 1);
            Debug.Assert(i != 2, $"It is {i:D2}.");
        }

        device.For(0, 1, Run);
        Check.Throws<InvalidOperationException>(() => device.For(1, 2, Run), "i != 1");
        Check.Throws<InvalidOperationException>(() => device.For(2, 3, Run), "It is 02.");
    }

    [Test]
    public static void AnIteratorMayReadAnother(Device device)
    {
        static IEnumerable<int> Below(int limit)
        {
            for (int i = 0; i < limit; i++) yield return i;
        }

        static IEnumerable<int> Twice(IEnumerable<int> values)
        {
            foreach (int value in values) yield return 2 * value;
        }

        Agree.On(device, 5, i =>
        {
            int sum = 0;
            foreach (int value in Twice(Below(i))) sum += value;
            return sum;
        });
    }

    [Test]
    public static void TheHostsBranchMayHoldAnything(Device device)
    {
        const string Text = """
            public static class Methods
            {
                static int Host() => System.IO.File.Exists("") ? 0 : 0;

                public static int Run(int i)
                {
                    bool odd = i % 2 == 1;
                    if (!Hyb.Kernel.IsOnDevice && odd) i += Host();
                    if (i > 1 && !Hyb.Kernel.IsOnDevice && i < 9) i += Host();
                    if (Hyb.Kernel.IsOnDevice || odd) i += 0; else i += Host();
                    if (!Hyb.Kernel.IsOnDevice) try { i += Host(); } catch { }
                    return i;
                }
            }
            """;
        Agree.On(device, 4, Source.Compile<Func<int, int>>(Text, OptimizationLevel.Debug));
        Agree.On(device, 4, Source.Compile<Func<int, int>>(Text, OptimizationLevel.Release));
    }
}
