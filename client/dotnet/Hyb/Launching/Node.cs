using System.Globalization;
using Hyb.Native;

namespace Hyb.Launching;

/// <summary>Where a launch found a value: a part of an object or of an array's element, or else a root.</summary>
/// <param name="Holder">Null for a root.</param>
/// <param name="Index">Of the element, if the holder is an array.</param>
/// <param name="Name">Of a root.</param>
/// <param name="Part">Of the object, the element or the root.</param>
internal readonly record struct Slot(Node? Holder, long Index, string Name, Part Part)
{
    private const int LongestPath = 12;

    /// <summary>As C# would name it.</summary>
    public override string ToString()
    {
        string path = "";
        Slot slot = this;
        for (int depth = 0; slot.Holder is { } holder; slot = holder.From)
        {
            string index = holder.Value is Array ? string.Create(CultureInfo.InvariantCulture, $"[{slot.Index}]") : "";
            path = (++depth < LongestPath ? index + slot.Part.Path : depth == LongestPath ? "…" : "") + path;
        }
        return (slot.Name + slot.Part.Path + path).TrimStart('.');
    }
}

/// <summary>An object or an array that a launch brings.</summary>
internal sealed class Node(object value, Slot from, long bytes)
{
    public object Value => value;

    public Slot From => from;

    public long Bytes => bytes;

    /// <summary>Where it lies, if it is a large array of plain values. Those are copied straight from and to .NET's memory.</summary>
    public Location? Own { get; init; }

    /// <summary>Else its offset in the image.</summary>
    public long Offset { get; init; }

    /// <summary>Null for an array.</summary>
    public ClassPlan? Plan { get; init; }

    public bool IsWritten { get; set; }
}
