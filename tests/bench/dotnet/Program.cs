// Times C# kernels on the device of HYB_DEVICE. The arguments choose among the parts: loops, checks, resident and twins.
// --processor-time counts the time of all cores, on a private daemon.
using Hyb;
using Hyb.Bench;

Timing.CountsProcessorTime = args.Contains("--processor-time");
args = [.. args.Except(["--processor-time"])];
using Device device = Device.Open(options: new() { Server = Timing.CountsProcessorTime ? "private" : null });
Dictionary<string, Action> parts = new()
{
    ["loops"] = () => Timing.Mean([.. Workloads.All().Select(work => Row(work, "Parallel.For", () => Parallel.For(0, work.Result.Length, work.Body)))]),
    ["checks"] = Checks,
    ["resident"] = Resident,
    ["twins"] = () => Twins.Compare(device),
};
if (args.Except(parts.Keys).Any())
{
    Console.Error.WriteLine($"The parts are: {string.Join(' ', parts.Keys)}");
    return 2;
}
Console.WriteLine(device);
foreach (string part in args.Length > 0 ? args : [.. parts.Keys]) parts[part]();
return 0;

// With bounds checks and copies.
double Row(Workload work, string peerName, Action peer) =>
    Timing.Row(work.Name, peerName, peer, () => device.For(0, work.Result.Length, work.Body), () => [.. work.Result], () => Array.Clear(work.Result));

void Checks()
{
    Workload work = Workloads.Product();
    Row(work, "no checks", () =>
    {
        device.ChecksBounds = false;
        device.For(0, work.Result.Length, work.Body);
        device.ChecksBounds = true;
    });
}

void Resident()
{
    float[] a = Workloads.Noise(1 << 24), b = new float[a.Length];
    using DeviceArray<float> from = device.Upload<float>(a), to = device.Allocate<float>(a.Length);
    Func<float[]> result = () => b;
    Timing.Row("plus_one", "Parallel.For", () => Parallel.For(0, a.Length, i => b[i] = a[i] + 1), () =>
    {
        device.For(0, from.Length, i => to[i] = from[i] + 1);
        result = to.ToArray;
    }, () => result(), () => { });
}
