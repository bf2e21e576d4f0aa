"""Tests the emulator itself. Run it as `scripts/emulate python3 tests/emulator/check.py`."""

import ctypes
import os
import subprocess
import sys
import unittest
from ctypes import byref, c_size_t, c_void_p

OUT_OF_MEMORY, INVALID_CONTEXT, CAPTURE_UNSUPPORTED, CAPTURE_INVALIDATED = 2, 201, 900, 901
POISON = 0xFBFBFBFB
WORDS = 1024

SOURCE = """
struct Params { unsigned* data; };
#define KERNEL(name) extern "C" __global__ void __launch_bounds__(256) name(const __grid_constant__ Params p)

KERNEL(count_up) { p.data[blockIdx.x * blockDim.x + threadIdx.x] = blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL(block_sums) {
    __shared__ unsigned long long sums[8];
    unsigned long long sum = p.data[blockIdx.x * 256 + threadIdx.x] * 0x100000000ull;
    for (int step = 1; step < 32; step *= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (threadIdx.x % 32 == 5) sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x) return;
    for (int warp = 1; warp < 8; warp++) sum += sums[warp];
    p.data[blockIdx.x * 256] = sum >> 32;
}

KERNEL(neighbours) {
    const unsigned lane = threadIdx.x;
    p.data[lane] = __shfl_up_sync(~0u, lane, 3);
    p.data[32 + lane] = __shfl_down_sync(~0u, lane, 3, 8);
    p.data[64 + lane] = __shfl_sync(~0u, lane, 2, 16);
    p.data[96 + lane] = __ballot_sync(~0u, lane % 4 == 1);
}

KERNEL(unwritten_shared) {
    __shared__ unsigned word;
    p.data[blockIdx.x] = word;
    word = 1;
}

KERNEL(misaligned) { *(uint4*)p.data = __ldg((const uint4*)(p.data + 1)); }
KERNEL(past_the_end) { p.data[1024] = 0; }
KERNEL(divergent) { if (threadIdx.x % 2) __syncthreads(); else p.data[0] = __shfl_sync(~0u, 1u, 0); }
KERNEL(exited_lanes) { if (threadIdx.x < 7) p.data[0] = __shfl_sync(~0u, 1u, 0); }
"""

cuda = ctypes.CDLL("libcuda.so")
nvrtc = ctypes.CDLL(os.environ["GPURED_NVRTC"])


def check(result: int) -> None:
    if result:
        raise RuntimeError(f"the call failed with result {result}")


def compile_source(source: str) -> bytes:
    program, size = c_void_p(), c_size_t()
    check(nvrtc.nvrtcCreateProgram(byref(program), source.encode(), None, 0, None, None))
    failed = nvrtc.nvrtcCompileProgram(program, 0, None)
    what = "ProgramLog" if failed else "CUBIN"
    check(nvrtc[f"nvrtcGet{what}Size"](program, byref(size)))
    text = ctypes.create_string_buffer(size.value)
    check(nvrtc[f"nvrtcGet{what}"](program, text))
    check(nvrtc.nvrtcDestroyProgram(byref(program)))
    if failed:
        raise SyntaxError(text.value.decode())
    return text.raw


class Gpu:
    """A context, a stream, the kernels above and one buffer for them."""

    def __init__(self) -> None:
        context, self.stream, self.module, self.data = c_void_p(), c_void_p(), c_void_p(), c_void_p()
        check(cuda.cuInit(0))
        check(cuda.cuDevicePrimaryCtxRetain(byref(context), 0))
        check(cuda.cuCtxSetCurrent(context))
        check(cuda.cuStreamCreate(byref(self.stream), 1))
        check(cuda.cuModuleLoadData(byref(self.module), compile_source(SOURCE)))
        check(cuda.cuMemAllocAsync(byref(self.data), c_size_t(4 * WORDS), self.stream))

    def launch(self, name: str, blocks: int, threads: int) -> None:
        kernel, arguments = c_void_p(), (c_void_p * 1)(ctypes.addressof(self.data))
        check(cuda.cuModuleGetFunction(byref(kernel), self.module, name.encode()))
        check(cuda.cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, self.stream, arguments, None))

    def read(self) -> list[int]:
        words = (ctypes.c_uint32 * WORDS)()
        check(cuda.cuMemcpyDtoHAsync_v2(words, self.data, c_size_t(4 * WORDS), self.stream))
        return list(words)


class Emulator(unittest.TestCase):
    def setUp(self) -> None:
        self.gpu = Gpu()

    def test_threads_of_a_block_work_together(self) -> None:
        self.gpu.launch("count_up", 4, 256)
        self.gpu.launch("block_sums", 4, 256)
        self.assertEqual(self.gpu.read()[::256], [sum(range(k, k + 256)) for k in range(0, WORDS, 256)])

    def test_shuffles_keep_to_their_width(self) -> None:
        self.gpu.launch("neighbours", 1, 32)
        up = [k - 3 if k >= 3 else k for k in range(32)]
        down = [k + 3 if k % 8 < 5 else k for k in range(32)]
        self.assertEqual(self.gpu.read()[:128], up + down + [2] * 16 + [18] * 16 + [0x22222222] * 32)

    def test_fresh_memory_is_poisoned(self) -> None:
        self.assertEqual(self.gpu.read(), [POISON] * WORDS)
        self.gpu.launch("count_up", 1, 4)
        self.gpu.launch("unwritten_shared", 3, 1)
        self.assertEqual(self.gpu.read()[:4], [POISON] * 3 + [3])

    def test_faults_abort_with_their_cause(self) -> None:
        causes = {
            "misaligned": "misaligned access",
            "past_the_end": "illegal access",
            "divergent": "waits at the shuffle",
            "exited_lanes": "only 7 are live",
        }
        for kernel, cause in causes.items():
            script = f"import check; check.Gpu().launch('{kernel}', 1, 32)"
            command = [sys.executable, "-B", "-c", script]
            child = subprocess.run(command, cwd=os.path.dirname(__file__), capture_output=True, text=True, check=False)
            self.assertNotEqual(child.returncode, 0)
            self.assertRegex(child.stderr, f"kernel {kernel}, .*{cause}")

    def test_a_compile_error_comes_with_its_log(self) -> None:
        with self.assertRaisesRegex(SyntaxError, "no_such_name"):
            compile_source("int x = no_such_name;")

    def test_allocation_needs_a_context_and_room(self) -> None:
        self.assertEqual(cuda.cuMemAlloc_v2(byref(c_void_p()), c_size_t(8 << 30)), OUT_OF_MEMORY)
        check(cuda.cuCtxSetCurrent(None))
        self.assertEqual(cuda.cuMemAlloc_v2(byref(c_void_p()), c_size_t(1)), INVALID_CONTEXT)

    def test_captured_work_runs_only_when_replayed(self) -> None:
        graph, executable, stream = c_void_p(), c_void_p(), self.gpu.stream
        check(cuda.cuStreamBeginCapture_v2(stream, 1))
        self.gpu.launch("count_up", 4, 256)
        check(cuda.cuStreamEndCapture(stream, byref(graph)))
        check(cuda.cuGraphInstantiateWithFlags(byref(executable), graph, ctypes.c_uint64(0)))
        self.assertEqual(self.gpu.read(), [POISON] * WORDS)
        check(cuda.cuGraphLaunch(executable, stream))
        self.assertEqual(self.gpu.read(), list(range(WORDS)))

    def test_a_wait_spoils_a_capture(self) -> None:
        check(cuda.cuStreamBeginCapture_v2(self.gpu.stream, 1))
        self.assertEqual(cuda.cuStreamSynchronize(self.gpu.stream), CAPTURE_UNSUPPORTED)
        self.assertEqual(cuda.cuStreamEndCapture(self.gpu.stream, byref(c_void_p())), CAPTURE_INVALIDATED)


if __name__ == "__main__":
    unittest.main()
