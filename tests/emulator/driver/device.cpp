// Devices, their contexts, and the names of results.
#include <cstdio>
#include <cstdlib>
#include <iterator>

#include "driver.h"

using namespace emulator;

namespace {

bool initialised = false;
Context contexts[] = {{0}, {1}};
constexpr int DEVICES = std::size(contexts);

// Plain data, since a thread's other destructors may still call the driver.
thread_local Context* context_stack[64];
thread_local size_t context_depth = 0;

struct Attribute {
    int number;
    int value;
};

// An H100's, but for the few multiprocessors.
constexpr Attribute ATTRIBUTES[] = {
    {1, MAX_BLOCK_THREADS},  // MAX_THREADS_PER_BLOCK
    {2, MAX_BLOCK_THREADS},  // MAX_BLOCK_DIM_X
    {5, INT32_MAX},          // MAX_GRID_DIM_X
    {8, 48 << 10},           // MAX_SHARED_MEMORY_PER_BLOCK
    {10, WARP},              // WARP_SIZE
    {12, 64 << 10},          // MAX_REGISTERS_PER_BLOCK
    {16, 8},                 // MULTIPROCESSOR_COUNT
    {18, 0},                 // INTEGRATED
    {19, 1},                 // CAN_MAP_HOST_MEMORY
    {36, 2619000},           // MEMORY_CLOCK_RATE
    {37, 5120},              // GLOBAL_MEMORY_BUS_WIDTH
    {38, 50 << 20},          // L2_CACHE_SIZE
    {39, 2048},              // MAX_THREADS_PER_MULTIPROCESSOR
    {41, 1},                 // UNIFIED_ADDRESSING
    {75, 9},                 // COMPUTE_CAPABILITY_MAJOR
    {76, 0},                 // COMPUTE_CAPABILITY_MINOR
    {81, 228 << 10},         // MAX_SHARED_MEMORY_PER_MULTIPROCESSOR
    {97, 227 << 10},         // MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
    {82, 64 << 10},          // MAX_REGISTERS_PER_MULTIPROCESSOR
    {106, 32},               // MAX_BLOCKS_PER_MULTIPROCESSOR
    {115, 1},                // MEMORY_POOLS_SUPPORTED
};

struct ResultText {
    int number;
    const char* name;
    const char* description;
};

#define EMULATOR_TEXT(name, number, description) {number, #name, description},
constexpr ResultText RESULTS[] = {EMULATOR_RESULTS(EMULATOR_TEXT)};

CUresult result_text(int number, const char* ResultText::* text, const char** out) {
    *out = nullptr;
    for (const ResultText& result : RESULTS)
        if (result.number == number) *out = result.*text;
    return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult check_device(int device) {
    if (!initialised) return CUDA_ERROR_NOT_INITIALIZED;
    return device >= 0 && device < DEVICES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

Context* top_context() { return context_depth ? context_stack[context_depth - 1] : nullptr; }

}  // namespace

Context* emulator::current_context() {
    Context* context = top_context();
    return context && context->holders ? context : nullptr;
}

extern "C" {

CUresult cuInit(unsigned) {
    ENTER();
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible && *visible == '-') return CUDA_ERROR_NO_DEVICE;
    initialised = true;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
    *version = 13000;
    return CUDA_SUCCESS;
}

// A real NVRTC asks for the driver's cache this way, and crashes if the function is missing.
CUresult cuGetExportTable(const void**, const void*) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuGetErrorName(int result, const char** out) { return result_text(result, &ResultText::name, out); }
CUresult cuGetErrorString(int result, const char** out) { return result_text(result, &ResultText::description, out); }

CUresult cuDeviceGetCount(int* count) {
    ENTER();
    *count = DEVICES;
    return check_device(0);
}

CUresult cuDeviceGet(int* device, int ordinal) {
    ENTER();
    *device = ordinal;
    return check_device(ordinal);
}

CUresult cuDeviceGetName(char* name, int capacity, int device) {
    ENTER();
    std::snprintf(name, capacity, "Emulated GPU");
    return check_device(device);
}

CUresult cuDeviceGetAttribute(int* value, int number, int device) {
    ENTER();
    TRY(check_device(device));
    for (const Attribute& attribute : ATTRIBUTES) {
        if (attribute.number != number) continue;
        *value = attribute.value;
        return CUDA_SUCCESS;
    }
    std::fprintf(stderr, "emulator: device attribute %d is not emulated\n", number);
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuDeviceTotalMem_v2(size_t* bytes, int device) {
    ENTER();
    *bytes = DEVICE_BYTES;
    return check_device(device);
}

CUresult cuDevicePrimaryCtxRetain(Context** context, int device) {
    ENTER();
    TRY(check_device(device));
    contexts[device].holders++;
    *context = &contexts[device];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(int device) {
    ENTER();
    TRY(check_device(device));
    if (!contexts[device].holders) return CUDA_ERROR_INVALID_CONTEXT;
    contexts[device].holders--;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
    ENTER();
    TRY(check_device(device));
    *flags = 0;
    *active = contexts[device].holders > 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(Context** context) {
    *context = top_context();
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(Context* context) {
    if (!context || context_depth == std::size(context_stack)) return CUDA_ERROR_INVALID_VALUE;
    context_stack[context_depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(Context** context) {
    if (!context_depth) return CUDA_ERROR_INVALID_CONTEXT;
    if (context) *context = top_context();
    context_depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(Context* context) {
    if (context_depth) context_depth--;
    return context ? cuCtxPushCurrent_v2(context) : CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(Context** context, unsigned, int device) {
    ENTER();
    TRY(check_device(device));
    return cuCtxPushCurrent_v2(*context = new Context{device, 0, 0, 1});
}

// The context is leaked, so that later calls in it fail.
CUresult cuCtxDestroy_v2(Context* context) {
    ENTER();
    context->holders = 0;
    return context == top_context() ? cuCtxPopCurrent_v2(nullptr) : CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(int* device) {
    ENTER_CONTEXT();
    *device = current_context()->device;
    return CUDA_SUCCESS;
}

}  // extern "C"
