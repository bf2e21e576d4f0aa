// Coroutines with stacks of their own. A switch saves a few registers and makes no system call.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>

namespace emulator {

// One that is never given a body stands for the calling thread's own stack.
class Fiber {
public:
    // Leaves this fiber, which must be the running one, until another switches back to it.
    __attribute__((noinline)) void switch_to(Fiber& next) {
        if (!__builtin_setjmp(registers)) next.resume();
    }

    // The first switch to this fiber will call `body`, which must never return.
    void prepare(void (*body)(), unsigned number) {
        if (has_stack) return;
        const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
        void* stack = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
        if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE)) {
            std::perror("emulator: cannot make a thread's stack");
            std::abort();
        }
        madvise(stack, STACK_BYTES, MADV_NOHUGEPAGE);
        start = new ucontext_t;
        getcontext(start);
        start->uc_stack.ss_sp = stack;
        // Staggered, or the tops of all stacks would share one cache set.
        start->uc_stack.ss_size = STACK_BYTES - number % 64 * 1088;
        makecontext(start, body, 0);
        has_stack = true;
    }

private:
    static constexpr size_t STACK_BYTES = 8 << 20, GUARD_BYTES = 1 << 20;

    __attribute__((noinline)) void resume() {
        if (ucontext_t* first = start) {
            start = nullptr;
            setcontext(first);
        }
        __builtin_longjmp(registers, 1);
    }

    void* registers[5];
    ucontext_t* start = nullptr;
    bool has_stack = false;
};

}  // namespace emulator
