namespace Hyb;

/// <summary>The sides of a grid or a block. An int or a tuple converts to one.</summary>
/// <param name="X">The side along which neighbouring threads lie.</param>
/// <param name="Y">The second side.</param>
/// <param name="Z">The third side.</param>
public readonly record struct Dim3(int X, int Y = 1, int Z = 1)
{
    /// <summary>A row.</summary>
    public static implicit operator Dim3(int x) => new(x);

    /// <summary>A rectangle.</summary>
    public static implicit operator Dim3((int X, int Y) sides) => new(sides.X, sides.Y);

    /// <summary>A box.</summary>
    public static implicit operator Dim3((int X, int Y, int Z) sides) => new(sides.X, sides.Y, sides.Z);
}
