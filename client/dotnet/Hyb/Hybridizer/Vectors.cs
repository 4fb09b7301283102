namespace Hybridizer.Runtime.CUDAImports;

// CUDA's vector types. Arithmetic is by component, and a number stands for a vector of its copies.

[IntrinsicType("float2")]
public struct float2(float x, float y)
{
    public float x = x, y = y;

    public static float2 make_float2(float x, float y) => new(x, y);
    public static implicit operator float2(float all) => new(all, all);
    public static float2 operator -(float2 a) => new(-a.x, -a.y);
    public static float2 operator +(float2 a, float2 b) => new(a.x + b.x, a.y + b.y);
    public static float2 operator -(float2 a, float2 b) => new(a.x - b.x, a.y - b.y);
    public static float2 operator *(float2 a, float2 b) => new(a.x * b.x, a.y * b.y);
    public static float2 operator /(float2 a, float2 b) => new(a.x / b.x, a.y / b.y);
}

[IntrinsicType("float3")]
public struct float3(float x, float y, float z)
{
    public float x = x, y = y, z = z;

    public static float3 make_float3(float x, float y, float z) => new(x, y, z);
    public static implicit operator float3(float all) => new(all, all, all);
    public static float3 operator -(float3 a) => new(-a.x, -a.y, -a.z);
    public static float3 operator +(float3 a, float3 b) => new(a.x + b.x, a.y + b.y, a.z + b.z);
    public static float3 operator -(float3 a, float3 b) => new(a.x - b.x, a.y - b.y, a.z - b.z);
    public static float3 operator *(float3 a, float3 b) => new(a.x * b.x, a.y * b.y, a.z * b.z);
    public static float3 operator /(float3 a, float3 b) => new(a.x / b.x, a.y / b.y, a.z / b.z);
}

[IntrinsicType("float4")]
public struct float4(float x, float y, float z, float w)
{
    public float x = x, y = y, z = z, w = w;

    public static float4 make_float4(float x, float y, float z, float w) => new(x, y, z, w);
    public static implicit operator float4(float all) => new(all, all, all, all);
    public static float4 operator -(float4 a) => new(-a.x, -a.y, -a.z, -a.w);
    public static float4 operator +(float4 a, float4 b) => new(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
    public static float4 operator -(float4 a, float4 b) => new(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w);
    public static float4 operator *(float4 a, float4 b) => new(a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w);
    public static float4 operator /(float4 a, float4 b) => new(a.x / b.x, a.y / b.y, a.z / b.z, a.w / b.w);
}

[IntrinsicType("double2")]
public struct double2(double x, double y)
{
    public double x = x, y = y;

    public static double2 make_double2(double x, double y) => new(x, y);
    public static implicit operator double2(double all) => new(all, all);
    public static double2 operator -(double2 a) => new(-a.x, -a.y);
    public static double2 operator +(double2 a, double2 b) => new(a.x + b.x, a.y + b.y);
    public static double2 operator -(double2 a, double2 b) => new(a.x - b.x, a.y - b.y);
    public static double2 operator *(double2 a, double2 b) => new(a.x * b.x, a.y * b.y);
    public static double2 operator /(double2 a, double2 b) => new(a.x / b.x, a.y / b.y);
}

[IntrinsicType("int2")]
public struct int2(int x, int y)
{
    public int x = x, y = y;

    public static int2 make_int2(int x, int y) => new(x, y);
    public static implicit operator int2(int all) => new(all, all);
    public static int2 operator -(int2 a) => new(-a.x, -a.y);
    public static int2 operator +(int2 a, int2 b) => new(a.x + b.x, a.y + b.y);
    public static int2 operator -(int2 a, int2 b) => new(a.x - b.x, a.y - b.y);
    public static int2 operator *(int2 a, int2 b) => new(a.x * b.x, a.y * b.y);
    public static int2 operator /(int2 a, int2 b) => new(a.x / b.x, a.y / b.y);
}

[IntrinsicType("int3")]
public struct int3(int x, int y, int z)
{
    public int x = x, y = y, z = z;

    public static int3 make_int3(int x, int y, int z) => new(x, y, z);
    public static implicit operator int3(int all) => new(all, all, all);
    public static int3 operator -(int3 a) => new(-a.x, -a.y, -a.z);
    public static int3 operator +(int3 a, int3 b) => new(a.x + b.x, a.y + b.y, a.z + b.z);
    public static int3 operator -(int3 a, int3 b) => new(a.x - b.x, a.y - b.y, a.z - b.z);
    public static int3 operator *(int3 a, int3 b) => new(a.x * b.x, a.y * b.y, a.z * b.z);
    public static int3 operator /(int3 a, int3 b) => new(a.x / b.x, a.y / b.y, a.z / b.z);
}

[IntrinsicType("int4")]
public struct int4(int x, int y, int z, int w)
{
    public int x = x, y = y, z = z, w = w;

    public static int4 make_int4(int x, int y, int z, int w) => new(x, y, z, w);
    public static implicit operator int4(int all) => new(all, all, all, all);
    public static int4 operator -(int4 a) => new(-a.x, -a.y, -a.z, -a.w);
    public static int4 operator +(int4 a, int4 b) => new(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w);
    public static int4 operator -(int4 a, int4 b) => new(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w);
    public static int4 operator *(int4 a, int4 b) => new(a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w);
    public static int4 operator /(int4 a, int4 b) => new(a.x / b.x, a.y / b.y, a.z / b.z, a.w / b.w);
}

[IntrinsicType("uint2")]
public struct uint2(uint x, uint y)
{
    public uint x = x, y = y;

    public static uint2 make_uint2(uint x, uint y) => new(x, y);
}

[IntrinsicType("uint3")]
public struct uint3(uint x, uint y, uint z)
{
    public uint x = x, y = y, z = z;

    public static uint3 make_uint3(uint x, uint y, uint z) => new(x, y, z);
}

[IntrinsicType("uint4")]
public struct uint4(uint x, uint y, uint z, uint w)
{
    public uint x = x, y = y, z = z, w = w;

    public static uint4 make_uint4(uint x, uint y, uint z, uint w) => new(x, y, z, w);
}

[IntrinsicType("long2")]
public struct long2(long x, long y)
{
    public long x = x, y = y;

    public static long2 make_long2(long x, long y) => new(x, y);
}

[IntrinsicType("short2")]
public struct short2(short x, short y)
{
    public short x = x, y = y;

    public static short2 make_short2(short x, short y) => new(x, y);
}

[IntrinsicType("short4")]
public struct short4(short x, short y, short z, short w)
{
    public short x = x, y = y, z = z, w = w;

    public static short4 make_short4(short x, short y, short z, short w) => new(x, y, z, w);
}

[IntrinsicType("char4")]
public struct char4(sbyte x, sbyte y, sbyte z, sbyte w)
{
    public sbyte x = x, y = y, z = z, w = w;

    public static char4 make_char4(sbyte x, sbyte y, sbyte z, sbyte w) => new(x, y, z, w);
}

[IntrinsicType("uchar2")]
public struct uchar2(byte x, byte y)
{
    public byte x = x, y = y;

    public static uchar2 make_uchar2(byte x, byte y) => new(x, y);
}

[IntrinsicType("uchar4")]
public struct uchar4(byte x, byte y, byte z, byte w)
{
    public byte x = x, y = y, z = z, w = w;

    public static uchar4 make_uchar4(byte x, byte y, byte z, byte w) => new(x, y, z, w);
}

public struct dim3(int x, int y = 1, int z = 1)
{
    public int x = x, y = y, z = z;
}
