//! The numbers that the planners of reductions by key go by.

use crate::algorithm::target::Generations;

pub struct Tuning {
    pub sweeps: Sweeps,
    pub partition: Partition,
    pub bins: Bins,
    /// The hash table of `group_by` has at most 2^this slots. If about 5 in 8 of them do not suffice, it sorts all keys.
    pub table_bits: usize,
    pub mending: Mending,
}

/// For a sort of wide keys by their leading bits alone.
pub struct Mending {
    /// It takes at least so many more than would number the keys.
    pub spare_bits: usize,
    /// It is worth its launches if it saves so many.
    pub least_bits: usize,
    /// The keys from which the host tells whether their leading bits differ.
    pub sample: usize,
}

/// For kernels that take their items in any order.
pub struct Sweeps {
    /// The bytes that a thread should have in flight.
    pub thread_bytes: usize,
    /// The most items that it holds at once.
    pub most_items: usize,
    /// The instructions that those may take, which bounds the time to compile.
    pub unroll_budget: usize,
    /// The blocks of a kernel that only reads keys that must fit a multiprocessor.
    pub resident_blocks: usize,
}

pub struct Partition {
    /// Of a digit.
    pub most_bits: usize,
    /// Of a block: at least one for each digit.
    pub threads: usize,
    pub resident_blocks: usize,
    /// From so many passes on, and with digits this wide, those blocks are one, whose runs of a digit are longer.
    pub many_passes: usize,
    pub wide_bits: usize,
    /// For a key and an item of up to so many bytes, how many of them a thread takes: an even number.
    pub depths: &'static [(usize, usize)],
    /// Larger items are gathered.
    pub most_item_bytes: usize,
    /// So are those whose operands take more than this.
    pub most_operand_bytes: usize,
    /// And those that take more instructions to make.
    pub most_cost: usize,
}

pub struct Bins {
    /// Of a block, for items and accumulators of up to `light_bytes` together. Others get half as many.
    pub threads: usize,
    pub light_bytes: usize,
    /// Of an accumulator.
    pub most_bytes: usize,
    /// The shared memory that a block takes for copies of its bins, or for the first keys of many.
    pub spare_shared_bytes: usize,
    /// Larger bins in global memory leave the second-level cache, and a partition is faster.
    pub most_global_bytes: usize,
}

/// The timings are of an H100, for 2^26 keys and items of 4 bytes.
const HOPPER: Tuning = Tuning {
    // A table far beyond the second-level cache loses to the sort: 20 against 13 ms for 16 million distinct keys.
    table_bits: 22,
    // 16 million distinct hashes: the four passes that it saves take 3,600 us, and mending 700.
    mending: Mending { spare_bits: 4, least_bits: 16, sample: 1 << 14 },
    // The maximum by 4,096 keys: 209 us with 32 bytes, 200 with 64, 199 with 128.
    sweeps: Sweeps { thread_bytes: 64, most_items: 16, unroll_budget: 1024, resident_blocks: 6 },
    partition: Partition {
        // One pass of 9 bits takes 680 us, and two of 6 bits take 980.
        most_bits: 9,
        // 2^16 keys: 1,220 us. Four blocks of 256 threads take 1,460, and one of 1,024 takes 1,260.
        threads: 512,
        resident_blocks: 2,
        // 2^24 keys: 2,190 against 2,420 us.
        many_passes: 3,
        // 2^20 keys, on an H200: 1,410 us, and 1,645 with one block. Two passes of 10 bits take 1,550.
        wide_bits: 8,
        // 2^16 keys with 12 each, and three blocks: 1,500 us.
        depths: &[(8, 16), (12, 12), (20, 8), (usize::MAX, 4)],
        most_item_bytes: 32,
        most_operand_bytes: 64,
        most_cost: 256,
    },
    bins: Bins {
        threads: 1024,
        light_bytes: 96,
        most_bytes: 128,
        spare_shared_bytes: 132 << 10,
        most_global_bytes: 24 << 20,
    },
};

pub const GENERATIONS: Generations<Tuning> = &[(90, HOPPER)];
