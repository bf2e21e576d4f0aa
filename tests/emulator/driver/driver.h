// What the parts of the stand-in driver share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>

#include "../abi.h"

// The driver's results: name, number, description.
#define EMULATOR_RESULTS(X)                                                                                  \
    X(CUDA_SUCCESS, 0, "no error")                                                                           \
    X(CUDA_ERROR_INVALID_VALUE, 1, "invalid argument")                                                       \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2, "out of memory")                                                          \
    X(CUDA_ERROR_NOT_INITIALIZED, 3, "initialization error")                                                 \
    X(CUDA_ERROR_NO_DEVICE, 100, "no CUDA-capable device is detected")                                       \
    X(CUDA_ERROR_INVALID_DEVICE, 101, "invalid device ordinal")                                              \
    X(CUDA_ERROR_INVALID_IMAGE, 200, "device kernel image is invalid")                                       \
    X(CUDA_ERROR_INVALID_CONTEXT, 201, "invalid device context")                                             \
    X(CUDA_ERROR_INVALID_HANDLE, 400, "invalid resource handle")                                             \
    X(CUDA_ERROR_ILLEGAL_STATE, 401, "the operation cannot be performed in the present state")               \
    X(CUDA_ERROR_NOT_FOUND, 500, "named symbol not found")                                                   \
    X(CUDA_ERROR_NOT_SUPPORTED, 801, "operation not supported")                                              \
    X(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900, "operation not permitted when stream is capturing")        \
    X(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901, "operation failed due to a previous error during capture") \
    X(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, 905, "dependency created on uncaptured work in another stream")   \
    X(CUDA_ERROR_CAPTURED_EVENT, 907, "operation not permitted on an event last recorded in a capturing stream")

#define EMULATOR_ENUMERATOR(name, number, description) name = number,
enum CUresult { EMULATOR_RESULTS(EMULATOR_ENUMERATOR) };

#define TRY(call) \
    if (const CUresult failure = (call)) return failure

// Opens a driver call. One lock serialises them all, the kernels that they run included.
#define ENTER() const std::lock_guard<std::mutex> lock(emulator::driver_lock)

// Opens a driver call that needs a current context.
#define ENTER_CONTEXT() \
    ENTER();            \
    if (!emulator::current_context()) return CUDA_ERROR_INVALID_CONTEXT

namespace emulator {

// 8 GiB, unless GPURED_EMULATED_MIB says otherwise.
extern const size_t DEVICE_BYTES;
constexpr unsigned MAX_BLOCK_THREADS = 1024;

// Fills memory that nothing has written: a huge negative float, a negative integer and no valid `bool`.
constexpr int POISON = 0xFB;

inline std::mutex driver_lock;

struct Context {
    int device;
    size_t allocated_bytes = 0;
    // Freed in stream order, and so free only for other allocations until a pool is trimmed.
    size_t pooled_bytes = 0;
    unsigned holders = 0;
};

// Null where this thread has none.
Context* current_context();

struct Stream;
using Work = std::function<CUresult()>;

// Does the work now, or adds it to the graph that the stream is capturing.
CUresult submit(Stream* stream, Work work);

bool is_capturing(Stream* stream);

// Fails, and spoils the capture, where one is under way that rules out calls which may synchronise.
CUresult refuse_during_capture();

struct Launch {
    const Kernel* kernel;
    unsigned blocks;
    unsigned threads;
    const void* params;
    void* shared_memory;
    size_t shared_bytes;
};

// Runs every thread of every block to its end. A fault in the kernel aborts the process.
void run_grid(const Launch& launch);

}  // namespace emulator
