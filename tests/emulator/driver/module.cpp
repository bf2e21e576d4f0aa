// Modules, which are the shared libraries that the stand-in compiler made, and launches of their kernels.
#include <dlfcn.h>
#include <link.h>

#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "driver.h"

// The dynamic loader's own way to this thread's copy of a library's thread-local segment.
struct TlsIndex {
    size_t module;
    size_t offset;
};
extern "C" void* __tls_get_addr(TlsIndex*);

namespace emulator {

// A loaded library. Graphs keep it alive after its module is unloaded.
struct Code {
    void* library;
    size_t tls_module = 0;
    size_t shared_bytes = 0;

    explicit Code(void* library) : library(library) {
        dlinfo(library, RTLD_DI_TLS_MODID, &tls_module);
        if (tls_module) dl_iterate_phdr(find_shared_bytes, this);
    }

    Code(const Code&) = delete;
    ~Code() { dlclose(library); }

    void* shared_memory() const {
        TlsIndex start = {tls_module, 0};
        return tls_module ? __tls_get_addr(&start) : nullptr;
    }

    static int find_shared_bytes(dl_phdr_info* loaded, size_t, void* self) {
        auto& code = *static_cast<Code*>(self);
        if (loaded->dlpi_tls_modid != code.tls_module) return 0;
        for (int k = 0; k < loaded->dlpi_phnum; k++)
            if (loaded->dlpi_phdr[k].p_type == PT_TLS) code.shared_bytes = loaded->dlpi_phdr[k].p_memsz;
        return 1;
    }
};

struct Function {
    Context* context;
    std::shared_ptr<Code> code;
    const Kernel* kernel;
    unsigned most_dynamic_shared_bytes = 48 << 10;
};

struct Module {
    Context* context;
    std::shared_ptr<Code> code;
    std::map<std::string, Function> functions = {};
};

// CUlaunchConfig, up to its attributes.
struct LaunchConfig {
    uint3 grid;
    uint3 block;
    unsigned dynamic_shared_bytes;
    Stream* stream;
};

}  // namespace emulator

using namespace emulator;

namespace {

// Storage aligned for any kernel's parameters.
struct alignas(64) ParamsLine {
    char bytes[64];
};

}  // namespace

// A real driver needs memory outside the pools for a kernel's code and its local variables.
static bool has_room_for_code() {
    return DEVICE_BYTES - current_context()->allocated_bytes - current_context()->pooled_bytes >= 1 << 20;
}

extern "C" {

CUresult cuModuleLoadData(Module** module, const char* image) {
    ENTER_CONTEXT();
    if (!has_room_for_code()) return CUDA_ERROR_OUT_OF_MEMORY;
    constexpr size_t PREFIX_LENGTH = sizeof IMAGE_PREFIX - 1;
    if (std::strncmp(image, IMAGE_PREFIX, PREFIX_LENGTH)) return CUDA_ERROR_INVALID_IMAGE;
    void* library = dlopen(image + PREFIX_LENGTH, RTLD_NOW | RTLD_LOCAL);
    if (!library) return CUDA_ERROR_INVALID_IMAGE;
    *module = new Module{current_context(), std::make_shared<Code>(library)};
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(Module* module) {
    ENTER_CONTEXT();
    delete module;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(Function** function, Module* module, const char* name) {
    ENTER_CONTEXT();
    const std::string symbol = std::string(KERNEL_PREFIX) + name;
    const auto* kernel = static_cast<const Kernel*>(dlsym(module->code->library, symbol.c_str()));
    if (!kernel) return CUDA_ERROR_NOT_FOUND;
    *function = &(module->functions[name] = {module->context, module->code, kernel});
    return CUDA_SUCCESS;
}

// Every attribute that gpured asks for is a size, of which 0 is true here.
CUresult cuFuncGetAttribute(int* value, int, const Function*) {
    *value = 0;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(Function* function, int attribute, int value) {
    constexpr int MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;
    if (attribute != MAX_DYNAMIC_SHARED_SIZE_BYTES || value > 227 << 10) return CUDA_ERROR_INVALID_VALUE;
    function->most_dynamic_shared_bytes = value;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const LaunchConfig* config, const Function* function, void** arguments, void** extra) {
    ENTER_CONTEXT();
    if (function->context != current_context()) return CUDA_ERROR_INVALID_HANDLE;
    if (!has_room_for_code()) return CUDA_ERROR_OUT_OF_MEMORY;
    const uint3 grid = config->grid, block = config->block;
    if (!grid.x || grid.x > INT32_MAX || !block.x || block.x > MAX_BLOCK_THREADS) return CUDA_ERROR_INVALID_VALUE;
    const bool one_dimensional = grid.y == 1 && grid.z == 1 && block.y == 1 && block.z == 1;
    if (config->dynamic_shared_bytes > function->most_dynamic_shared_bytes) return CUDA_ERROR_INVALID_VALUE;
    if (!one_dimensional || !arguments || extra) return CUDA_ERROR_NOT_SUPPORTED;

    const Kernel* kernel = function->kernel;
    std::vector<ParamsLine> params(kernel->params_size / sizeof(ParamsLine) + 1);
    std::memcpy(params.data(), arguments[0], kernel->params_size);
    return submit(config->stream, [=, code = function->code] {
        run_grid({kernel, grid.x, block.x, params.data(), code->shared_memory(), code->shared_bytes});
        return CUDA_SUCCESS;
    });
}

CUresult cuLaunchKernel(const Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned dynamic_shared_bytes, Stream* stream,
                        void** arguments, void** extra) {
    const LaunchConfig config = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, dynamic_shared_bytes, stream};
    return cuLaunchKernelEx(&config, function, arguments, extra);
}

}  // extern "C"
