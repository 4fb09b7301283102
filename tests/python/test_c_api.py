"""The C API from C, and the default device of every client."""

import hyb
import pytest
from rig import BUILD, ROOT, output_of, shell


@pytest.mark.parametrize("device", ["cpu:0", "vulkan:0"])
def test_each_part_of_the_c_api(device):
    library = f"-I{ROOT}/client/cpp/include -L{BUILD}/lib -lhyb -Wl,-rpath,{BUILD}/lib"
    command = f"cc -std=c99 -pedantic -Wall -Werror {ROOT}/tests/python/c_api.c {library} && ./a.out"
    assert output_of(command, HYB_DEVICE=device).splitlines() == [
        device,
        f"{device} {device.partition(':')[0]} 1024",
        "1",
        "1 1 121 121",
        "131 1 121 121",
        "150",
        "3 0 cannot copy 16 bytes: the buffer holds 8",
        "3 0 the kernel is NULL",
        "3 0 an argument cannot be of kind 0 here",
        "> bye",
        "10 1",
    ]


def test_the_environment_names_the_default_device(monkeypatch):
    monkeypatch.setenv("HYB_DEVICE", "vulkan")
    assert hyb.connect().device.id == "vulkan:0"
    assert hyb.connect(device="cpu").device.id == "cpu:0"
    run = "hybctl run square.cu n=1 in=[2] out=zeros:1 --json"
    assert '"vulkan:0"' in output_of(run)
    assert '"cpu:0"' in output_of(f"{run} --device cpu")
    assert '"cpu:0"' in output_of(f"{run} --check")
    monkeypatch.setenv("HYB_DEVICE", "vulkan:9")
    assert "vulkan:9" in shell(f"{run} 2>&1").out
    with pytest.raises(hyb.Error, match="vulkan:9"):
        hyb.connect()
