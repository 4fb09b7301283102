using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.CompilerServices;

namespace Hyb.Resolving;

/// <summary>The C# line of the IL from an offset on.</summary>
internal readonly record struct SourceLine(int Offset, string File, int Number);

/// <summary>Reads portable PDBs, beside an assembly or inside it.</summary>
internal static class SourceLines
{
    private static readonly ConditionalWeakTable<Assembly, StrongBox<MetadataReaderProvider?>> Pdbs = [];

    /// <summary>By offset. There are none for .NET's own libraries and for this one.</summary>
    public static SourceLine[] Of(MethodBase method)
    {
        Assembly assembly = method.Module.Assembly;
        if (assembly == typeof(SourceLines).Assembly || Pdbs.GetValue(assembly, Open).Value is not { } provider) return [];
        MetadataReader pdb = provider.GetMetadataReader();
        MethodDebugInformation information = pdb.GetMethodDebugInformation(MetadataTokens.MethodDefinitionHandle(method.MetadataToken));
        return [.. information.GetSequencePoints().Where(point => !point.IsHidden)
            .Select(point => new SourceLine(point.Offset, pdb.GetString(pdb.GetDocument(point.Document).Name), point.StartLine))];
    }

    private static StrongBox<MetadataReaderProvider?> Open(Assembly assembly)
    {
        if (assembly.IsDynamic || !File.Exists(assembly.Location)) return new();
        using PEReader image = new(File.OpenRead(assembly.Location));
        image.TryOpenAssociatedPortablePdb(assembly.Location, path => File.Exists(path) ? new MemoryStream(File.ReadAllBytes(path)) : null,
            out MetadataReaderProvider? provider, out _);
        return new(provider);
    }
}
