using System.Collections.Concurrent;
using System.Collections.Immutable;
using System.Reflection;
using Hyb.Resolving;

namespace Hyb.Launching;

/// <summary>
/// The variants of one method. A launch with other classes or delegates than before gets a variant of its own, in which
/// calls are direct. Past a few of those, the latest grows instead, so that changing data does not keep the compiler busy.
/// </summary>
internal sealed class Variants
{
    private const int Most = 8;
    private static readonly ConcurrentDictionary<(MethodInfo, bool, bool), Variants> All = new();

    // It knows none of the host's classes.
    private readonly Variant bare;

    // The one that was last of use comes first.
    private ImmutableArray<Variant> complete = [];

    private Variants(KernelRequest request) => bare = new(request);

    public static Variants Of(MethodInfo method, bool isLoop, bool checksBounds) =>
        All.GetOrAdd((method, isLoop, checksBounds), static key => new(new(key.Item1, key.Item2) { ChecksBounds = key.Item3 }));

    /// <summary>The launch's data, for a variant that knows all of it.</summary>
    /// <param name="pack">Lays the data out for a variant, and compiles one that lacks nothing. One that it refuses is not kept.</param>
    public Upload Fit(Func<Variant, Upload> pack)
    {
        ImmutableArray<Variant> known = complete;
        foreach (Variant variant in known)
        {
            try
            {
                Upload upload = pack(variant);
                if (upload.Lacks is null) return Keep(upload, known, replaced: variant);
                upload.Dispose();
            }
            catch (Exception error) when (error is UnsupportedKernelException or InvalidOperationException)
            {
                // That may be in a field which only another launch's classes use. If not, it is met again below.
            }
        }

        if (known.Length < Most) return Keep(Grow(bare, pack), known, replaced: null);
        try
        {
            return Keep(Grow(known[0], pack), known, replaced: known[0]);
        }
        catch (Exception error) when (error is UnsupportedKernelException or InvalidOperationException)
        {
            // The same holds here.
            return Keep(Grow(bare, pack), known, replaced: known[^1]);
        }
    }

    /// <summary>Drops one that a device cannot launch, which later launches would else find or grow.</summary>
    public void Forget(Variant variant) => complete = complete.Remove(variant);

    private static Upload Grow(Variant variant, Func<Variant, Upload> pack)
    {
        while (true)
        {
            Upload upload = pack(variant);
            if (upload.Lacks is not { } more) return upload;
            upload.Dispose();
            if (more.Classes.Count + more.Targets.Count == variant.Request.Classes.Count + variant.Request.Targets.Count)
            {
                throw new InvalidOperationException($"{more.Method.Name} was resolved without a class or a delegate that it was asked for");
            }
            variant = new(more);
        }
    }

    // Of two devices that race here, one resolves again at its next launch.
    private Upload Keep(Upload upload, ImmutableArray<Variant> known, Variant? replaced)
    {
        if (known.IsEmpty || known[0] != upload.Variant) complete = [upload.Variant, .. known.Where(variant => variant != replaced)];
        return upload;
    }
}
