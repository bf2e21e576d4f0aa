use super::floor_power;
use crate::memory::{Device, Gpu};
use crate::schedule::Schedule;
use gpured_driver::Properties;
use gpured_kernels::THREADS;

/// An algorithm's tuning tables, oldest first, each with the compute capability of the GPU that it was measured on.
pub type Generations<T> = &'static [(u32, T)];

/// A common GPU of each compute capability: that, its multiprocessors, and the threads and the KiB of shared memory of
/// one, and of a block. Where a GPU differs, some tuned kernels of a bundle may not be those that it asks for.
const TYPICAL: [(u32, usize, usize, usize, usize); 13] = [
    (50, 5, 2048, 64, 48),
    (52, 24, 2048, 96, 48),
    (60, 56, 2048, 64, 48),
    (61, 28, 2048, 96, 48),
    (70, 80, 2048, 96, 96),
    (75, 40, 1024, 64, 64),
    (80, 108, 2048, 164, 163),
    (86, 84, 1536, 100, 99),
    (87, 16, 1536, 164, 163),
    (89, 128, 1536, 100, 99),
    (90, 132, 2048, 228, 227),
    (100, 148, 2048, 228, 227),
    (120, 170, 1536, 100, 99),
];

/// The GPU that a schedule is planned for, and the kind of kernels that it may have.
#[derive(Clone, Copy)]
pub struct Target(Properties, Kernels);

#[derive(Clone, Copy, PartialEq)]
enum Kernels {
    Tuned,
    /// From a small set, which no size, stride, rank or alignment changes.
    General,
    /// The whole of that set. Such a schedule is recorded, and never run.
    AllGeneral,
}

impl Target {
    pub const H100: Self = Self(
        Properties {
            architecture: 90,
            multiprocessors: 132,
            threads_per_multiprocessor: 2048,
            shared_bytes_per_multiprocessor: 228 << 10,
            shared_bytes_per_block: 227 << 10,
        },
        Kernels::Tuned,
    );

    #[inline]
    pub fn of(gpu: &Gpu) -> Self {
        Self(gpu.properties(), Kernels::Tuned)
    }

    /// A GPU that is known by its compute capability alone.
    pub fn typical(architecture: u32) -> Self {
        let &(_, multiprocessors, threads, shared_kib, block_kib) =
            TYPICAL.iter().rfind(|gpu| gpu.0 <= architecture).unwrap_or(&TYPICAL[0]);
        let gpu = Properties {
            architecture,
            multiprocessors,
            threads_per_multiprocessor: threads,
            shared_bytes_per_multiprocessor: shared_kib << 10,
            shared_bytes_per_block: block_kib << 10,
        };
        Self(gpu, Kernels::Tuned)
    }

    /// The same GPU with general kernels. They count on no more than every GPU that can run their machine code has.
    pub fn general(self) -> Self {
        let (own, (shared_kib, block_kib)) = (self.0, if self.0.architecture >= 80 { (100, 99) } else { (64, 48) });
        let gpu = Properties {
            threads_per_multiprocessor: own.threads_per_multiprocessor.min(1024),
            shared_bytes_per_multiprocessor: own.shared_bytes_per_multiprocessor.min(shared_kib << 10),
            shared_bytes_per_block: own.shared_bytes_per_block.min(block_kib << 10),
            ..own
        };
        Self(gpu, Kernels::General)
    }

    /// The same, for a schedule that has a launch of each general kernel that its call would need at any size.
    pub(super) fn all_general(self) -> Self {
        Self(self.general().0, Kernels::AllGeneral)
    }

    #[inline]
    pub fn is_general(&self) -> bool {
        self.1 != Kernels::Tuned
    }

    /// Whether it is [`Self::all_general`].
    pub(super) fn lists_all(&self) -> bool {
        self.1 == Kernels::AllGeneral
    }

    /// A planner's last step.
    #[inline]
    pub(super) fn finish(&self, schedule: &mut Schedule<'_>) {
        if self.is_general() {
            schedule.generalise();
        }
    }

    /// The device's GPU. For the CPU it is an H100, so that sources and schedules can be shown anywhere.
    pub fn shown_for(device: &Device) -> Self {
        device.gpu().map_or(Self::H100, Self::of)
    }

    /// The table of the newest generation that is not newer than this GPU, or else the oldest.
    #[inline]
    pub(super) fn tuning<T>(&self, tables: Generations<T>) -> &'static T {
        &tables.iter().rfind(|(generation, _)| *generation <= self.0.architecture).unwrap_or(&tables[0]).1
    }

    pub(super) fn multiprocessors(&self) -> usize {
        self.0.multiprocessors
    }

    /// The most blocks of a cluster that every such GPU allows.
    pub(super) fn cluster_blocks(&self) -> usize {
        if self.0.architecture >= 90 { 8 } else { 1 }
    }

    pub(super) fn blocks_per_multiprocessor(&self) -> usize {
        (self.0.threads_per_multiprocessor / THREADS).max(1)
    }

    /// The blocks that can run at once.
    pub(super) fn resident_blocks(&self) -> usize {
        self.multiprocessors() * self.blocks_per_multiprocessor()
    }

    /// The most dynamic shared memory for each of so many `blocks` on a multiprocessor. The system and a kernel's own
    /// variables each take up to 1 KiB.
    pub(super) fn dynamic_shared_bytes(&self, blocks: usize) -> usize {
        (self.0.shared_bytes_per_multiprocessor / blocks - (1 << 10)).min(self.0.shared_bytes_per_block) - (1 << 10)
    }

    /// The shared memory that a thread may fill, such that four blocks fit a multiprocessor and each stays within the
    /// 48 KiB that every GPU allows.
    pub(super) fn shared_bytes_per_thread(&self) -> usize {
        floor_power(self.0.shared_bytes_per_multiprocessor / (4 * THREADS)).min(128)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_takes_the_nearest_table_below_it_or_else_the_oldest() {
        let table_for = |architecture| {
            *Target(Properties { architecture, ..Target::H100.0 }, Kernels::Tuned)
                .tuning(&[(80, "Ampere"), (90, "Hopper")])
        };
        assert_eq!([50, 80, 89, 90, 120].map(table_for), ["Ampere", "Ampere", "Ampere", "Hopper", "Hopper"]);
    }

    #[test]
    fn general_kernels_count_on_the_same_from_every_gpu_of_a_major_version() {
        let limits = |architecture| {
            let general = Target::typical(architecture).general();
            (general.blocks_per_multiprocessor(), general.dynamic_shared_bytes(1), general.dynamic_shared_bytes(2))
        };
        TYPICAL.iter().for_each(|gpu| assert_eq!(limits(gpu.0), limits(gpu.0 / 10 * 10), "sm_{}", gpu.0));
    }
}
