// What a compiled kernel and the stand-in driver know of each other.
#pragma once

struct uint3 {
    unsigned x, y, z;
};

namespace emulator {

constexpr unsigned WARP = 32;

// A module's image is this text, then the path of the shared library that holds its kernels.
constexpr char IMAGE_PREFIX[] = "emulated module at ";

// A module exports one `Kernel` for each `__global__` function, under this prefix and the function's name.
constexpr char KERNEL_PREFIX[] = "emulator_kernel_";

struct Kernel {
    const char* name;
    void (*run_thread)(const void* params);
    unsigned params_size;
};

// The ways in which threads wait for each other.
enum class Meeting { ClusterBarrier, BlockBarrier, WarpBarrier, Shuffle, Vote };

}  // namespace emulator

// Waits for the other threads. Returns the values that the lanes of this warp brought, valid until the next call.
extern "C" const unsigned long long* emulator_meet(emulator::Meeting meeting, unsigned mask, unsigned long long value,
                                                   int line);

// Where block number `rank` of this block's cluster has the shared variable that this one has at `own`.
extern "C" void* emulator_shared_of_block(void* own, unsigned rank);
