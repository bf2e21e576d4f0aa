// Runs a launch. Blocks, the warps of a block and the lanes of a warp each go one after another, in orders that
// vary, and a thread runs until it has to meet others.
#include <signal.h>

#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <numeric>
#include <vector>

#include "driver.h"
#include "fiber.h"

extern "C" {
uint3 threadIdx, blockIdx, blockDim, gridDim;
}

using namespace emulator;

namespace {

struct Thread {
    Fiber fiber;
    // The next lane to run before the scheduler looks at the warp again, or null.
    Thread* next;
    bool exited;
    Meeting meeting;
    int line;
};

constexpr unsigned MAX_CLUSTER_BLOCKS = 8;

// A block of a cluster. They take turns in the module's shared memory, and keep a copy while they wait.
struct Block {
    Thread threads[MAX_BLOCK_THREADS];
    std::vector<char> shared;
};

Block blocks[MAX_CLUSTER_BLOCKS];
// Those of the running block.
Thread* threads;
// The size of a cluster, which its barriers tell; 0 before the first.
unsigned cluster_blocks;
// Which of `blocks` has each rank of the running cluster.
Block* of_rank[MAX_CLUSTER_BLOCKS];
Fiber scheduler;
const Launch* launch;

// What the running warp's lanes bring to their next meeting, and what they brought to the last.
unsigned long long lane_values[2][WARP];
unsigned round_parity = 0;

[[noreturn]] __attribute__((format(printf, 1, 2))) void fault(const char* format, ...) {
    std::fprintf(stderr, "emulator: kernel %s, block %u of %u, thread %u of %u: ", launch->kernel->name, blockIdx.x,
                 gridDim.x, threadIdx.x, blockDim.x);
    va_list arguments;
    va_start(arguments, format);
    std::vfprintf(stderr, format, arguments);
    va_end(arguments);
    std::fputc('\n', stderr);
    std::abort();
}

const char* name(Meeting meeting) {
    switch (meeting) {
        case Meeting::ClusterBarrier: return "cluster barrier";
        case Meeting::BlockBarrier: return "__syncthreads";
        case Meeting::WarpBarrier: return "__syncwarp";
        case Meeting::Shuffle: return "shuffle";
        default: return "vote";
    }
}

unsigned number(const Thread& thread) { return &thread - threads; }

// The k-th of 0..count in an order that `seed` picks.
class Scramble {
public:
    Scramble(unsigned count, unsigned seed) : count(count), step(seed % 2 ? count - 1 : count * 5ull / 8), first(seed) {
        while (std::gcd(step, this->count) != 1) step++;
    }

    unsigned operator[](unsigned k) const { return (first + k * step) % count; }

private:
    uint64_t count, step, first;
};

void enter(Fiber& from, Thread* thread) {
    if (thread) threadIdx.x = number(*thread);
    from.switch_to(thread ? thread->fiber : scheduler);
}

void thread_body() {
    for (Thread& thread = threads[threadIdx.x];; enter(thread.fiber, thread.next)) {
        launch->kernel->run_thread(launch->params);
        thread.exited = true;
    }
}

void require_same_place(const Thread& one, const Thread& other) {
    if (one.meeting == other.meeting && one.line == other.line) return;
    threadIdx.x = number(one);
    fault("it waits at the %s on line %d, but thread %u waits at the %s on line %d", name(one.meeting), one.line,
          number(other), name(other.meeting), other.line);
}

// Links the lanes that have not exited, and returns the first.
Thread* link_live_lanes(unsigned warp, bool backwards, unsigned* count) {
    const unsigned begin = warp * WARP, lanes = std::min(WARP, blockDim.x - begin);
    Thread* first = nullptr;
    *count = 0;
    for (unsigned k = 0; k < lanes; k++) {
        Thread& lane = threads[begin + (backwards ? k : lanes - 1 - k)];
        if (lane.exited) continue;
        lane.next = first;
        first = &lane;
        ++*count;
    }
    return first;
}

// Runs a warp up to the next barrier of its block or cluster. Returns a lane that waits there, or null once all have exited.
const Thread* run_warp(unsigned warp, bool backwards) {
    unsigned live;
    for (Thread* first = link_live_lanes(warp, backwards, &live); first;) {
        round_parity ^= 1;
        enter(scheduler, first);
        first = link_live_lanes(warp, backwards, &live);
        if (!first) break;
        for (const Thread* lane = first->next; lane; lane = lane->next) require_same_place(*first, *lane);
        if (first->meeting == Meeting::BlockBarrier || first->meeting == Meeting::ClusterBarrier) return first;
        if (first->meeting != Meeting::WarpBarrier && live < WARP) {
            threadIdx.x = number(*first);
            fault("the %s on line %d names all lanes, but only %u are live", name(first->meeting), first->line, live);
        }
    }
    return nullptr;
}

// Runs a block up to the next cluster barrier. False once it has ended.
bool run_block(Block& block) {
    const unsigned warps = (blockDim.x + WARP - 1) / WARP;
    for (unsigned seed = blockIdx.x + gridDim.x;; seed++) {
        const Scramble order(warps, seed);
        const Thread* waiting = nullptr;
        for (unsigned k = 0; k < warps; k++) {
            const Thread* lane = run_warp(order[k], (seed + k) % 2);
            if (lane && waiting) require_same_place(*lane, *waiting);
            if (lane) waiting = lane;
        }
        if (!waiting) return false;
        if (waiting->meeting != Meeting::ClusterBarrier) continue;
        const char* shared = static_cast<char*>(launch->shared_memory);
        block.shared.assign(shared, shared + launch->shared_bytes);
        return true;
    }
}

bool start_block(Block& block, unsigned number) {
    blockIdx.x = number, threads = block.threads;
    if (launch->shared_bytes) std::memset(launch->shared_memory, POISON, launch->shared_bytes);
    for (unsigned k = 0; k < blockDim.x; k++) threads[k].fiber.prepare(thread_body, k), threads[k].exited = false;
    return run_block(block);
}

// Runs the cluster of block `started`, which waits at its first barrier.
void run_cluster(unsigned started, std::vector<bool>& is_done) {
    if (cluster_blocks > MAX_CLUSTER_BLOCKS || gridDim.x % cluster_blocks) fault("clusters of %u do not fit", cluster_blocks);
    const unsigned first = started - started % cluster_blocks;
    unsigned waiting = 1;
    for (unsigned k = 0; k < cluster_blocks; k++) {
        const unsigned rank = (started + k) % cluster_blocks;
        of_rank[rank] = &blocks[k], is_done[first + rank] = true;
        if (k > 0) waiting += start_block(blocks[k], first + rank);
    }
    for (unsigned seed = first; waiting; seed++) {
        if (waiting < cluster_blocks) fault("only %u blocks of its cluster come to a barrier", waiting);
        waiting = 0;
        const Scramble order(cluster_blocks, seed);
        for (unsigned k = 0; k < cluster_blocks; k++) {
            Block& block = *of_rank[order[k]];
            blockIdx.x = first + order[k], threads = block.threads;
            std::copy(block.shared.begin(), block.shared.end(), static_cast<char*>(launch->shared_memory));
            waiting += run_block(block);
        }
    }
}

// Says which thread made a stray access, for as long as it lives.
class StrayAccessReport {
public:
    StrayAccessReport() {
        struct sigaction action = {};
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        action.sa_sigaction = [](int, siginfo_t* info, void*) { fault("illegal access at %p", info->si_addr); };
        sigaction(SIGSEGV, &action, &previous);
    }

    ~StrayAccessReport() { sigaction(SIGSEGV, &previous, nullptr); }

private:
    struct sigaction previous;
};

// The start of what g++ passes to the handler of a failed alignment check.
struct SourceLocation {
    const char* file;
    unsigned line;
};

}  // namespace

void emulator::run_grid(const Launch& requested) {
    const StrayAccessReport report;
    launch = &requested;
    gridDim = {launch->blocks, 1, 1};
    blockDim = {launch->threads, 1, 1};
    const Scramble order(gridDim.x, gridDim.x / 3 * 2);
    std::vector<bool> is_done(gridDim.x);
    for (unsigned k = 0; k < gridDim.x; k++) {
        cluster_blocks = 0;
        if (!is_done[order[k]] && start_block(blocks[0], order[k])) run_cluster(order[k], is_done);
    }
}

extern "C" void* emulator_shared_of_block(void* own, unsigned rank) {
    if (rank >= cluster_blocks) fault("it reaches into block %u of its cluster, which may not have started", rank);
    if (of_rank[rank]->threads == threads) return own;
    return of_rank[rank]->shared.data() + (static_cast<char*>(own) - static_cast<char*>(launch->shared_memory));
}

extern "C" const unsigned long long* emulator_meet(Meeting meeting, unsigned mask, unsigned long long value, int line) {
    if (mask != ~0u)
        fault("the %s on line %d has the mask %#x; only full masks are emulated", name(meeting), line, mask);
    Thread& thread = threads[threadIdx.x];
    if (meeting == Meeting::ClusterBarrier) cluster_blocks = value;
    thread.meeting = meeting;
    thread.line = line;
    unsigned long long* values = lane_values[round_parity];
    values[threadIdx.x % WARP] = value;
    enter(thread.fiber, thread.next);
    return values;
}

extern "C" void __ubsan_handle_type_mismatch_v1_abort(const SourceLocation* where, const void* address) {
    fault("misaligned access at %p (%s:%u)", address, where->file, where->line);
}
