// Device and pinned memory, laid out so that a stray access faults or reads poison.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>

#include "driver.h"

using namespace emulator;

const size_t emulator::DEVICE_BYTES = std::strtoull(std::getenv("GPURED_EMULATED_MIB") ?: "8192", nullptr, 10) << 20;

namespace {

constexpr size_t ALIGNMENT = 256;
constexpr int MEMORY_TYPE_ATTRIBUTE = 2, HOST_MEMORY = 1, DEVICE_MEMORY = 2;
constexpr int RESERVE = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// Pages between two guard pages, with the data at their end. The addresses are never reused, so that a
// pointer into freed memory faults for good.
struct Allocation {
    // Null for pinned host memory.
    Context* context;
    size_t bytes;
    char* pages;
    size_t page_bytes;

    char* data() const { return pages + page_bytes - round_up(bytes, ALIGNMENT); }
};

struct Pool {};

// By address. Leaked, as threads may call the driver while the process exits.
auto& live = *new std::map<const char*, Allocation>;

// Those made under capture: the only ones that a graph may free.
auto& graph_allocations = *new std::set<const char*>;

CUresult reserve(Context* context, size_t bytes, Allocation* allocation) {
    if (bytes > DEVICE_BYTES) return CUDA_ERROR_OUT_OF_MEMORY;
    const size_t page = sysconf(_SC_PAGESIZE), page_bytes = round_up(bytes, page);
    void* start = mmap(nullptr, page_bytes + 2 * page, PROT_NONE, RESERVE, -1, 0);
    if (start == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
    *allocation = {context, bytes, static_cast<char*>(start) + page, page_bytes};
    return CUDA_SUCCESS;
}

CUresult commit(const Allocation& allocation) {
    Context* context = allocation.context;
    if (context && allocation.bytes > DEVICE_BYTES - context->allocated_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
    if (mprotect(allocation.pages, allocation.page_bytes, PROT_READ | PROT_WRITE)) return CUDA_ERROR_OUT_OF_MEMORY;
    std::memset(allocation.pages, POISON, allocation.page_bytes);
    if (context) context->allocated_bytes += allocation.bytes;
    if (context) context->pooled_bytes -= std::min(context->pooled_bytes, allocation.bytes);
    live[allocation.data()] = allocation;
    return CUDA_SUCCESS;
}

CUresult allocate(Context* context, size_t bytes, char** data) {
    if (!bytes) return CUDA_ERROR_INVALID_VALUE;
    TRY(refuse_during_capture());
    Allocation allocation;
    TRY(reserve(context, bytes, &allocation));
    TRY(commit(allocation));
    *data = allocation.data();
    return CUDA_SUCCESS;
}

CUresult release(const char* data, bool on_device) {
    if (!data) return CUDA_SUCCESS;
    const auto found = live.find(data);
    if (found == live.end() || bool(found->second.context) != on_device) return CUDA_ERROR_INVALID_VALUE;
    const Allocation& allocation = found->second;
    mmap(allocation.pages, allocation.page_bytes, PROT_NONE, RESERVE | MAP_FIXED, -1, 0);
    if (on_device) allocation.context->allocated_bytes -= allocation.bytes;
    live.erase(found);
    return CUDA_SUCCESS;
}

// The allocation that holds all of these bytes, or null.
const Allocation* holder(const char* start, size_t bytes) {
    auto after = live.upper_bound(start);
    if (after == live.begin()) return nullptr;
    const auto& [data, allocation] = *--after;
    const size_t offset = start - data;
    return offset < allocation.bytes && bytes <= allocation.bytes - offset ? &allocation : nullptr;
}

CUresult check_range(const char* start, size_t bytes) {
    return !bytes || holder(start, bytes) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

enum Sides { TO_DEVICE = 1, FROM_DEVICE = 2 };

CUresult copy(char* to, const char* from, size_t bytes, int sides, Stream* stream) {
    ENTER_CONTEXT();
    return submit(stream, [=] {
        TRY(check_range(to, sides & TO_DEVICE ? bytes : 0));
        TRY(check_range(from, sides & FROM_DEVICE ? bytes : 0));
        if (bytes) std::memmove(to, from, bytes);
        return CUDA_SUCCESS;
    });
}

}  // namespace

// A device pointer is a 64-bit integer in CUDA's header, and a plain pointer here.
extern "C" {

CUresult cuMemAlloc_v2(char** data, size_t bytes) {
    ENTER_CONTEXT();
    return allocate(current_context(), bytes, data);
}

CUresult cuMemFree_v2(char* data) {
    ENTER_CONTEXT();
    TRY(refuse_during_capture());
    return release(data, true);
}

CUresult cuMemAllocAsync(char** data, size_t bytes, Stream* stream) {
    ENTER_CONTEXT();
    *data = nullptr;
    if (!bytes) return CUDA_SUCCESS;
    Allocation allocation;
    TRY(reserve(current_context(), bytes, &allocation));
    TRY(submit(stream, [allocation] {
        // A replay frees what the last one left, as under CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH.
        release(allocation.data(), true);
        return commit(allocation);
    }));
    *data = allocation.data();
    if (is_capturing(stream)) graph_allocations.insert(*data);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(char* data, Stream* stream) {
    ENTER_CONTEXT();
    if (data && is_capturing(stream) && !graph_allocations.count(data)) return CUDA_ERROR_INVALID_VALUE;
    return submit(stream, [data] {
        if (const Allocation* freed = holder(data, 1); freed && freed->context) freed->context->pooled_bytes += freed->bytes;
        return release(data, true);
    });
}

CUresult cuMemPoolCreate(void** pool, const void*) {
    *pool = new Pool;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(void* pool) {
    delete static_cast<Pool*>(pool);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(void* pool, int, void*) { return pool ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; }

CUresult cuMemPoolTrimTo(void* pool, size_t) {
    ENTER_CONTEXT();
    if (!pool) return CUDA_ERROR_INVALID_VALUE;
    current_context()->pooled_bytes = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemAllocFromPoolAsync(char** data, size_t bytes, void* pool, Stream* stream) {
    return pool ? cuMemAllocAsync(data, bytes, stream) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
    ENTER_CONTEXT();
    *free = DEVICE_BYTES - current_context()->allocated_bytes;
    *total = DEVICE_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(char** data, size_t bytes, unsigned) {
    ENTER_CONTEXT();
    return allocate(nullptr, bytes, data);
}

CUresult cuMemFreeHost(char* data) {
    ENTER_CONTEXT();
    TRY(refuse_during_capture());
    return release(data, false);
}

CUresult cuMemHostGetDevicePointer_v2(char** on_device, char* on_host, unsigned) {
    ENTER_CONTEXT();
    const Allocation* allocation = holder(on_host, 1);
    if (!allocation || allocation->context) return CUDA_ERROR_INVALID_VALUE;
    *on_device = on_host;
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(unsigned* value, int attribute, const char* pointer) {
    ENTER();
    if (attribute != MEMORY_TYPE_ATTRIBUTE) return CUDA_ERROR_NOT_SUPPORTED;
    const Allocation* allocation = holder(pointer, 1);
    if (!allocation) return CUDA_ERROR_INVALID_VALUE;
    *value = allocation->context ? DEVICE_MEMORY : HOST_MEMORY;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(char* to, const char* from, size_t bytes, Stream* stream) {
    return copy(to, from, bytes, TO_DEVICE, stream);
}

CUresult cuMemcpyDtoHAsync_v2(char* to, const char* from, size_t bytes, Stream* stream) {
    return copy(to, from, bytes, FROM_DEVICE, stream);
}

CUresult cuMemcpyDtoDAsync_v2(char* to, const char* from, size_t bytes, Stream* stream) {
    return copy(to, from, bytes, TO_DEVICE | FROM_DEVICE, stream);
}

CUresult cuMemsetD8Async(char* to, unsigned char byte, size_t bytes, Stream* stream) {
    ENTER_CONTEXT();
    return submit(stream, [=] {
        TRY(check_range(to, bytes));
        if (bytes) std::memset(to, byte, bytes);
        return CUDA_SUCCESS;
    });
}

CUresult cuMemsetD32Async(char* to, unsigned word, size_t words, Stream* stream) {
    ENTER_CONTEXT();
    if (reinterpret_cast<uintptr_t>(to) % sizeof word) return CUDA_ERROR_INVALID_VALUE;
    return submit(stream, [=] {
        TRY(check_range(to, words * sizeof word));
        for (size_t i = 0; i < words; i++) std::memcpy(to + i * sizeof word, &word, sizeof word);
        return CUDA_SUCCESS;
    });
}

}  // extern "C"
