namespace Hyb;

/// <summary>A kernel reaches something that no device can run. The message has its line, and the calls that lead there.</summary>
public sealed class UnsupportedKernelException(string message) : NotSupportedException(message);
