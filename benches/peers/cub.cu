// CUB and a read-only kernel behind a C interface, for the benchmark to load beside gpured.
// Each function returns null, or the text of an error. Calls come from one thread at a time.
#include <cuda_fp16.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cub/cub.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>

namespace {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

#define BOTH __host__ __device__ __forceinline__

constexpr size_t SCRATCH_BYTES = size_t(1) << 30, OUTPUT_BYTES = size_t(2) << 30;

cudaStream_t stream;
size_t arena_bytes;
void *scratch, *output;
int* offsets_or_keys;
// Keys of 64 bits that were made from those, or null.
u64* wide_keys;
// Host memory that a kernel can write to.
float* mapped_sum;
bool can_overlap_launches;

void check(cudaError_t result) {
    if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

// The data: the same items as benches/gpured/data.rs makes.

__device__ u64 scramble(u64 index) {
    auto mix = [](u64 z) { return (z ^ z >> 29) * 0x9E3779B97F4A7C15ull; };
    return mix(mix(index + 1));
}

__device__ void make(u64 z, float& item) { item = ((z >> 40) / 8388608.0f - 1) * (1 << (z >> 8) % 12); }
__device__ void make(u64 z, double& item) { item = (z >> 11) / 4503599627370496.0 - 1; }
__device__ void make(u64 z, u8& item) { item = z >> 56; }
__device__ void make(u64 z, u32& item) { item = z >> 32; }

__device__ void make(u64 z, __half& item) {
    float wide;
    make(z, wide);
    item = __float2half(wide);
}

// The map `y -> scale * y + shift`.
struct alignas(8) Step {
    float scale, shift;

    struct Compose {
        BOTH Step operator()(const Step& f, const Step& g) const { return {f.scale * g.scale, f.shift * g.scale + g.shift}; }
    };
};

__device__ void make(u64 z, Step& item) {
    item.scale = (z & 255) / 256.0f;
    make(z, item.shift);
}

template <class T> __global__ void fill(T* items, u64 count) {
    for (u64 k = u64(blockIdx.x) * blockDim.x + threadIdx.x; k < count; k += u64(gridDim.x) * blockDim.x)
        make(scramble(k), items[k]);
}

template <class T> const T* arena() {
    static T* items = [] {
        T* items;
        check(cudaMalloc(&items, arena_bytes));
        fill<<<4096, 256, 0, stream>>>(items, arena_bytes / sizeof(T));
        check(cudaGetLastError());
        return items;
    }();
    return items;
}

template <class T> T* out() { return static_cast<T*>(output); }

template <class T> T download(u64 index) {
    T value;
    check(cudaMemcpyAsync(&value, out<T>() + index, sizeof value, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return value;
}

// The operators of benches/gpured/operators.rs. With a 64-bit count, `Moments` is gpured's `Variance`.

struct Affine {
    u32 mul, add;

    struct Lift {
        BOTH Affine operator()(u32 item) const { return {31, item}; }
    };
    // Not `operator+`: CUB takes `plus` to commute.
    struct Compose {
        BOTH Affine operator()(const Affine& f, const Affine& g) const { return {f.mul * g.mul, f.add * g.mul + g.add}; }
    };
};

template <class Count> struct Moments {
    Count count;
    float mean, m2;

    struct Lift {
        BOTH Moments operator()(float item) const { return {1, item, 0}; }
    };
    struct Finish {
        BOTH float operator()(const Moments& all) const { return all.m2 / float(all.count); }
    };
    BOTH Moments operator+(const Moments& other) const {
        const Count total = count + other.count;
        // CUB, unlike gpured, passes the identity in.
        if (total == 0) return *this;
        const float gap = other.mean - mean, weight = float(other.count) / float(total);
        return {total, mean + gap * weight, m2 + other.m2 + gap * gap * float(count) * weight};
    }
};

template <int N> struct Floats {
    float at[N];

    BOTH Floats operator+(const Floats& other) const {
        Floats sum;
#pragma unroll
        for (int k = 0; k < N; k++) sum.at[k] = at[k] + other.at[k];
        return sum;
    }
};

// The operators of benches/gpured/suites/ordinary.rs.

using u128 = unsigned __int128;

struct alignas(16) Residue {
    u64 limbs[4];

    static constexpr u64 INVERSE = 0xC2E1F593EFFFFFFF;
    static BOTH u64 modulus(int i) {
        constexpr u64 LIMBS[] = {0x43E1F593F0000001, 0x2833E84879B97091, 0xB85045B68181585D, 0x30644E72E131A029};
        return LIMBS[i];
    }

    BOTH Residue reduced() const {
        Residue less;
        u64 borrow = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const u128 difference = u128(limbs[i]) - modulus(i) - borrow;
            less.limbs[i] = u64(difference), borrow = u64(difference >> 64) & 1;
        }
        return borrow ? *this : less;
    }

    struct Lift {
        BOTH Residue operator()(Residue words) const { return words.limbs[3] >>= 3, words; }
    };
    struct Sum {
        static constexpr Residue identity() { return {}; }
        BOTH Residue operator()(Residue a, const Residue& b) const {
            u128 carry = 0;
#pragma unroll
            for (int i = 0; i < 4; i++) carry += u128(a.limbs[i]) + b.limbs[i], a.limbs[i] = u64(carry), carry >>= 64;
            return a.reduced();
        }
    };
    struct Product {
        // 2^256 by the modulus.
        static constexpr Residue identity() {
            return {{0xAC96341C4FFFFFFB, 0x36FC76959F60CD29, 0x666EA36F7879462E, 0x0E0A77C19A07DF2F}};
        }
        BOTH Residue operator()(const Residue& a, const Residue& b) const {
            Residue total{};
            u64* t = total.limbs;
#pragma unroll
            for (int digit = 0; digit < 4; digit++) {
                u128 top = 0;
#pragma unroll
                for (int i = 0; i < 4; i++) top += u128(a.limbs[i]) * b.limbs[digit] + t[i], t[i] = u64(top), top >>= 64;
                const u64 multiple = t[0] * INVERSE;
                u128 carry = (u128(multiple) * modulus(0) + t[0]) >> 64;
#pragma unroll
                for (int i = 1; i < 4; i++) carry += u128(multiple) * modulus(i) + t[i], t[i - 1] = u64(carry), carry >>= 64;
                t[3] = u64(top) + u64(carry);
            }
            return total.reduced();
        }
    };
};

struct Pull {
    BOTH Floats<3> operator()(const Floats<3>& body) const {
        const float x = body.at[0] - 4000, y = body.at[1] + 3000, z = body.at[2] - 5000;
        const float square = x * x + y * y + z * z + 0.01f, scale = 1e8f / (square * sqrtf(square));
        return {{x * scale, y * scale, z * scale}};
    }
};

struct Widen {
    BOTH float operator()(__half item) const { return __half2float(item); }
};

constexpr int READ_THREADS = 256, READ_VECTORS = 8;

// Reads each byte once and does next to nothing with it: the fastest that any reduction could be.
__global__ void read_only(const uint4* vectors, u32* sink) {
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    u32 bits = 0;
#pragma unroll
    for (int k = 0; k < READ_VECTORS; k++) {
        const uint4 vector = __ldg(vectors + (u64(blockIdx.x) * READ_VECTORS + k) * READ_THREADS + threadIdx.x);
        bits ^= vector.x ^ vector.y ^ vector.z ^ vector.w;
    }
    if (bits == 0x12345678) *sink = bits;
}

// `groups` groups of `length` items each, from item `start` of the arena on.
struct Call {
    u64 start;
    int groups;
    int length;
    size_t scratch_bytes = SCRATCH_BYTES;

    template <class Item, class Scalar = Item> const Item* items() const {
        return reinterpret_cast<const Item*>(arena<Scalar>()) + start;
    }
};

struct Routine {
    cudaError_t (*run)(Call call);
    // One number from a group's result, to check it by.
    double (*figure)(u64 group);
};

using Flat = cub::DeviceReduce;
using Segmented = cub::DeviceSegmentedReduce;
using Add = cuda::std::plus<>;
using ValueAt = cuda::std::pair<int, float>;

template <class T> double number(u64 group) { return download<T>(group); }
template <int N> double last_float(u64 group) { return download<Floats<N>>(group).at[N - 1]; }

template <class Item, class Total, class Scalar = Item> cudaError_t sum(Call c) {
    return Flat::Reduce(scratch, c.scratch_bytes, c.items<Item, Scalar>(), out<Total>(), c.length, Add{}, Total{},
                        stream);
}

cudaError_t half_sum(Call c) {
    return Flat::TransformReduce(scratch, c.scratch_bytes, c.items<__half>(), out<float>(), c.length, Add{}, Widen{},
                                 0.0f, stream);
}

template <class Op> cudaError_t field(Call c) {
    return Flat::TransformReduce(scratch, c.scratch_bytes, c.items<Residue, u32>(), out<Residue>(), c.length, Op{},
                                 Residue::Lift{}, Op::identity(), stream);
}

cudaError_t pair_forces(Call c) {
    return Flat::TransformReduce(scratch, c.scratch_bytes, c.items<Floats<3>, float>(), out<Floats<3>>(), c.length, Add{},
                                 Pull{}, Floats<3>{}, stream);
}

double force_length(u64 group) {
    const Floats<3> force = download<Floats<3>>(group);
    return std::hypot(force.at[0], force.at[1], force.at[2]);
}

// Writes one float a group, as gpured does, and not the whole accumulator.
template <class Total> auto variances() {
    return cuda::make_transform_output_iterator(out<float>(), typename Total::Finish{});
}

template <class Total> cudaError_t variance(Call c) {
    return Flat::TransformReduce(scratch, c.scratch_bytes, c.items<float>(), variances<Total>(), c.length, Add{},
                                 typename Total::Lift{}, Total{}, stream);
}

template <class Item> cudaError_t argmin(Call c) {
    auto* index = out<std::int64_t>();
    return Flat::ArgMin(scratch, c.scratch_bytes, c.items<Item>(), reinterpret_cast<Item*>(index + 1), index, c.length,
                        stream);
}

// `Reduce` may reorder its operands. The reduction by keys does not.
cudaError_t ordered_hash(Call c) {
    int* key_and_count = out<int>() + 64;
    return Flat::ReduceByKey(scratch, c.scratch_bytes, cuda::make_constant_iterator(0), key_and_count,
                             cuda::make_transform_iterator(c.items<u32>(), Affine::Lift{}), out<Affine>(),
                             key_and_count + 1, Affine::Compose{}, c.length, stream);
}

// As gpured does, it has the kernel write to the host's memory, and watches that memory instead of waiting for the stream.
cudaError_t sum_to_host(Call c) {
    // A NaN that no addition gives.
    constexpr u32 UNWRITTEN = 0xFFFFFFFF;
    volatile u32* bits = reinterpret_cast<volatile u32*>(mapped_sum);
    *bits = UNWRITTEN;
    check(Flat::Reduce(scratch, c.scratch_bytes, c.items<float>(), mapped_sum, c.length, Add{}, 0.0f, stream));
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
    while (*bits == UNWRITTEN)
        // A kernel that has faulted never writes.
        if (std::chrono::steady_clock::now() > deadline) return cudaStreamSynchronize(stream);
    return cudaSuccess;
}

// CUB cannot add an f16 to an f32.
template <class Item> const Item* addable(const Item* items) { return items; }
auto addable(const __half* items) { return cuda::make_transform_iterator(items, Widen{}); }

template <class Item, class Total, class Scalar = Item> cudaError_t row_sums(Call c) {
    return Segmented::Reduce(scratch, c.scratch_bytes, addable(c.items<Item, Scalar>()), out<Total>(), c.groups,
                             c.length, Add{}, Total{}, stream);
}

cudaError_t row_argmins(Call c) {
    return Segmented::ArgMin(scratch, c.scratch_bytes, c.items<float>(), out<ValueAt>(), c.groups, c.length, stream);
}

cudaError_t row_variances(Call c) {
    using Total = Moments<u64>;
    return Segmented::Reduce(scratch, c.scratch_bytes, cuda::make_transform_iterator(c.items<float>(), Total::Lift{}),
                             variances<Total>(), c.groups, c.length, Add{}, Total{}, stream);
}

template <class Item, class Total, class Scalar = Item> cudaError_t segment_sums(Call c) {
    return Segmented::Reduce(scratch, c.scratch_bytes, addable(c.items<Item, Scalar>()), out<Total>(), c.groups,
                             offsets_or_keys, offsets_or_keys + 1, Add{}, Total{}, stream);
}

// It leaves the number of runs on the GPU, where gpured waits for it.
cudaError_t run_sums(Call c) {
    int *run_keys = out<int>() + c.length, *count = run_keys + c.length;
    return Flat::ReduceByKey(scratch, c.scratch_bytes, offsets_or_keys, run_keys, c.items<float>(), out<float>(), count,
                             Add{}, c.length, stream);
}

// Only the sort that a reduction by key would start with, on no more bits than the keys have.
cudaError_t sort_pairs(Call c) {
    const int count = c.groups * c.length, bits = 31 - __builtin_clz(c.groups);
    return cub::DeviceRadixSort::SortPairs(scratch, c.scratch_bytes, reinterpret_cast<const u32*>(offsets_or_keys),
                                           out<u32>(), c.items<float>(), out<float>() + count, count, 0, bits, stream);
}

__global__ void add_atomically(const int* keys, const u32* items, unsigned long long* sums) {
    const u32 at = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(sums + keys[at], static_cast<unsigned long long>(items[at]));
}

cudaError_t atomic_sums(Call c) {
    check(cudaMemsetAsync(output, 0, c.groups * sizeof(u64), stream));
    add_atomically<<<c.groups * c.length / 256, 256, 0, stream>>>(offsets_or_keys, c.items<u32>(),
                                                                  out<unsigned long long>());
    return cudaGetLastError();
}

__global__ void widen_keys(const int* keys, bool hashed, u64* wide) {
    const u32 at = blockIdx.x * blockDim.x + threadIdx.x;
    wide[at] = hashed ? scramble(keys[at]) : keys[at];
}

// It leaves the number of distinct keys on the GPU, where gpured waits for it.
template <bool HASHED> cudaError_t sums_by_wide_keys(Call c) {
    const int count = c.groups * c.length;
    if (!wide_keys) {
        check(cudaMalloc(&wide_keys, count * sizeof(u64)));
        widen_keys<<<count / 256, 256, 0, stream>>>(offsets_or_keys, HASHED, wide_keys);
    }
    float *sums = out<float>(), *items = sums + count;
    u64 *keys = out<u64>() + count, *distinct = keys + count;
    check(cub::DeviceRadixSort::SortPairs(scratch, c.scratch_bytes, wide_keys, keys, c.items<float>(), items, count, 0, 64,
                                          stream));
    return Flat::ReduceByKey(scratch, c.scratch_bytes, keys, distinct, items, sums, distinct + count, Add{}, count, stream);
}

template <class Item> cudaError_t scan(Call c) {
    return cub::DeviceScan::InclusiveSum(scratch, c.scratch_bytes, c.items<Item>(), out<Item>(), c.length, stream);
}

cudaError_t recurrence(Call c) {
    return cub::DeviceScan::InclusiveScan(scratch, c.scratch_bytes, c.items<Step>(), out<Step>(), Step::Compose{}, c.length,
                                          stream);
}

struct IsPositive {
    BOTH bool operator()(float item) const { return item > 0; }
};

cudaError_t select_positive(Call c) {
    return cub::DeviceSelect::If(scratch, c.scratch_bytes, c.items<float>(), out<float>(), out<int>() + c.length, c.length,
                                 IsPositive{}, stream);
}

template <int BINS> cudaError_t byte_histogram(Call c) {
    return cub::DeviceHistogram::HistogramEven(scratch, c.scratch_bytes, c.items<u8>(), out<u32>(), BINS + 1, 0, 256,
                                               c.length, stream);
}

cudaError_t float_histogram(Call c) {
    return cub::DeviceHistogram::HistogramEven(scratch, c.scratch_bytes, c.items<float>(), out<u32>(), 256 + 1, -2048.0f,
                                               2048.0f, c.length, stream);
}

// Unlike gpured it does not sort the items that it picks, and of equal items it may pick any.
template <int K> cudaError_t top(Call c) {
    namespace execution = cuda::execution;
    const auto loose = execution::require(execution::determinism::not_guaranteed, execution::output_ordering::unsorted);
    return cub::DeviceTopK::MaxPairs(scratch, c.scratch_bytes, c.items<float>(), out<float>(),
                                     cuda::make_counting_iterator(0), out<int>() + K, c.length, K,
                                     cuda::std::execution::env{cuda::stream_ref{stream}, loose});
}

template <int K> double least_of_top(u64) {
    float least = download<float>(0);
    for (int rank = 1; rank < K; rank++) least = std::min(least, download<float>(rank));
    return least;
}

// Its launches overlap as gpured's do (programmatic dependent launch), or gpured could beat the floor by that alone.
cudaError_t read_floats(Call c) {
    cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const u32 blocks = c.length / (4 * READ_VECTORS * READ_THREADS);
    const cudaLaunchConfig_t launch{blocks, READ_THREADS, 0, stream, &overlap, can_overlap_launches ? 1u : 0u};
    return cudaLaunchKernelEx(&launch, read_only, reinterpret_cast<const uint4*>(c.items<float>()), out<u32>());
}

const std::map<std::string, Routine> ROUTINES = {
    {"read", {read_floats, nullptr}},
    {"sum f32", {sum<float, float>, number<float>}},
    {"sum f32 to host", {sum_to_host, [](u64) -> double { return *mapped_sum; }}},
    {"sum f16", {half_sum, number<float>}},
    {"sum f64", {sum<double, double>, number<double>}},
    {"sum u8", {sum<u8, u64>, number<u64>}},
    {"sum [f32; 3]", {sum<Floats<3>, Floats<3>, float>, last_float<3>}},
    {"sum [f32; 27]", {sum<Floats<27>, Floats<27>, float>, last_float<27>}},
    {"argmin f32", {argmin<float>, number<std::int64_t>}},
    {"argmin f64", {argmin<double>, number<std::int64_t>}},
    {"hash u32", {ordered_hash, [](u64) -> double { return download<Affine>(0).add; }}},
    {"field sum", {field<Residue::Sum>, number<u32>}},
    {"field product", {field<Residue::Product>, number<u32>}},
    {"pair forces", {pair_forces, force_length}},
    {"moments f32", {variance<Moments<float>>, number<float>}},
    {"variance f32", {variance<Moments<u64>>, number<float>}},
    {"sum of rows", {row_sums<float, float>, number<float>}},
    {"sum of rows f16", {row_sums<__half, float>, number<float>}},
    {"sum of rows f64", {row_sums<double, double>, number<double>}},
    {"sum of rows u8", {row_sums<u8, u64>, number<u64>}},
    {"sum of rows [f32; 3]", {row_sums<Floats<3>, Floats<3>, float>, last_float<3>}},
    {"argmin of rows", {row_argmins, [](u64 group) -> double { return download<ValueAt>(group).first; }}},
    {"variance of rows", {row_variances, number<float>}},
    {"sum of segments", {segment_sums<float, float>, number<float>}},
    {"sum of segments f16", {segment_sums<__half, float>, number<float>}},
    {"sum of segments f64", {segment_sums<double, double>, number<double>}},
    {"sum of segments u8", {segment_sums<u8, u64>, number<u64>}},
    {"sum of segments [f32; 3]", {segment_sums<Floats<3>, Floats<3>, float>, last_float<3>}},
    {"sum of runs", {run_sums, number<float>}},
    {"sort pairs", {sort_pairs, number<u32>}},
    {"atomic sums", {atomic_sums, number<u64>}},
    {"sums by ids", {sums_by_wide_keys<false>, number<float>}},
    {"sums by hashes", {sums_by_wide_keys<true>, number<float>}},
    {"scan f32", {scan<float>, number<float>}},
    {"scan f64", {scan<double>, number<double>}},
    {"scan u32", {scan<u32>, number<u32>}},
    {"recurrence", {recurrence, [](u64 at) -> double { return download<Step>(at).shift; }}},
    {"select positive", {select_positive, number<float>}},
    {"histogram f32", {float_histogram, number<u32>}},
    {"histogram u8 in 16", {byte_histogram<16>, number<u32>}},
    {"histogram u8 in 32", {byte_histogram<32>, number<u32>}},
    {"histogram u8 in 64", {byte_histogram<64>, number<u32>}},
    {"histogram u8 in 65", {byte_histogram<65>, number<u32>}},
    {"histogram u8 in 256", {byte_histogram<256>, number<u32>}},
    {"top 2", {top<2>, least_of_top<2>}},
    {"top 4", {top<4>, least_of_top<4>}},
    {"top 8", {top<8>, least_of_top<8>}},
    {"top 16", {top<16>, least_of_top<16>}},
    {"top 32", {top<32>, least_of_top<32>}},
    {"top 50", {top<50>, least_of_top<50>}},
    {"top 100", {top<100>, least_of_top<100>}},
};

template <class Body> const char* attempt(Body body) {
    static std::string message;
    try {
        body();
        return nullptr;
    } catch (const std::exception& error) {
        message = error.what();
        return message.c_str();
    }
}

}  // namespace

extern "C" {

const char* peer_open(u64 bytes_per_arena, int* cub_version) {
    *cub_version = CUB_VERSION;
    arena_bytes = bytes_per_arena;
    return attempt([] {
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check(cudaMalloc(&scratch, SCRATCH_BYTES));
        check(cudaMalloc(&output, OUTPUT_BYTES));
        check(cudaHostAlloc(&mapped_sum, sizeof(float), cudaHostAllocMapped));
        cudaFuncAttributes reader;
        check(cudaFuncGetAttributes(&reader, read_only));
        can_overlap_launches = reader.ptxVersion >= 90;
    });
}

const char* peer_find(const char* name, const void** routine) {
    return attempt([&] {
        if (!ROUTINES.count(name)) throw std::runtime_error(std::string("no routine is called ") + name);
        *routine = &ROUTINES.at(name);
    });
}

// Sets the offsets for "sum of segments", or the keys for the routines that have any.
const char* peer_set_offsets_or_keys(const int* host, u64 count) {
    return attempt([&] {
        check(cudaFree(offsets_or_keys));
        check(cudaFree(std::exchange(wide_keys, nullptr)));
        check(cudaMalloc(&offsets_or_keys, count * sizeof(int)));
        check(cudaMemcpyAsync(offsets_or_keys, host, count * sizeof(int), cudaMemcpyHostToDevice, stream));
        check(cudaStreamSynchronize(stream));
    });
}

const char* peer_run(const void* routine, u64 start, int groups, int length) {
    return attempt([&] { check(static_cast<const Routine*>(routine)->run({start, groups, length})); });
}

const char* peer_figure(const void* routine, u64 group, double* figure) {
    return attempt([&] {
        const auto read_figure = static_cast<const Routine*>(routine)->figure;
        if (!read_figure) throw std::runtime_error("this routine has no result");
        *figure = read_figure(group);
    });
}

const char* peer_synchronize() {
    return attempt([] { check(cudaStreamSynchronize(stream)); });
}

}  // extern "C"
