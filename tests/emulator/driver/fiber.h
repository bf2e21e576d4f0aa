// Coroutines with stacks of their own.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>

namespace emulator {

#ifdef __x86_64__

// A kernel switches at every shuffle, so this saves only what a call must keep, and makes no system call.
class Registers {
public:
    void start_at(void (*body)(), char* stack, size_t bytes) {
        // Six saved registers, the address to return to, and the slot that keeps the stack aligned as after a call.
        top = reinterpret_cast<void**>(stack + bytes) - 8;
        top[6] = reinterpret_cast<void*>(body);
    }

    void switch_to(const Registers& next) { switch_stacks(&top, next.top); }

private:
    __attribute__((naked, noipa)) static void switch_stacks(void*** /* save */, void** /* load */) {
        asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
            "mov %rsp, (%rdi); mov %rsi, %rsp\n"
            "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
    }

    void** top;
};

#else

// Portable, and far slower.
class Registers {
public:
    void start_at(void (*body)(), char* stack, size_t bytes) {
        getcontext(&context);
        context.uc_stack.ss_sp = stack;
        context.uc_stack.ss_size = bytes;
        makecontext(&context, body, 0);
    }

    void switch_to(const Registers& next) { swapcontext(&context, &next.context); }

private:
    ucontext_t context;
};

#endif

// One that is never given a body stands for the calling thread's own stack.
class Fiber {
public:
    // Leaves this fiber, which must be the running one, until another switches back to it.
    void switch_to(Fiber& next) { registers.switch_to(next.registers); }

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
        // Staggered, or the tops of all stacks would share one cache set.
        registers.start_at(body, static_cast<char*>(stack), STACK_BYTES - number % 64 * 1088);
        has_stack = true;
    }

private:
    static constexpr size_t STACK_BYTES = 8 << 20, GUARD_BYTES = 1 << 20;

    Registers registers;
    bool has_stack = false;
};

}  // namespace emulator
