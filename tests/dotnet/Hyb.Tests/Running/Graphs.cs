using System.Runtime.CompilerServices;

namespace Hyb.Tests.Running;

/// <summary>Objects on their way to a device and back.</summary>
public static class Graphs
{
    private static int launches;
    private static int? answer;
    private static int[] table = [];

    private interface IStep
    {
        int Apply(int x);
    }

    [Test]
    public static void WhatIsReachedTwiceIsOne(Device device)
    {
        foreach (int length in new[] { 3, 300_000 })
        {
            int[] data = new int[length], alias = data, none = [], alsoNone = new int[length - length];
            Link one = new() { Data = data }, same = one;
            bool[] equal = new bool[3];
            device.For(0, 1, _ =>
            {
                alias[^1] = 5;
                one.Value = same.Data![^1] + 1;
                (equal[0], equal[1], equal[2]) = (one == same, data == one.Data, none == alsoNone);
            });
            Check.Equal((5, 6), (data[^1], one.Value));
            Check.Equal([true, true, false], equal);
        }
    }

    [Test]
    public static void LongChainsGoBothWays(Device device)
    {
        const int Length = 30_000;
        Link ring = new(), made = new();
        Link last = ring;
        for (int i = 1; i < Length; i++) last = last.Next = new() { Value = i };
        last.Next = ring;
        device.For(0, 1, _ =>
        {
            for (Link link = ring.Next!; link != ring; link = link.Next!) made.Next = new() { Value = -link.Value++, Next = made.Next ?? ring };
        });
        Link each = made.Next!;
        for (int i = Length - 1; i > 0; i--, each = each.Next!) Check.Equal(-i, each.Value);
        Check.True(each == ring && last.Value == Length);
    }

    [Test]
    public static void StructsCarryReferences(Device device)
    {
        Mixed[] all = [.. Enumerable.Range(0, 3).Select(i => new Mixed { Tag = (byte)i, Name = new('x', i), Pair = (i, new() { Value = 10 * i }), Maybe = i == 1 ? null : i })];
        for (int i = 0; i < 3; i++) all[i].Rows[2] = [i, 0];
        int[] kept = all[1].Rows[2];
        device.For(0, 3, i =>
        {
            ref Mixed mixed = ref all[i];
            mixed.Rows[2][1] = mixed.Tag + mixed.Name.Length + mixed.Pair.Link.Value + (mixed.Maybe ?? 100);
            mixed.Rows[0] = mixed.Rows[2];
            mixed.Pair.Weight *= 2;
            mixed.Maybe = i == 0 ? null : 7;
        });
        Check.Equal([[0, 0], [1, 112], [2, 26]], all.Select(mixed => mixed.Rows[0]));
        Check.Equal([(0, null), (2, 7), (4, 7)], all.Select(mixed => (mixed.Pair.Weight, mixed.Maybe)));
        Check.True(all[1].Rows[0] == kept && all[1].Rows[1] is null);
    }

    [Test]
    public static void JaggedArraysHoldRowsOfAnySize(Device device)
    {
        byte[]?[] rows = [.. Enumerable.Range(0, 3000).Select(i => i == 1 ? null : new byte[i % 500 == 2 ? 400_001 : i % 37])];
        device.For(0, rows.Length, i =>
        {
            if (rows[i] is { Length: > 0 } row) row[^1] = (byte)(i | 1);
        });
        Check.Equal(rows.Select((row, i) => row is { Length: > 0 } ? (byte)(i | 1) : 0), rows.Select(row => row?.Sum(value => value) ?? 0));
    }

    [Test]
    public static void EachLaunchBringsItsOwnClassesAndDelegates(Device device)
    {
        int[] values = [1];
        void Map(IStep step, Func<int, int> after) => device.For(0, 1, i => values[i] = after(step.Apply(values[i])));
        IStep counter = new Counter();
        int offset = 100;
        Map(new Twice(new Twice(counter)), Math.Abs);
        Check.Equal(5, values[0]);
        Map(counter, x => x + offset);
        Check.Equal(106, values[0]);
        Map(new Twice(counter), counter.Apply);
        Check.Equal(109, values[0]);
        Map(new Twice(counter), Math.Abs);
        Check.Equal((111, 10), (values[0], ((Counter)counter).Calls));
    }

    [Test]
    public static void StaticsAreReadAtEachLaunchAndWrittenBack(Device device)
    {
        static void Step(int i) => (answer, table[1]) = (answer is null ? table[0] : null, ++launches);
        (launches, answer, table) = (0, null, [42, 0]);
        device.For(0, 1, Step);
        Check.Equal((1, 42, 1), (launches, answer, table[1]));
        (launches, table) = (10, [0, 0]);
        device.For(0, 1, Step);
        Check.Equal((11, null, 11), (launches, answer, table[1]));
    }

    [Test]
    public static void WhatAKernelMakesComesBack(Device device)
    {
        Link host = new() { Value = 3 };
        object?[] objects = new object?[3];
        int[][] arrays = new int[3][];
        Link[][,] grids = new Link[1][,];
        Func<int, int>[] calls = new Func<int, int>[1];
        device.For(0, 1, i =>
        {
            (objects[0], objects[1], objects[2]) = (host.Value * 1.5, $"value {host.Value}", host);
            arrays[0] = new int[i];
            arrays[1] = arrays[2] = [7, host.Value];
            grids[0] = new Link[2, 3];
            grids[0][1, 2] = new() { Next = host };
            calls[0] = x => x + i + host.Value;
        });
        Check.Equal([4.5, "value 3", host], objects);
        Check.Equal([[], [7, 3], [7, 3]], arrays);
        Check.True(arrays[1] == arrays[2] && grids[0][1, 2].Next == host && grids[0][0, 0] is null);
        Check.Equal(13, calls[0](10));
    }

    [Test]
    public static void ResultsAndLinesSurviveAFault(Device device)
    {
        int[] small = new int[2], large = new int[100_000];
        string printed = Check.Printed(() => Check.Throws<InvalidOperationException>(() => device.For(0, 1, i =>
        {
            small[1] = large[^1] = 9;
            for (int line = 0; line < 3; line++) Console.WriteLine($"line {line}");
            throw new InvalidOperationException($"at {i}");
        }), "at 0"));
        Check.Equal((9, 9, "line 0\nline 1\nline 2\n"), (small[1], large[^1], printed));
    }

    [Test]
    public static void TheHeapHasTheSizeThatIsSet(Device device)
    {
        long[][] rows = new long[4][];
        void Fill() => device.For(0, 4, i => rows[i] = new long[1000 + i]);
        device.HeapBytes = 20_000;
        Check.Throws<OutOfMemoryException>(Fill);
        device.HeapBytes = 40_000;
        Fill();
        Check.Equal([1000, 1001, 1002, 1003], rows.Select(row => row.Length));
    }

    [Test]
    public static unsafe void WhatCannotGoIsNamed(Device device)
    {
        int[] result = [0];
        Holder[] holders = [new(), new()];
        void Launch() => device.For(0, 1, i => result[0] = holders[i].Count);
        void Refused(Holder holder, string message)
        {
            holders[1] = holder;
            Check.Throws<UnsupportedKernelException>(Launch, message);
        }
        Action one = static () => { };
        int local = 0;
        Refused(new() { Call = one + one }, "'holders[1].Call' cannot go to a device: it is a delegate with several methods");
        Refused(new() { Table = (int[,])Array.CreateInstance(typeof(int), [1, 1], [0, 1]) }, "'holders[1].Table' cannot go to a device: it is an array whose lower bound");
        Refused(new() { Pointer = &local }, "'holders[1].Pointer' cannot go to a device: it points to the host's memory");
        Refused(new() { Any = result }, "'holders[1].Any' cannot go to a device: it holds a System.Int32[] as a System.Object");
        Refused(new() { Any = one }, "'holders[1].Any' cannot go to a device: it holds a System.Action as a System.Object");
        Refused(new() { Many = new int[1][] }, "'holders[1].Many' cannot go to a device: it holds a System.Int32[][] as a System.Object[]");
        Action<int> body = i => result[i] = 1;
        Check.Throws<UnsupportedKernelException>(() => device.For(0, 1, body + body), "'body' cannot go to a device");

        // A field that the kernel does not use stays behind.
        holders[1] = new() { Unused = one + one };
        Launch();
        Check.Equal(5, result[0]);
    }

    [Test]
    public static void AStoreOfTheWrongClassNeverReachesTheHost(Device device)
    {
        string[] names = ["a"];
        object[] objects = names;
        Link link = new();
        Check.Throws<ArrayTypeMismatchException>(() => device.For(0, 1, i => objects[i] = link));
        Check.Equal(["a"], names);
    }

    private struct Mixed
    {
        public byte Tag;
        public string Name;
        public (double Weight, Link Link) Pair;
        public ThreeRows Rows;
        public int? Maybe;
    }

    [InlineArray(3)]
    private struct ThreeRows
    {
        private int[] first;
    }

    private struct Counter : IStep
    {
        public int Calls;

        public int Apply(int x)
        {
            Calls++;
            return x + 1;
        }
    }

    private sealed class Twice(IStep inner) : IStep
    {
        public int Apply(int x) => inner.Apply(inner.Apply(x));
    }

    private sealed class Link
    {
        public int Value { get; set; }

        public int[]? Data { get; init; }

        public Link? Next { get; set; }
    }

    private sealed unsafe class Holder
    {
        public Action? Call { get; init; }

        public Action? Unused { get; init; }

        public int[,]? Table { get; init; }

        public int* Pointer { get; init; }

        public object? Any { get; init; }

        public object[]? Many { get; init; }

        public int Count => (Call is null ? 1 : 0) + (Table is null ? 1 : 0) + (Pointer is null ? 1 : 0) + (Any is null ? 1 : 0) + (Many is null ? 1 : 0);
    }
}
