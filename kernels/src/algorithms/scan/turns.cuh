// The order in which blocks take tiles that look back.
//
// A block takes a tile's number from a counter, and a tile waits only for tiles with lower numbers. So whatever it waits
// for is running, in whichever order the blocks have started.
//
// A block that DEFERS parks a tile in shared memory once that has published, and starts its next. When it comes back,
// the tiles before have published too, so it has not stood idle for them.
#pragma once

#include "../../layers/grid.cuh"

namespace gpured {

// A mailbox starts as zeros. It has the counter, a ticket, and from this word on the messages of `look_back.cuh`.
GPURED_SHARED constexpr int FIRST_MESSAGE_WORD = 16;

// Exchanges `held` with what this thread parked last time.
template <int BLOCK, class Held> GPURED_INLINE void swap_with_parked(Held& held) {
  constexpr int VECTORS = ceil_div<int>(sizeof(Held), 16);
  __shared__ uint4 parked[VECTORS][BLOCK];
  uint4 vectors[VECTORS] = {};
  memcpy(vectors, &held, sizeof held);
#pragma unroll
  for (int i = 0; i < VECTORS; i++) {
    const uint4 earlier = parked[i][threadIdx.x];
    parked[i][threadIdx.x] = vectors[i];
    vectors[i] = earlier;
  }
  memcpy(&held, vectors, sizeof held);
}

// The blocks of BLOCK threads share `count` tiles. One thread calls `find(number)` for a tile's task. Then the whole block
// calls `start(task, held)`, which publishes, and later `finish(task, held)`, which looks back.
//
// The last block zeroes the first `tidied_words` of the mailbox again, which saves a short call the time to clear it.
template <class Held, int BLOCK, bool DEFERS, class Find, class Start, class Finish>
GPURED_INLINE void take_turns(u64* mailbox, u64 tidied_words, u64 count, Find find, Start start, Finish finish) {
  struct Turn {
    decltype(find(0)) task;
    bool exists;
  };
  // The next turn is written while other warps still read this one and the last.
  constexpr u32 TURNS = 4;
  __shared__ Turn turns[TURNS];
  u64 number = 0;
  const auto take_a_number = [&] {
    if (threadIdx.x == 0) number = atomicAdd(mailbox, u64(1));
  };
  take_a_number();
#pragma unroll 1
  for (u32 turn = 0;; turn++) {
    Turn& newest = turns[turn % TURNS];
    if (threadIdx.x == 0) {
      newest.exists = number < count;
      if (number < count) newest.task = find(number);
    }
    __syncthreads();
    // The vote shows the compiler that the lanes agree, as they must on the way to a barrier.
    const bool exists = __any_sync(ALL_LANES, newest.exists), goes_on = exists && (DEFERS || gridDim.x < count);
    Held held{};
    if (exists) start(newest.task, held);
    if constexpr (DEFERS) {
      if (goes_on) take_a_number();
      swap_with_parked<BLOCK>(held);
      if (turn > 0) finish(turns[(turn - 1) % TURNS].task, held);
    } else {
      if (exists) finish(newest.task, held);
      if (goes_on) take_a_number();
    }
    if (!goes_on) break;
  }
  if (tidied_words && block_arrives_last(reinterpret_cast<u32*>(mailbox + 1), gridDim.x)) {
    for (u32 word = threadIdx.x; word < tidied_words; word += BLOCK) mailbox[word] = 0;
  }
}

}  // namespace gpured
