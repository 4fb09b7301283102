using Hyb.Launching;

namespace Hyb;

public sealed partial class Device
{
    /// <summary>Calls <paramref name="body"/> with each index, all at once, as <c>Parallel.For</c> does.</summary>
    /// <param name="from">The first index.</param>
    /// <param name="to">The index after the last.</param>
    /// <param name="body">If it throws, so does this, with the exception of one of the indices.</param>
    /// <exception cref="UnsupportedKernelException">The body reaches code or data that the device cannot have.</exception>
    public void For(int from, int to, Action<int> body) => Run(Loop(from, to, body));

    /// <inheritdoc cref="For(int, int, Action{int})"/>
    public void For(long from, long to, Action<long> body) => Run(Loop(from, to, body));

    /// <summary>Calls <paramref name="body"/> with each row and column. Neighbouring threads get neighbouring columns.</summary>
    public void For((int From, int To) rows, (int From, int To) columns, Action<int, int> body) => Run(Loop(rows, columns, body));

    /// <summary>Calls <paramref name="body"/> with each plane, row and column.</summary>
    public void For((int From, int To) planes, (int From, int To) rows, (int From, int To) columns, Action<int, int, int> body) =>
        Run(Loop(planes, rows, columns, body));

    /// <summary>Runs <paramref name="body"/> on every thread of a grid. It finds its place by <see cref="ThreadIdx"/> and its kin.</summary>
    /// <param name="grid">In blocks.</param>
    /// <param name="block">In threads.</param>
    /// <param name="body">If it throws, so does this, with the exception of one of the threads.</param>
    /// <param name="sharedBytes">For each block's shared arrays whose lengths are not constants.</param>
    /// <exception cref="UnsupportedKernelException">The body reaches code or data that the device cannot have.</exception>
    public void Launch(Dim3 grid, Dim3 block, Action body, int sharedBytes = 0) => Run(OnEveryThread(grid, block, body, sharedBytes));

    /// <summary>Queues the loop and returns. What the body captures is read when its turn comes.</summary>
    public Task ForAsync(int from, int to, Action<int> body) => RunAsync(Loop(from, to, body));

    /// <inheritdoc cref="ForAsync(int, int, Action{int})"/>
    public Task ForAsync(long from, long to, Action<long> body) => RunAsync(Loop(from, to, body));

    /// <inheritdoc cref="ForAsync(int, int, Action{int})"/>
    public Task ForAsync((int From, int To) rows, (int From, int To) columns, Action<int, int> body) => RunAsync(Loop(rows, columns, body));

    /// <inheritdoc cref="ForAsync(int, int, Action{int})"/>
    public Task ForAsync((int From, int To) planes, (int From, int To) rows, (int From, int To) columns, Action<int, int, int> body) =>
        RunAsync(Loop(planes, rows, columns, body));

    /// <summary>Queues the launch and returns. What the body captures is read when its turn comes.</summary>
    public Task LaunchAsync(Dim3 grid, Dim3 block, Action body, int sharedBytes = 0) => RunAsync(OnEveryThread(grid, block, body, sharedBytes));

    internal static Job OnEveryThread(Dim3 grid, Dim3 block, Job job, int sharedBytes)
    {
        static void Require(Dim3 sides, string name)
        {
            if (sides.X < 1 || sides.Y < 1 || sides.Z < 1) throw new ArgumentOutOfRangeException(name, sides, "Each side must be positive.");
        }
        Require(grid, nameof(grid));
        Require(block, nameof(block));
        ArgumentOutOfRangeException.ThrowIfNegative(sharedBytes);
        return job with { Grid = grid, Block = block, SharedBytes = sharedBytes };
    }

    private static Job OnEveryThread(Dim3 grid, Dim3 block, Action body, int sharedBytes) =>
        OnEveryThread(grid, block, JobOf(body, () => body()), sharedBytes);

    private static Job Loop(int from, int to, Action<int> body) =>
        JobOf(body, index => body(index)) with { Ranges = [new(from, to)] };

    private static Job Loop(long from, long to, Action<long> body) =>
        JobOf(body, index => body(index)) with { Ranges = [new(from, to)] };

    private static Job Loop((int From, int To) rows, (int From, int To) columns, Action<int, int> body) =>
        JobOf(body, (row, column) => body(row, column)) with { Ranges = [new(rows.From, rows.To), new(columns.From, columns.To)] };

    private static Job Loop((int From, int To) planes, (int From, int To) rows, (int From, int To) columns, Action<int, int, int> body) =>
        JobOf(body, (plane, row, column) => body(plane, row, column)) with
        {
            Ranges = [new(planes.From, planes.To), new(rows.From, rows.To), new(columns.From, columns.To)],
        };

    // The kernel is the delegate's own method. Any odder delegate is data for a lambda that calls it, and is judged as such.
    private static Job JobOf<T>(T body, T calling) where T : Delegate
    {
        ArgumentNullException.ThrowIfNull(body);
        bool isPlain = body.HasSingleTarget && body.Method.DeclaringType is not null && body.Method.IsStatic == (body.Target is null)
            && body.Method.GetParameters().Length == typeof(T).GenericTypeArguments.Length;
        T kernel = isPlain ? body : calling;
        return new(kernel.Method, kernel.Target is null ? [] : [kernel.Target]);
    }
}
