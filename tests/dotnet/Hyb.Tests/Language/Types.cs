using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Hyb.Tests;

public static class Types
{
    private static readonly int[] Table = [2, 3, 5, 7];
    private static int counter;

    [Flags]
    private enum Sides : byte { None = 0, Left = 1, Right = 2 }

    private interface IShape
    {
        int Area { get; }

        int Twice() => 2 * Area;
    }

    private static ReadOnlySpan<short> Constants => [10, -20, 30];

    [Test]
    public static void StructsTuplesAndRecords(Device device) => Agree.On(device, 9, i =>
    {
        Pair pair = new(i, 0.5 * i);
        Pair copy = pair with { Count = 3 };
        Swap(ref pair, ref copy);
        (int q, int r) = (i / 2, i % 2);
        (q, r) = (r, q);
        return (pair, pair == copy, (byte)q, 1L + r, new Named(i) == new Named(3), (new Named(i) with { Id = 4 }).Id);
    });

    [Test]
    public static void ExplicitPackedAndInlineLayouts(Device device)
    {
        Packed[] packed = [new() { Tag = 1, Value = 1.5 }, new() { Tag = 2, Value = -7 }];
        Agree.On(device, 2, i =>
        {
            Four four = default;
            for (int k = 0; k < 4; k++) four[k] = k * (i + 1);
            return (new Overlay { Real = i + 1 }.Bits, packed[i].Value + packed[i].Tag, Twice(in packed[i].Value), four[3 - i]);
        });
    }

    [Test]
    public static void VirtualCallsInterfacesAndCasts(Device device)
    {
        IShape[] shapes = [new Square(2), new Cube(3), new Dot(5)];
        Agree.On(device, 6, i =>
        {
            IShape shape = i < 3 ? shapes[i] : i == 3 ? new Cube(i) : new Dot(i);
            return (shape.Area, shape.Twice(), shape is Square, shape is Dot { Size: 5 }, (shape as Square)?.Scaled(2L) ?? -1, AreaOf(new Dot(i)), AreaOf(shape));
        });
    }

    [Test]
    public static void GenericMath(Device device) => Agree.On(device, 5, i => (Horner(i), Horner(0.5f * i), Horner((byte)(60 * i)), Make<Counted>().Count, Make<Pair>()));

    [Test]
    public static void DelegatesAndClosures(Device device)
    {
        Func<int, int>[] given = [x => x ^ 5, new Square(4).Add, Math.Abs];
        Agree.On(device, 12, i =>
        {
            int calls = 0, sum = 0;
            for (int k = 0; k < 3; k++)
            {
                int step = k * i;
                Func<int, int> own = x => x + step + ++calls;
                sum += Apply(own, given[k]);
            }
            return (sum, calls);
        });
    }

    [Test]
    public static void ObjectsInFramesNeedNoHeap(Device device)
    {
        device.HeapBytes = 64;
        Agree.On(device, 500, i =>
        {
            int sum = 0;
            for (int k = 0; k < 4; k++)
            {
                int[] few = [k, i, 2], some = new int[1 + (i % 5)];
                Square square = new(k);
                some[^1] = k;
                sum += Apply(x => x + few[1], square.Add) + some[0];
            }
            return sum;
        });
    }

    [Test]
    public static void ObjectsThatOutliveTheirPlaceStayApart(Device device) => Agree.On(device, 6, i =>
    {
        Link? list = null;
        int[] previous = [0], kept = [0];
        for (int k = 0; k <= i; k++)
        {
            list = new(k, list);
            int[] current = [previous[0] + k];
            kept[0] += previous[0];
            previous = current;
        }
        Link other = Prepend(Prepend(list));
        Replace(ref other, i);
        int digits = 0;
        for (Link? link = other; link is not null; link = link.Next) digits = (digits * 7) + link.Value;
        return (digits, kept[0], Counter(i)() + Counter(1)());
    });

    [Test]
    public static void ArraysSpansAndStackalloc(Device device)
    {
        int[,,] cube = new int[2, 3, 4];
        cube[1, 2, 3] = 9;
        List<int> list = [4, 5, 6];
        Agree.On(device, 4, i =>
        {
            Span<int> row = stackalloc int[] { 1, 2, 3, 4, 5, 6 };
            Span<float> varying = stackalloc float[i + 1];
            varying.Fill(0.5f);
            row[..4].CopyTo(row[1..]);
            int[,] grid = { { 1, 2 }, { 3, 4 } };
            int sum = 0;
            foreach (int value in row[i..]) sum = (sum * 10) + value;
            foreach (int value in cube) sum += value;
            foreach (int value in list) sum += value;
            return (sum, varying[i], grid[i / 2, i % 2], cube.GetLength(i % 3), cube.Length, Constants[i % 3], Table.AsSpan(1)[i % 3], list[i % 3]);
        });
    }

    [Test]
    public static void EnumsNullablesAndStrings(Device device)
    {
        string[] words = ["one", "two", new string('o', 1) + "ne", ""];
        Agree.On(device, 4, i =>
        {
            int? maybe = i > 1 ? i : null;
            object? box = maybe;
            return (((Sides)i).HasFlag(Sides.Right), maybe + 1 ?? -1, (int?)box ?? -2, box is int, (int)(object)(DayOfWeek)i,
                words[i] switch { "one" => 1, "two" => 2, _ => 0 }, words[i].Length, "abcd"[i], Equals(words[i], "one"));
        });
    }

    [Test]
    public static void RecursionFinallyAndIterators(Device device) => Agree.On(device, 9, i =>
    {
        int log = 0;
        for (int k = 0; k < 3; k++)
        {
            try
            {
                try
                {
                    if (k == i) break;
                    if (k == 1) continue;
                    log += 5;
                }
                finally
                {
                    log *= 2;
                }
            }
            finally
            {
                log++;
            }
        }
        foreach (int odd in Odds(i)) log += odd;
        return (log, Fibonacci(i));
    });

    [Test]
    public static void StaticsAreReadAndWrittenAtEachLaunch(Device device)
    {
        for (int round = 1; round <= 2; round++)
        {
            counter = round;
            device.For(0, 100, i => Interlocked.Add(ref counter, Table[i % 4]));
            Check.Equal(round + (25 * 17), counter);
        }
    }

    [Test]
    public static void Atomics(Device device)
    {
        int[] narrow = [0, -1, 0];
        float[] real = [0];
        device.For(0, 64, i =>
        {
            Interlocked.Decrement(ref narrow[0]);
            Interlocked.And(ref narrow[1], ~(1 << (i % 8)));
            if (Interlocked.Exchange(ref narrow[2], 1) == 0) Interlocked.Add(ref narrow[0], 1000);
            for (float seen = real[0], found; (found = Interlocked.CompareExchange(ref real[0], seen + 1, seen)) != seen;) seen = found;
        });
        Check.Equal([936, ~255, 1], narrow);
        Check.Equal(64, real[0]);
    }

    private static void Swap<T>(ref T a, ref T b) => (a, b) = (b, a);

    private static double Twice(in double x) => 2 * x;

    private static int AreaOf<T>(T shape) where T : IShape => shape.Area;

    private static T Horner<T>(T x) where T : INumber<T> => (((x * x) + T.One) * x) + T.CreateTruncating(3);

    private static T Make<T>() where T : new() => new();

    private static int Apply(Func<int, int> first, Func<int, int> second) => second(first(-9));

    private static Link Prepend(Link? list) => new(6, list);

    private static void Replace(ref Link list, int value) => list = new(value, list);

    private static Func<int> Counter(int from) => () => ++from;

    private static int Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);

    private static IEnumerable<int> Odds(int below)
    {
        for (int k = 1; k < below; k += 2) yield return k;
    }

    private record struct Pair(int Count, double Weight);

    private readonly record struct Dot(int Size) : IShape
    {
        public int Area => -Size;
    }

    [StructLayout(LayoutKind.Explicit)]
    private struct Overlay
    {
        [FieldOffset(0)] public float Real;
        [FieldOffset(0)] public uint Bits;
    }

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    private struct Packed
    {
        public byte Tag;
        public double Value;
    }

    [InlineArray(4)]
    private struct Four
    {
        private int first;
    }

    private sealed record Named(int Id);

    private sealed record Link(int Value, Link? Next);

    private sealed class Counted
    {
        public int Count { get; } = 7;
    }

    private class Square(int side) : IShape
    {
        public virtual int Area => side * side;

        public int Add(int x) => x + side;

        public virtual T Scaled<T>(T by) where T : INumber<T> => by * T.CreateChecked(Area);
    }

    private sealed class Cube(int side) : Square(side)
    {
        public override int Area => 6 * base.Area;

        public override T Scaled<T>(T by) => -base.Scaled(by);
    }
}
