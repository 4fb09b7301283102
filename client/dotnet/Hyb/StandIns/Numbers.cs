using System.Diagnostics;
using System.Numerics;
using System.Reflection;
using System.Runtime.Intrinsics.Arm;
using System.Runtime.Intrinsics.X86;
using Hyb.Resolving;
using Hybridizer.Runtime.CUDAImports;

namespace Hyb.StandIns;

/// <summary>The methods of <see cref="Math"/> and <see cref="MathF"/> that are C's functions.</summary>
internal static class MathIntrinsics
{
    private static readonly Dictionary<string, string> Functions = new(
        "Acos Acosh Asin Asinh Atan Atanh Atan2 Cbrt CopySign Cos Cosh Exp Floor Log Log2 Log10 Pow Sin Sinh Sqrt Tan Tanh"
            .Split(' ').ToDictionary(name => name, name => name.ToLowerInvariant()))
    {
        ["Abs"] = "fabs",
        ["Ceiling"] = "ceil",
        ["FusedMultiplyAdd"] = "fma",
        ["Round"] = "rint",
        ["Truncate"] = "trunc",
    };

    public static string? NameOf(MemberInfo member)
    {
        if (member is not MethodInfo method || (member.DeclaringType != typeof(Math) && member.DeclaringType != typeof(MathF))) return null;
        Type real = method.ReturnType;
        Type[] parameters = Members.ParametersOf(method);
        if ((real != typeof(float) && real != typeof(double)) || parameters.Any(type => type != real)) return null;
        // The logarithm to a base is .NET's own.
        if ((method.Name == "Log" && parameters.Length == 2) || !Functions.TryGetValue(method.Name, out string? name)) return null;
        return real == typeof(float) ? name + "f" : name;
    }
}

[StandsFor(typeof(Math)), StandsFor(typeof(MathF)), StandsFor(typeof(float)), StandsFor(typeof(double))]
internal static unsafe class Reals
{
    // As .NET does on this host.
    private static readonly bool Fuses = Fma.IsSupported || AdvSimd.IsSupported;

    public static (double, double) SinCos(double x) => (Math.Sin(x), Math.Cos(x));

    public static (float, float) SinCos(float x) => (MathF.Sin(x), MathF.Cos(x));

    [IntrinsicFunction("modf")] public static double ModF(double x, double* whole) => throw new UnreachableException();

    [IntrinsicFunction("modff")] public static float ModF(float x, float* whole) => throw new UnreachableException();

    public static double MultiplyAddEstimate(double a, double b, double c) => Fuses ? Math.FusedMultiplyAdd(a, b, c) : (a * b) + c;

    public static float MultiplyAddEstimate(float a, float b, float c) => Fuses ? MathF.FusedMultiplyAdd(a, b, c) : (a * b) + c;

    public static double ReciprocalEstimate(double x) => 1 / x;

    public static float ReciprocalEstimate(float x) => 1 / x;

    [IntrinsicFunction("rsqrt")] public static double ReciprocalSqrtEstimate(double x) => throw new UnreachableException();

    [IntrinsicFunction("rsqrtf")] public static float ReciprocalSqrtEstimate(float x) => throw new UnreachableException();

    public static T ConvertToIntegerNative<T>(double x) where T : IBinaryInteger<T> => T.CreateSaturating(x);

    public static T ConvertToIntegerNative<T>(float x) where T : IBinaryInteger<T> => T.CreateSaturating(x);
}

[StandsFor(typeof(Half))]
internal static class Halves
{
    [IntrinsicFunction("__float2half_rn")] public static Half OpExplicit(float x) => throw new UnreachableException();

    [IntrinsicFunction("__half2float")] public static float OpExplicit(Half x) => throw new UnreachableException();
}

[StandsFor(typeof(BitOperations))]
internal static class Bits
{
    [IntrinsicFunction("__popc")] public static int PopCount(uint x) => throw new UnreachableException();

    [IntrinsicFunction("__popcll")] public static int PopCount(ulong x) => throw new UnreachableException();

    [IntrinsicFunction("__clz")] public static int LeadingZeroCount(uint x) => throw new UnreachableException();

    [IntrinsicFunction("__clzll")] public static int LeadingZeroCount(ulong x) => throw new UnreachableException();

    public static int TrailingZeroCount(uint x) => PopCount(~x & (x - 1));

    public static int TrailingZeroCount(ulong x) => PopCount(~x & (x - 1));

    public static int Log2(uint x) => 31 ^ LeadingZeroCount(x | 1);

    public static int Log2(ulong x) => 63 ^ LeadingZeroCount(x | 1);
}
