"""Whole programs as they run: those of tests/programs/cases, which check themselves, and what the runtime says."""

import functools
import json
import re

import pytest
from rig import ROOT, Daemon, free_port, output_of, shell

CASES = sorted((ROOT / "tests" / "programs" / "cases").glob("*.cu"))
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @functools.cache
    def build(case):
        program = tmp_path_factory.mktemp("programs") / case.stem
        flags = " ".join(re.findall(r"^// flags: (.*)$", case.read_text(), re.MULTILINE))
        output_of(f"hybcc {case} {flags} -o {program}", seconds=600)
        return program

    return build


def build(folder, text):
    (folder / "main.cu").write_text(text)
    output_of("hybcc main.cu")


@each_case
def test_a_program_passes(built, case, device):
    assert output_of(str(built(case)), seconds=600, HYB_DEVICE=device).split()[-1:] == ["PASS"]


def test_a_vulkan_driver_is_not_given_more_shared_memory_than_it_has(built):
    # Lavapipe would run it all the same.
    program = built(next(case for case in CASES if case.stem == "large_shared"))
    assert output_of(str(program), HYB_DEVICE="vulkan", HYB_VULKAN_VALIDATION="1") == "PASS\n"


@pytest.mark.parametrize("name", ["memory", "host_memory", "streams", "graphs", "habits", "texture_formats"])
def test_a_program_passes_over_tcp(built, name):
    program = built(next(case for case in CASES if case.stem == name))
    with Daemon(tcp=f"127.0.0.1:{free_port()}") as daemon:
        assert output_of(str(program), HYB_DEVICE="cpu", HYB_SERVER=daemon.tcp) == "PASS\n"


def test_a_program_that_checks_nothing_still_hears_of_refusals_and_faults(folder, device):
    build(
        folder, "__global__ void bad(int n) { assert(n == 1); }\nint main() { bad<<<1, 2000>>>(1); bad<<<1, 1>>>(2); }"
    )
    said = shell("./a.out", HYB_DEVICE=device).err
    assert "hyb: kernel bad is refused: its block has 2000x1x1 threads" in said
    assert re.search(r"hyb: .*main.cu:1.*n == 1", said)


def test_a_refusal_names_its_kernel_once(folder, device):
    build(
        folder,
        """__global__ void greedy(int* out) { __shared__ int a[1 << 22]; a[*out] = 1; *out = a[threadIdx.x]; }
        int main() { greedy<<<1, 1>>>(nullptr); }""",
    )
    said = shell("./a.out", HYB_DEVICE=device).err
    assert "shared memory" in said
    assert said.count("greedy") == 1


def test_files_that_are_compiled_apart_have_one_heap(folder, device):
    (folder / "make.cu").write_text(
        "__global__ void fill(int** cell) { *cell = new int(7); }\nvoid make(int** cell) { fill<<<1, 1>>>(cell); }"
    )
    (folder / "main.cu").write_text(
        """void make(int** cell);
        __global__ void take(int** cell) { printf("%d", **cell); delete *cell; }
        int main() {
          int** cell;
          cudaMalloc(&cell, sizeof(int*));
          make(cell);
          take<<<1, 1>>>(cell);
          return cudaDeviceSynchronize();
        }"""
    )
    output_of("hybcc main.cu make.cu")
    assert output_of("./a.out", HYB_DEVICE=device) == "7"


def test_linked_files_call_and_delete_each_others_objects(folder, device):
    shape = "struct Shape { __device__ virtual int sides() = 0; __device__ virtual ~Shape() {} };"
    (folder / "make.cu").write_text(
        shape
        + """namespace { struct Square : Shape { __device__ int sides() override { return 4; } }; }
        __device__ Shape* shape;
        __global__ void fill() { shape = new Square; }
        void make() { fill<<<1, 1>>>(); }"""
    )
    (folder / "main.cu").write_text(
        shape
        + """extern __device__ Shape* shape;
        void make();
        __global__ void take() { printf("%d", shape->sides()); delete shape; }
        int main() { make(); take<<<1, 1>>>(); return cudaDeviceSynchronize(); }"""
    )
    output_of("hybcc -rdc=true main.cu make.cu")
    assert output_of("./a.out", HYB_DEVICE=device) == "4"


@pytest.mark.parametrize("files", ["main.cu make.cu", "make.cu main.cu"])
def test_linked_files_need_no_symbol_in_common_to_call_each_others_functions(folder, device, files):
    shared = """struct Shape { __device__ virtual int sides() = 0; };
        struct Box { Shape* shape; int (*change)(int); };"""
    (folder / "make.cu").write_text(
        shared
        + """struct Square : Shape { __device__ int sides() override { return 4; } };
        static __device__ int triple(int x) { return 3 * x; }
        __global__ void fill(Box* box) { *box = {new Square, triple}; }
        void make(Box* box) { fill<<<1, 1>>>(box); }"""
    )
    (folder / "main.cu").write_text(
        shared
        + """void make(Box* box);
        __global__ void take(Box* box) { printf("%d", box->change(box->shape->sides())); }
        int main() {
          Box* box;
          cudaMalloc(&box, sizeof(Box));
          make(box);
          take<<<1, 1>>>(box);
          return cudaDeviceSynchronize();
        }"""
    )
    output_of(f"hybcc -rdc=true {files}")
    assert output_of("./a.out", HYB_DEVICE=device) == "12"


def test_a_failure_sticks_until_the_device_is_reset(folder):
    build(
        folder,
        """__global__ void stop(bool really) { if (really) __trap(); }
        int main() {
          void* memory;
          stop<<<1, 1>>>(true);
          printf("%d ", cudaDeviceSynchronize());
          printf("%d ", cudaMalloc(&memory, 4));
          printf("%d ", cudaDeviceReset());
          stop<<<1, 1>>>(false);
          printf("%d", cudaDeviceSynchronize());
        }""",
    )
    assert output_of("./a.out", HYB_DEVICE="cpu") == "719 719 0 0"


def test_the_checker_the_tracer_and_a_private_daemon(folder):
    build(
        folder,
        """__global__ void mark(int* data) {
          data[threadIdx.x] = 1;
        }
        int main(int count, char**) {
          int* data;
          if (cudaMalloc(&data, 32 * sizeof(int)) != cudaSuccess) return 3;
          mark<<<1, 31 + count>>>(data);
        }""",
    )
    assert shell("./a.out", HYB_CHECK="1", HYB_TRACE="trace.json", HYB_SERVER="private").status == 0
    assert any("mark" in event["name"] for event in json.loads((folder / "trace.json").read_text())["traceEvents"])
    overrun = shell("./a.out past", HYB_CHECK="1")
    assert overrun.status == 1 and re.search(r"main.cu:2.*out-of-bounds", overrun.err, re.DOTALL), overrun
    absent = shell("./a.out", HYB_DEVICE="vulkan:99")
    assert absent.status == 3 and "vulkan:99" in absent.err


def test_the_checker_passes_textures_and_finds_an_array_that_was_freed(built, folder):
    formats = built(next(case for case in CASES if case.stem == "texture_formats"))
    assert output_of(str(formats), seconds=600, HYB_CHECK="1") == "PASS\n"
    build(
        folder,
        """__global__ void mark(cudaSurfaceObject_t surface) {
          surf1Dwrite(threadIdx.x, surface, threadIdx.x * 4);
        }
        int main() {
          const cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned>();
          cudaResourceDesc resource = {cudaResourceTypeArray};
          cudaSurfaceObject_t surface;
          cudaMallocArray(&resource.res.array.array, &format, 32);
          cudaCreateSurfaceObject(&surface, &resource);
          cudaFreeArray(resource.res.array.array);
          mark<<<1, 32>>>(surface);
        }""",
    )
    late = shell("./a.out", HYB_CHECK="1")
    assert late.status == 1 and "main.cu:2" in late.err, late


def test_a_payload_of_version_1_runs_and_a_later_one_is_refused(folder):
    """This is a program as hybcc built them at that version. It must never be changed to suit the runtime."""
    source = b"__global__ void answer(int* to) { *to = 42; }"
    message = b"\x08\x01\x12\x05/a.cu\x22%c%s\x5a\x04\x0a\x02/s" % (len(source), source)
    for name in (b"assert", b"ctype", b"limits", b"math", b"stddef", b"stdio", b"stdlib", b"string", b"time"):
        message += b"\x2a%c\x0a%c/s/%s.h" % (len(name) + 7, len(name) + 5, name)
    frame = b"\x28\xb5\x2f\xfd\x20%c%s%s" % (len(message), (len(message) << 3 | 1).to_bytes(3, "little"), message)
    (folder / "old.c").write_text(f"""
        #include <cuda_runtime_api.h>
        #include <stdio.h>
        void** __cudaRegisterFatBinary(void*);
        int __cudaRegisterFunction(void**, const void*, const char*, const char*, int,
                                   void*, void*, void*, void*, void*);
        static const unsigned char payload[] = {{{", ".join(map(str, frame))}}};
        struct {{ unsigned magic, version; const void* payload; size_t bytes; void* imports; size_t count; }} unit =
            {{0x75627968, 1, payload, sizeof payload}};
        int main(int version, char** words) {{
          unit.version = version;
          __cudaRegisterFunction(__cudaRegisterFatBinary(&unit), main, "_Z6answerPi", "_Z6answerPi", -1, 0, 0, 0, 0, 0);
          int* to;
          void* arguments[] = {{&to}};
          dim3 one = {{1, 1, 1}};
          cudaMallocManaged((void**)&to, 4, cudaMemAttachGlobal);
          if (cudaLaunchKernel(main, one, one, arguments, 0, 0) || cudaDeviceSynchronize()) return 1;
          printf("%d", *to);
        }}""")
    assert output_of("hybcc old.c && ./a.out", HYB_DEVICE="cpu") == "42"
    assert "built by a later hyb" in shell("./a.out later", HYB_DEVICE="cpu").err
