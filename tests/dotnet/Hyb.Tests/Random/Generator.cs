using System.Text;

namespace Hyb.Tests;

/// <summary>
/// Writes a C# method from a seed. It has every number type, checked and unchecked arithmetic, loops over arrays and spans, calls by
/// reference, closures and virtual calls, and may throw. It uses nothing whose result .NET leaves open.
/// </summary>
internal sealed class Generator(int seed)
{
    /// <summary>What the methods refer to.</summary>
    public const string Library = """
        using System;
        using System.Numerics;
        public struct Cell { public short Small; public long Wide; public float Real; public void Grow(int by) => Wide += by * Small; }
        public class Step(int by) { public virtual int Next(int x) => x + by; }
        public class Twist(int by) : Step(by) { public override int Next(int x) => base.Next(x) ^ (x >> 3); }
        public static partial class Methods
        {
            static long Mix(long hash, long x) => hash * 1000003 ^ x;
            static long Mix(long hash, double x) => Mix(hash, double.IsNaN(x) ? 1 : BitConverter.DoubleToInt64Bits(x));
            static T Exchange<T>(ref T place, T value) { T old = place; place = value; return old; }
            static int Gcd(int a, int b) => b == 0 ? a : Gcd(b, a % b);
            // Denormal floats are flushed on some GPUs.
            static float Normal(float x) => MathF.Abs(x) < 1e-12f ? 0 : MathF.Abs(x) > 1e12f && float.IsFinite(x) ? 1e12f : x;
        }
        """;

    private static readonly string[] Integers = ["int", "int", "uint", "long", "ulong", "byte", "sbyte", "short", "ushort"];
    private static readonly string[] All = [.. Integers, "float", "double"];
    private static readonly string[] Literals = ["1", "2", "3", "7", "-1", "-5", "31", "100", "255", "65537", "2147483647"];

    private readonly Random random = new(seed);
    private readonly StringBuilder text = new();
    private readonly List<string> counters = [];
    private int names;

    public string Method(string name)
    {
        text.AppendLine($"static long {name}(int a, long b, double c, int[] data) {{");
        foreach (string type in All.Distinct()) text.AppendLine($"{type} {type}0 = {Narrow(type, Pick("a", "b", "c"))}, {type}1 = ({type})(a * {Pick(Literals)});");
        text.AppendLine("Cell cell = new() { Small = 3 }; Span<int> span = stackalloc int[8]; int[,] grid = new int[2, 4]; Step step = a % 2 == 0 ? new Step(a) : new Twist(7);");
        Statements(random.Next(4, 9), 2);
        text.AppendLine("long hash = Mix(Mix(cell.Wide, cell.Small), cell.Real);");
        foreach (string type in All.Distinct()) text.AppendLine($"hash = Mix(Mix(hash, {Widen(type)}{type}0), {Widen(type)}{type}1);");
        return text.AppendLine("for (int k = 0; k < 8; k++) hash = Mix(hash, span[k] + grid[k / 4, k % 4]);\nreturn hash; }").ToString();
    }

    private static bool IsReal(string type) => type is "float" or "double";

    private static string Widen(string type) => IsReal(type) ? "" : "(long)";

    private static string Narrow(string type, string value) => type == "float" ? $"Normal((float)({value}))" : $"({type})({value})";

    private string Pick(params string[] choices) => choices[random.Next(choices.Length)];

    private string Variable(string type) => $"{type}{random.Next(2)}";

    // Mostly in range.
    private string Index(int depth) => counters.Count > 0 && random.Next(3) > 0
        ? $"{Pick([.. counters])}{Pick("", "", "", " + 1", " * 2", " + (a & 3)")}" : $"{Expression("int", depth)} & {(random.Next(25) == 0 ? 15 : 7)}";

    private string Element(int depth) => random.Next(4) switch
    {
        0 => $"span[{Index(depth)}]",
        1 => $"grid[a & 1, ({Index(depth)}) / 2]",
        _ => $"data[{Index(depth)}]",
    };

    private void Statements(int count, int depth)
    {
        for (int i = 0; i < count; i++) Statement(depth);
    }

    private void Block(string head, int depth)
    {
        text.AppendLine($"{head} {{");
        Statements(random.Next(1, 4), depth - 1);
        text.AppendLine("}");
    }

    private void Statement(int depth)
    {
        string type = Pick(All), name = $"n{names++}";
        switch (random.Next(depth > 0 ? 13 : 7))
        {
            case 0: text.AppendLine($"{Element(1)} {Pick("=", "+=", "^=")} {Expression("int", 2)};"); break;
            case 1: text.AppendLine(Pick($"cell.Grow({Expression("int", 1)});", $"cell = cell with {{ Real = {Expression("float", 2)} }};", "cell.Small++;")); break;
            case 2 when counters.Count > 0: text.AppendLine($"if ({Condition(1)}) {Pick("break", "continue", "return int0")};"); break;
            case 3: text.AppendLine($"{{ int {name} = {Expression("int", 1)}; Func<int, int> f{name} = x => {name} += x; int0 = f{name}(int1) * f{name}(3) + {name}; }}"); break;
            case 7 or 8:
                Block($"if ({Condition(2)})", depth);
                if (random.Next(2) == 0) Block("else", depth);
                break;
            case 9 or 10 or 11:
                string limit = Pick("4", "(a & 3)", "(int)(b & 3) + 1", "(a & 7)");
                counters.Add(name);
                Block(Pick($"for (int {name} = 0; {name} < {limit}; {name}++)", $"for (int {name} = {limit}; {name} >= 0; {name}--)",
                    $"for (int {name} = 1; {name} <= {limit}; {name} += 2)"), depth);
                counters.Remove(name);
                break;
            case 12:
                text.AppendLine($"switch ({Expression("int", 1)} & 3) {{");
                foreach (string label in new[] { "case 0:", "case 1: case 2:", "default:" })
                {
                    Block(label, depth);
                    text.AppendLine("break;");
                }
                text.AppendLine("}");
                break;
            default: text.AppendLine($"{Variable(type)} = {Expression(type, 3)};"); break;
        }
    }

    private string Condition(int depth)
    {
        string type = Pick(All);
        return depth > 0 && random.Next(3) == 0 ? $"{Pick("", "!")}({Condition(depth - 1)} {Pick("&&", "||", "^")} {Condition(depth - 1)})"
            : $"({Expression(type, depth)} {Pick("<", "<=", ">", ">=", "==", "!=")} {Expression(type, depth)})";
    }

    private string Expression(string type, int depth)
    {
        if (depth == 0) return Variable(type);
        string Same() => Expression(type, random.Next(depth));
        string Operand() => random.Next(4) == 0 ? $"unchecked(({type})({Pick(Literals)}))" : Same();
        return Narrow(type, random.Next(14) switch
        {
            0 or 1 => Expression(Pick(All), depth - 1),
            2 => $"{Condition(depth - 1)} ? {Same()} : {Operand()}",
            3 => $"Math.{Pick("Min", "Max")}({Same()}, {Operand()})",
            4 => Pick($"Exchange(ref {Variable(type)}, {Same()})", $"step.Next({Expression("int", depth - 1)})", "Gcd(int0 & 255, int1 & 63)", "cell.Wide"),
            5 => Element(depth - 1),
            6 or 7 when IsReal(type) => Pick($"{Same()} / {Operand()}", $"{Same()} % {Operand()}", $"{type}.{Pick("Sqrt", "Floor", "Round", "Abs", "Truncate")}({Same()})", $"-{Same()}"),
            6 => $"{Same()} {Pick("/", "%")} {(random.Next(8) == 0 ? Same() : $"({type})({Same()} | 1)")}",
            7 => Pick($"{Same()} {Pick("<<", ">>", ">>>")} {Expression("int", depth - 1)}", $"{type}.{Pick("PopCount", "LeadingZeroCount", "TrailingZeroCount")}({Same()})"),
            8 or 9 when !IsReal(type) => $"{Pick("", "~")}{Same()} {Pick("&", "|", "^")} {Operand()}",
            10 when !IsReal(type) && random.Next(4) == 0 =>
                Pick($"checked(({type}){Variable(Pick(All))})", $"checked({Variable(type)} {Pick("+", "-", "*")} {Variable(type)})"),
            _ => $"{Same()} {Pick("+", "-", "*")} {Operand()}",
        });
    }
}
