namespace Hybridizer.Runtime.CUDAImports;

/// <summary>CUDA's name for a <see cref="Half"/>.</summary>
[IntrinsicType("__half"), IntrinsicInclude("cuda_fp16.h")]
public readonly struct half(Half value)
{
    private readonly Half value = value;

    public half(float value) : this((Half)value) { }

    public static implicit operator half(Half value) => new(value);
    public static explicit operator half(float value) => new(value);
    public static explicit operator Half(half a) => a.value;
    public static explicit operator float(half a) => (float)a.value;
    public static half operator -(half a) => -a.value;
    public static half operator +(half a, half b) => a.value + b.value;
    public static half operator -(half a, half b) => a.value - b.value;
    public static half operator *(half a, half b) => a.value * b.value;
    public static half operator /(half a, half b) => a.value / b.value;
    public static bool operator <(half a, half b) => a.value < b.value;
    public static bool operator >(half a, half b) => a.value > b.value;
    public static bool operator <=(half a, half b) => a.value <= b.value;
    public static bool operator >=(half a, half b) => a.value >= b.value;

    public override string ToString() => $"{value}";
}

/// <summary>Two halves. Arithmetic is by component.</summary>
[IntrinsicType("__half2"), IntrinsicInclude("cuda_fp16.h")]
public struct half2(half x, half y)
{
    public half x = x, y = y;

    public half2(float x, float y) : this(new half(x), new half(y)) { }

    public static half2 operator -(half2 a) => new(-a.x, -a.y);
    public static half2 operator +(half2 a, half2 b) => new(a.x + b.x, a.y + b.y);
    public static half2 operator -(half2 a, half2 b) => new(a.x - b.x, a.y - b.y);
    public static half2 operator *(half2 a, half2 b) => new(a.x * b.x, a.y * b.y);
    public static half2 operator /(half2 a, half2 b) => new(a.x / b.x, a.y / b.y);
}
