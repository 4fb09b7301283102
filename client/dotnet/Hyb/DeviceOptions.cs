namespace Hyb;

/// <summary>How a device is reached. What is not set here comes from the environment.</summary>
public sealed class DeviceOptions
{
    /// <summary>
    /// <c>unix:PATH</c>, <c>HOST:PORT</c>, <c>tls://HOST:PORT</c> or <c>private</c>. By default HYB_SERVER; else the user's
    /// own daemon; else one that ends with this process.
    /// </summary>
    public string? Server { get; init; }

    /// <summary>Names the tenant. By default HYB_TOKEN.</summary>
    public string? Token { get; init; }

    /// <summary>Runs kernels under the checker, which needs the CPU. By default, whether HYB_CHECK is set and not 0.</summary>
    public bool? Check { get; init; }

    /// <summary>Each thread's stack, which recursion takes: 4 KiB by default, and at most 256 KiB. It is HYB_STACK_BYTES to the compiler.</summary>
    public int? StackBytes { get; init; }
}
