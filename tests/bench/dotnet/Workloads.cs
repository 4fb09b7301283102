using System.Numerics;

namespace Hyb.Bench;

/// <summary>A loop that .NET and a device both run.</summary>
/// <param name="Name">Its row.</param>
/// <param name="Result">What it fills, with an element for each index.</param>
/// <param name="Body">It reads nothing of the result.</param>
internal sealed record Workload(string Name, float[] Result, Action<int> Body);

/// <summary>Compute-bound loops, written as for <c>Parallel.For</c>.</summary>
internal static class Workloads
{
    public static IEnumerable<Workload> All() => [Mandelbrot(), Options(), Product(), Bodies(), MonteCarlo(), NearestCentre(), Filter(), Spectrum()];

    public static float[] Noise(int length, float from = 0, float to = 1)
    {
        Random random = new(length);
        return [.. Enumerable.Range(0, length).Select(_ => from + ((to - from) * random.NextSingle()))];
    }

    public static Workload Product()
    {
        int n = 512;
        float[] a = Noise(n * n), b = Noise(n * n, -1), c = new float[n * n];
        return new("product", c, i =>
        {
            int row = i / n, column = i % n;
            float sum = 0;
            for (int k = 0; k < n; k++) sum += a[(row * n) + k] * b[(k * n) + column];
            c[i] = sum;
        });
    }

    private static Workload Mandelbrot()
    {
        int side = 1024, limit = 256;
        float[] counts = new float[side * side];
        return new("mandelbrot", counts, i =>
        {
            float cx = (i % side * 3f / side) - 2, cy = (i / side * 3f / side) - 1.5f, x = 0, y = 0;
            int count = 0;
            for (; count < limit && (x * x) + (y * y) <= 4; count++) (x, y) = ((x * x) - (y * y) + cx, (2 * x * y) + cy);
            counts[i] = count;
        });
    }

    // The mean price of a call over a range of volatilities, by Black and Scholes.
    private static Workload Options()
    {
        static float Normal(float d)
        {
            float k = 1 / (1 + (0.2316419f * MathF.Abs(d)));
            float tail = 0.39894228f * MathF.Exp(-0.5f * d * d) * k * (0.31938153f + (k * (-0.35656378f + (k * (1.7814779f + (k * (-1.821256f + (k * 1.3302745f))))))));
            return d > 0 ? 1 - tail : tail;
        }
        int count = 1 << 17, steps = 16;
        float[] spot = Noise(count, 20, 30), strike = Noise(count + 1, 15, 35), years = Noise(count + 2, 0.25f, 5), price = new float[count];
        return new("options", price, i =>
        {
            float sum = 0;
            for (int step = 1; step <= steps; step++)
            {
                float volatility = 0.1f + (0.02f * step), rate = 0.002f * step, spread = volatility * MathF.Sqrt(years[i]);
                float discounted = strike[i] * MathF.Exp(-rate * years[i]), d = (MathF.Log(spot[i] / discounted) / spread) + (spread / 2);
                sum += (spot[i] * Normal(d)) - (discounted * Normal(d - spread));
            }
            price[i] = sum / steps;
        });
    }

    private static Workload Bodies()
    {
        Vector3[] places = [.. Noise(3 * 4096).Chunk(3).Select(xyz => new Vector3(xyz))];
        float[] pull = new float[places.Length];
        return new("bodies", pull, i =>
        {
            Vector3 sum = Vector3.Zero;
            foreach (Vector3 other in places)
            {
                Vector3 to = other - places[i];
                float inverse = 1 / MathF.Sqrt(to.LengthSquared() + 0.01f);
                sum += to * (inverse * inverse * inverse);
            }
            pull[i] = sum.Length();
        });
    }

    private static Workload MonteCarlo()
    {
        int draws = 500;
        float[] hits = new float[1 << 15];
        return new("monte_carlo", hits, i =>
        {
            Xorshift random = new(((uint)i * 2654435761) | 1);
            int inside = 0;
            for (int draw = 0; draw < draws; draw++)
            {
                float x = random.Next(), y = random.Next();
                if ((x * x) + (y * y) < 1) inside++;
            }
            hits[i] = inside;
        });
    }

    private static Workload NearestCentre()
    {
        int count = 1 << 16, dimensions = 16, centres = 64;
        float[] points = Noise(count * dimensions), means = Noise(centres * dimensions), nearest = new float[count];
        return new("nearest_centre", nearest, i =>
        {
            float least = float.MaxValue;
            int best = 0;
            for (int centre = 0; centre < centres; centre++)
            {
                float distance = 0;
                for (int d = 0; d < dimensions; d++)
                {
                    float gap = points[(d * count) + i] - means[(centre * dimensions) + d];
                    distance += gap * gap;
                }
                if (distance < least) (least, best) = (distance, centre);
            }
            nearest[i] = best;
        });
    }

    private static Workload Filter()
    {
        float[] taps = Noise(256), filtered = new float[1 << 18], signal = Noise(filtered.Length + taps.Length);
        return new("filter", filtered, i =>
        {
            float sum = 0;
            for (int k = 0; k < taps.Length; k++) sum += taps[k] * signal[i + k];
            filtered[i] = sum;
        });
    }

    // A periodogram of samples at uneven times, in double.
    private static Workload Spectrum()
    {
        float[] times = Noise(512), values = Noise(513, -1), power = new float[1 << 13];
        return new("spectrum", power, i =>
        {
            double real = 0, imaginary = 0;
            for (int k = 0; k < times.Length; k++)
            {
                double phase = 0.05 * i * times[k];
                real += values[k] * Math.Cos(phase);
                imaginary += values[k] * Math.Sin(phase);
            }
            power[i] = (float)((real * real) + (imaginary * imaginary));
        });
    }

    private struct Xorshift(uint state)
    {
        public float Next()
        {
            state ^= state << 13;
            state ^= state >> 17;
            state ^= state << 5;
            return (int)(state >> 8) / 16777216f;
        }
    }
}
