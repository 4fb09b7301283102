"""The C# client: its own tests, and its package as a user's project gets it."""

from rig import BUILD, DOTNET, Daemon, build_csharp, free_port, output_of, shell

TESTS = BUILD / "dotnet-artifacts/bin/Hyb.Tests/release/Hyb.Tests.dll"


def test_the_csharp_tests(device):
    done = shell(f"{DOTNET} {TESTS}", seconds=1800, HYB_TEST_DEVICES=device)
    unusual = [line for line in done.out.splitlines() if not line.startswith("ok ")]
    assert done.status == 0, "\n".join([*unusual, done.err])


def test_the_package_follows_the_environment(monkeypatch):
    program = build_csharp("""
        using Hyb;

        try
        {
            using Device device = Device.Open();
            int[] seen = [0];
            device.Launch(1, 64, () =>
            {
                int[] shared = Kernel.Shared<int>(1);
                if (ThreadIdx.X == 0) shared[0] = 7;
                if (ThreadIdx.X == 63) seen[0] = shared[0];
            });
            Console.WriteLine(device.Info.Id);
            Console.Write(File.ReadLines("/proc/self/maps").First(line => line.Contains("/libgrpc.so")));
        }
        catch (DeviceException error)
        {
            Console.WriteLine($"{error.Error}: {error.Message}");
        }""")
    device, library = output_of(program, HYB_DEVICE="vulkan", HYB_SERVER="private").splitlines()
    assert device == "vulkan:0"
    assert "/runtimes/linux-" in library
    race = output_of(program, HYB_CHECK="1")
    assert race.startswith("Aborted: ")
    assert "Program.cs:12" in race
    assert "only on the CPU" in output_of(program, HYB_CHECK="1", HYB_DEVICE="vulkan")
    assert output_of(program, HYB_SERVER="unix:missing.sock").startswith("Unavailable: ")
    monkeypatch.setenv("HYB_TOKEN", "\t")
    assert "the token" in output_of(program)


def test_a_daemon_over_tcp():
    address = f"127.0.0.1:{free_port()}"
    with Daemon(tcp=address):
        tests = "Graphs.WhatIsReachedTwiceIsOne Graphs.ResultsAndLinesSurviveAFault Launches.ArraysStayOnTheDevice"
        printed = output_of(f"{DOTNET} {TESTS} {tests}", HYB_SERVER=address, HYB_TEST_DEVICES="cpu")
    assert printed.endswith("3 passed, 0 skipped, 0 failed\n")
