namespace Hyb;

/// <summary>Why a daemon refused or failed. The values are gRPC's status codes.</summary>
public enum DeviceError
{
    /// <summary>No error.</summary>
    None = 0,

    /// <summary>The device was closed meanwhile, or an operator stopped the work.</summary>
    Cancelled = 1,

    /// <summary>No cause is known.</summary>
    Unknown = 2,

    /// <summary>Such as a block that is too large.</summary>
    InvalidArgument = 3,

    /// <summary>A kernel passed the daemon's time limit.</summary>
    DeadlineExceeded = 4,

    /// <summary>There is no such device.</summary>
    NotFound = 5,

    /// <summary>The token does not allow it.</summary>
    PermissionDenied = 7,

    /// <summary>Past a limit of memory or size.</summary>
    ResourceExhausted = 8,

    /// <summary>The device is not in a state for it.</summary>
    FailedPrecondition = 9,

    /// <summary>A kernel crashed, or the checker found an error.</summary>
    Aborted = 10,

    /// <summary>This device cannot do it.</summary>
    Unimplemented = 12,

    /// <summary>A fault of hyb's own.</summary>
    Internal = 13,

    /// <summary>The daemon or a driver is missing or gone.</summary>
    Unavailable = 14,

    /// <summary>The token is missing or wrong.</summary>
    Unauthenticated = 16,
}

/// <summary>A daemon refused a request, or a device failed. What a kernel throws arrives as that exception instead.</summary>
/// <param name="message">The daemon's.</param>
/// <param name="error">Its kind.</param>
/// <param name="isFatal">Whether it has ended the device.</param>
public sealed class DeviceException(string message, DeviceError error, bool isFatal) : Exception(message)
{
    /// <summary>Its kind.</summary>
    public DeviceError Error => error;

    /// <summary>The <see cref="Device"/> has ended, and its arrays with it. Open another.</summary>
    public bool IsFatal => isFatal;
}
