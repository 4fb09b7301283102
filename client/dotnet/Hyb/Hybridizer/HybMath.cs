namespace Hybridizer.Runtime.CUDAImports;

/// <summary><see cref="MathF"/>, under an older name.</summary>
public static class HybMath
{
    public static float Abs(float x) => MathF.Abs(x);
    public static float Acos(float x) => MathF.Acos(x);
    public static float Asin(float x) => MathF.Asin(x);
    public static float Atan(float x) => MathF.Atan(x);
    public static float Ceiling(float x) => MathF.Ceiling(x);
    public static float Cos(float x) => MathF.Cos(x);
    public static float Cosh(float x) => MathF.Cosh(x);
    public static float Exp(float x) => MathF.Exp(x);
    public static float Floor(float x) => MathF.Floor(x);
    public static float Log(float x) => MathF.Log(x);
    public static float Log10(float x) => MathF.Log10(x);
    public static float Round(float x) => MathF.Round(x);
    public static float Sin(float x) => MathF.Sin(x);
    public static float Sinh(float x) => MathF.Sinh(x);
    public static float Sqrt(float x) => MathF.Sqrt(x);
    public static float Tan(float x) => MathF.Tan(x);
    public static float Tanh(float x) => MathF.Tanh(x);
    public static float Atan2(float a, float b) => MathF.Atan2(a, b);
    public static float Max(float a, float b) => MathF.Max(a, b);
    public static float Min(float a, float b) => MathF.Min(a, b);
    public static float Pow(float a, float b) => MathF.Pow(a, b);

    [IntrinsicFunction("rsqrtf")]
    public static float Rsqrt(float x) => 1 / MathF.Sqrt(x);
}
