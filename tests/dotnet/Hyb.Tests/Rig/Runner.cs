using System.Diagnostics;
using System.Reflection;

namespace Hyb.Tests;

/// <summary>A public static method that is a test. If it takes a <see cref="Device"/>, it runs on each. It may return a task.</summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class TestAttribute : Attribute;

/// <summary>Ends a test that cannot run here, and says why.</summary>
public sealed class SkipException(string reason) : Exception(reason);

/// <summary>
/// Runs the tests whose names, such as <c>Graphs.Cycles/cpu</c>, contain any of the arguments, or else all, on the devices of
/// HYB_TEST_DEVICES.
/// </summary>
internal static class Runner
{
    private static int Main(string[] filters)
    {
        string everyKind = File.Exists("/dev/nvidiactl") ? "cpu,vulkan,cuda" : "cpu,vulkan";
        string[] devices = (Environment.GetEnvironmentVariable("HYB_TEST_DEVICES") ?? everyKind).Split(',');
        MethodInfo[] tests = [.. typeof(Runner).Assembly.GetTypes().SelectMany(type => type.GetRuntimeMethods())
            .Where(method => method.IsDefined(typeof(TestAttribute)))];
        Dictionary<string, int> counts = new() { ["ok"] = 0, ["skip"] = 0, ["FAIL"] = 0 };

        foreach (string? name in devices.Prepend(null))
        {
            Device? device = null;
            foreach (MethodInfo test in tests.Where(test => test.GetParameters().Length == 0 == name is null))
            {
                string title = $"{test.DeclaringType!.Name}.{test.Name}{(name is null ? "" : "/")}{name}";
                if (filters.Length > 0 && !filters.Any(title.Contains)) continue;
                if (name is not null) Device.Default = device = Fresh(device, name);
                long start = Stopwatch.GetTimestamp();
                (string verdict, string cause) = Run(test, device);
                counts[verdict]++;
                Console.WriteLine($"{verdict,-4} {title} ({Stopwatch.GetElapsedTime(start).TotalSeconds:F1} s){cause}");
            }
            device?.Dispose();
        }
        Console.WriteLine($"{counts["ok"]} passed, {counts["skip"]} skipped, {counts["FAIL"]} failed");
        return counts["FAIL"] == 0 && counts["ok"] + counts["skip"] > 0 ? 0 : 1;
    }

    private static (string Verdict, string Cause) Run(MethodInfo test, Device? device)
    {
        try
        {
            (test.Invoke(null, BindingFlags.DoNotWrapExceptions, null, device is null ? [] : [device], null) as Task)?.GetAwaiter().GetResult();
            return ("ok", "");
        }
        catch (SkipException skip)
        {
            return ("skip", $": {skip.Message}");
        }
        catch (Exception error)
        {
            return ("FAIL", $"\n{error}");
        }
    }

    // Tests share a device until one of them ends it.
    private static Device Fresh(Device? used, string name)
    {
        if (used is null) return Device.Open(name);
        try
        {
            used.Synchronize();
            (used.ChecksBounds, used.HeapBytes) = (true, Device.DefaultHeapBytes);
            return used;
        }
        catch (Exception error) when (error is DeviceException or ObjectDisposedException)
        {
            used.Dispose();
            return Device.Open(name);
        }
    }
}
