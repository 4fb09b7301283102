using System.Reflection;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

namespace Hyb.Tests;

/// <summary>Compiles C# while the tests run, with or without optimisation.</summary>
public static class Source
{
    /// <summary>The static method <c>Methods.Run</c>.</summary>
    public static T Compile<T>(string source, OptimizationLevel level) where T : Delegate
    {
        Assembly[] libraries = [typeof(object).Assembly, Assembly.Load("System.Runtime"), typeof(Device).Assembly];
        using MemoryStream image = new();
        Microsoft.CodeAnalysis.Emit.EmitResult result = CSharpCompilation.Create($"Source{Guid.NewGuid():N}", [CSharpSyntaxTree.ParseText(source)],
            libraries.Select(library => MetadataReference.CreateFromFile(library.Location)), new(OutputKind.DynamicallyLinkedLibrary, optimizationLevel: level)).Emit(image);
        Check.True(result.Success, string.Join('\n', result.Diagnostics.Where(note => note.Severity == DiagnosticSeverity.Error)));
        return Assembly.Load(image.ToArray()).GetType("Methods")!.GetMethod("Run")!.CreateDelegate<T>();
    }
}
