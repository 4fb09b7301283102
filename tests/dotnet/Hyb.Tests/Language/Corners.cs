using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;
using Hyb.Resolving;

namespace Hyb.Tests;

/// <summary>Where a device's objects differ most from .NET's, a kernel must be right or be refused.</summary>
public static class Corners
{
    private static int setByAnother;

    [Test]
    public static void StaticConstructorsRunFirst(Device device)
    {
        int[] seen = new int[1];
        device.For(0, 1, i => seen[i] = Setter.Read());
        Check.Equal(5, seen[0]);
    }

    [Test]
    public static unsafe void WritesThroughCastsComeBack(Device device)
    {
        int[] rounded = new int[2], punned = new int[2];
        device.For(0, 2, i =>
        {
            fixed (int* first = rounded) ((int*)((long)first / 4 * 4))[i] = 5;
        });
        device.For(0, 2, i => Unsafe.BitCast<Span<int>, Span<uint>>(punned)[i] = 3);
        Check.Equal([5, 5, 3, 3], rounded.Concat(punned));
    }

    [Test]
    public static void DelegatesOfABaseAndItsOverrideDiffer(Device device)
    {
        (Func<int, int> Plain, Func<int, int> Overridden) made = default;
        int[] results = new int[2];
        device.For(0, 1, i =>
        {
            made = new Derived().Both();
            (results[0], results[1]) = (made.Plain(i), made.Overridden(i));
        });
        Check.Equal((1, 100, 1, 100), (results[0], results[1], made.Plain!(0), made.Overridden!(0)));
    }

    [Test]
    public static void TextShowsAnObjectAsTheLaunchLeftIt(Device device)
    {
        string[][] texts = new string[1][];
        Note[][] notes = [[new()]];
        device.For(0, 1, i =>
        {
            notes[0][0].Number = 2;
            texts[i] = [$"{notes[0][0]}", "plain"];
        });
        Check.Equal(["Note { Number = 2 }", "plain"], texts[0]);
    }

    [Test]
    public static void ARefusedDelegateDoesNotStayWithTheKernel(Device device)
    {
        int[] values = [1, 2];
        Func<int, short>[] good = [_ => 0, _ => 1, _ => 2, _ => 3, _ => 4, _ => 5, _ => 6, _ => 7, _ => 8, _ => 9];
        foreach (Func<int, short> function in good)
        {
            Check.Throws<UnsupportedKernelException>(() => Agree.On(device, 1, _ => (short)values.Sum()), "no object or interface");
            Agree.On(device, 1, function);
        }
    }

    [Test]
    public static void WhatTheHostIsYetToMakeHasItsType(Device device) => Agree.On(device, 2, i =>
    {
        object made = i == 0 ? new CodedException() : $"{i}";
        return (made is Exception, made is string, made is IComparable, made.GetType() == typeof(CodedException));
    });

    [Test]
    public static void WhatWouldBeLostIsRefused(Device device)
    {
        int[] result = new int[1];
        void Refused(Action<int> body, string why) => Check.Throws<UnsupportedKernelException>(() => device.For(0, 1, body), why);
        Refused(i => throw new CodedException { Code = i }, "a field of an exception");
        Refused(i => result[i] = new CodedException().Message.Length, "get_Message");
        Refused(i => result[i] = Sse2.Add(Vector128.Create(i), Vector128.Create(1))[0], "Sse2.Add");
        Refused(i => result.AsSpan().Sort(), "MemoryExtensions.Sort cannot run in a kernel: it needs");
        Refused(async i => await Task.Yield(), "an async method cannot run in a kernel\n   in Corners.WhatWouldBeLostIsRefused at");
        Refused(i => Console.Out.Flush(), "Flush");
        Refused(i => result[i] = new Union { Real = 1, Rest = result }.Bits, "overlaps another field");
    }

    [Test]
    public static void ARefusalInDotNetsCodeHasTheUsersLine(Device device)
    {
        int[] values = [1];
        string message = Check.Throws<UnsupportedKernelException>(() => device.For(0, 1, i => values[i] = new Memory<int>(values).Length)).Message;
        Check.Contains("Corners.cs:", message.Split('\n')[0]);
        Check.Contains("in Corners.ARefusalInDotNetsCodeHasTheUsersLine at", message);
    }

    [Test]
    public static void CountingTakesNoFences()
    {
        // A fence that is left out leaves a NOP.
        static bool HasFences(Action<int> body) => Resolver.Resolve(new(body.Method, IsLoop: true)).Json.AsSpan().IndexOf("\"NOP\""u8) < 0;
        int[] counts = new int[2];
        Check.True(!HasFences(i => Interlocked.Increment(ref counts[i])));
        Check.True(HasFences(i => counts[1] = Interlocked.Increment(ref counts[i])));
    }

    [StructLayout(LayoutKind.Explicit)]
    private struct Union
    {
        [FieldOffset(0)] public int Bits;
        [FieldOffset(0)] public float Real;
        [FieldOffset(8)] public int[] Rest;
    }

    private static class Setter
    {
        static Setter() => setByAnother = 5;

        public static int Read() => setByAnother;
    }

    private sealed class CodedException : Exception
    {
        public int Code;
    }

    private class Base
    {
        public virtual int Step(int x) => x + 1;
    }

    private sealed class Derived : Base
    {
        public override int Step(int x) => x + 100;

        public (Func<int, int>, Func<int, int>) Both() => (base.Step, ((Base)this).Step);
    }

    private sealed record Note
    {
        public int Number { get; set; }
    }
}
