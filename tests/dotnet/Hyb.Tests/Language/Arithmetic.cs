using System.Numerics;

namespace Hyb.Tests;

public static class Arithmetic
{
    private static readonly int[] Ints = [0, 1, -1, 7, -13, 31, 32, 33, 300, int.MaxValue, int.MinValue];
    private static readonly long[] Longs = [0, 1, -1, 63, 64, -77, 1L << 32, 0x0020_0000_2000_0001, long.MaxValue, long.MinValue];

    private static readonly double[] Reals =
        [0, -0.0, 0.5, -1.5, 2.5, 0.1, 300.7, -40000.25, 3e9, -3e10, 1e19, 1e30, double.NaN, double.PositiveInfinity, double.NegativeInfinity];

    private static readonly float[] Floats = [.. Reals.Select(x => (float)x)];

    [Test]
    public static void IntegersWrapAndShiftsAreMasked(Device device)
    {
        Agree.On(device, Ints, (a, b) => (a + b, a - b, a * b, -a, a << b, a >> b, a >>> b, (byte)a + (sbyte)b, (uint)a > (uint)b, (ulong)(uint)a + (ulong)b));
        Agree.On(device, Longs, (a, b) => (a * b, a << (int)b, a >> (int)b, (int)a, (ulong)a / ((ulong)b | 1), (float)(ulong)a, (double)(ulong)a, (float)a));
    }

    [Test]
    public static void FloatsSaturateIntoIntegers(Device device)
    {
        Agree.On(device, Reals, (x, _) => ((int)x, (uint)x, (long)x, (ulong)x, (byte)x, (short)x, (char)x, (float)x));
        Agree.On(device, Floats, (x, _) => ((int)x, (uint)x, (long)x, (ulong)x, (sbyte)x, (ushort)x, (Half)x));
    }

    [Test]
    public static void NothingIsFusedAndNaNIsUnordered(Device device)
    {
        Agree.On(device, Reals, (x, y) => ((x * y) + 0.1, x / y, x % y, x < y, !(x >= y), x <= y ? 1 : 2, x != y, x.CompareTo(y)));
        Agree.On(device, Floats, (x, y) => ((x * 0.3f) - y, x / y, x % y, x > y ? 1 : 2, MathF.FusedMultiplyAdd(x, 0.3f, y)));
    }

    [Test]
    public static void ExactMath(Device device)
    {
        Agree.On(device, Reals, (x, y) => (Math.Max(x, y), Math.Min(x, y), Math.Round(x), Math.Round(x, MidpointRounding.AwayFromZero), Math.Round(x, 1),
            Math.Floor(x), Math.Ceiling(x), Math.Truncate(x), Math.Sqrt(x), Math.Abs(x), Math.Clamp(x, -1, 1), double.IsFinite(x), Math.ScaleB(x, 3), Math.BitIncrement(x)));
        Agree.On(device, Floats, (x, y) => (MathF.Max(x, y), float.MinNumber(x, y), MathF.Round(x), MathF.Sqrt(x), float.Lerp(x, y, 0.3f), float.IsNaN(x), MathF.ILogB(x)));
        Agree.On(device, Longs, (a, b) => (Math.Max(a, b), Math.Sign(a), Math.BigMul(a, b), Math.DivRem(a, 7), (Int128)a * b, int.CreateSaturating(a)));
    }

    [Test]
    public static void InexactMathIsClose(Device device)
    {
        static double[] All(double x) =>
            [Math.Sin(x), Math.Cos(x), Math.Exp(x), Math.Log(x), Math.Log(x, 3), Math.Pow(x, 1.7), Math.Atan2(x, 2), Math.Tanh(x), Math.Cbrt(x), Math.SinCos(x).Cos];

        double[][] results = new double[20][];
        device.For(0, results.Length, i => results[i] = All(0.37 * (i + 1)));
        foreach ((int i, double[] row) in results.Index()) Check.True(All(0.37 * (i + 1)).Zip(row, (a, b) => Math.Abs((a - b) / a)).Max() < 1e-14);
    }

    [Test]
    public static void Bits(Device device) => Agree.On(device, Longs, (a, b) => (BitOperations.PopCount((ulong)a), BitOperations.LeadingZeroCount((uint)a),
        BitOperations.TrailingZeroCount(a), BitOperations.TrailingZeroCount((int)a), BitOperations.Log2((ulong)a), BitOperations.RotateLeft((uint)a, (int)b),
        BitOperations.RoundUpToPowerOf2((uint)a), long.LeadingZeroCount(a), BitConverter.DoubleToInt64Bits(a), System.Buffers.Binary.BinaryPrimitives.ReverseEndianness(a)));

    [Test]
    public static void HalvesAndComplexNumbers(Device device)
    {
        Agree.On(device, Floats, (x, y) => (((Half)x * (Half)y) + Half.One, (Half)x < (Half)y, (double)(Half)(double)x));
        Agree.On(device, [0.5, -1.25, 3, 1e-3], (x, y) => ((new Complex(x, y) * new Complex(y, 2)) + 1, new Complex(x, 1) / new Complex(y, x), Complex.Conjugate(x)));
    }

    [Test]
    public static void Vectors(Device device)
    {
        Vector3[] points = [new(1, 2, 3), new(-0.3f, 0.7f, 1e3f), new(0.1f, 0.2f, -0.3f)];
        Agree.On(device, points, (a, b) => (a + (b * 2), Vector3.Dot(a, b), Vector3.Cross(a, b), Vector3.Normalize(a), Vector3.Distance(a, b), Vector3.Min(a, -b), a == b));
        Agree.On(device, points, (a, b) => (new Vector4(a, 1) / new Vector4(b, 3), new Vector2(a.X, b.Y).Length(), Vector4.Dot(new(a, 2), new(b, 0.1f)), Vector3.Lerp(a, b, 0.3f)));
    }

    [Test]
    public static void MatricesAndQuaternions(Device device)
    {
        Matrix4x4 turn = Matrix4x4.CreateRotationY(0.3f) * Matrix4x4.CreateTranslation(1, 2, 3);
        Quaternion spin = Quaternion.CreateFromYawPitchRoll(0.1f, 0.2f, 0.3f);
        Agree.On(device, 4, i => (Vector3.Transform(new(i, 2, 0.5f), turn), Quaternion.Conjugate(spin) * i));
    }

    [Test]
    public static void OverflowAndDivisionThrow(Device device)
    {
        int least = int.MinValue, zero = 0;
        double large = 3e9;
        Agree.OnFaults(device, 16, i => i switch
        {
            0 => 1 / zero,
            1 => least / (zero - 1),
            2 => least % (zero - 1),
            3 => checked(least - 1),
            4 => checked(least + 1),
            5 => checked((uint)least),
            6 => checked((int)large),
            7 => checked((uint)large),
            8 => checked((long)(large / zero)),
            9 => checked((long)least * least * 2),
            10 => checked((long)least * least * -2),
            11 => checked((uint)zero - 1),
            12 => Math.Abs(least),
            13 => Math.Sign(zero / (double)zero),
            14 => checked((byte)(zero - 0.9)),
            _ => Math.Clamp(i, 3, zero),
        });
    }
}
