use super::floor_power;
use crate::memory::{Device, Gpu};
use gpured_driver::Properties;
use gpured_kernels::THREADS;

/// An algorithm's tuning tables, oldest first, each with the compute capability of the GPU that it was measured on.
pub type Generations<T> = &'static [(u32, T)];

/// The GPU that a schedule is planned for.
#[derive(Clone, Copy)]
pub struct Target(Properties);

impl Target {
    pub const H100: Self = Self(Properties {
        architecture: 90,
        multiprocessors: 132,
        threads_per_multiprocessor: 2048,
        shared_bytes_per_multiprocessor: 228 << 10,
        shared_bytes_per_block: 227 << 10,
    });

    #[inline]
    pub fn of(gpu: &Gpu) -> Self {
        Self(gpu.properties())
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
            *Target(Properties { architecture, ..Target::H100.0 }).tuning(&[(80, "Ampere"), (90, "Hopper")])
        };
        assert_eq!([50, 80, 89, 90, 120].map(table_for), ["Ampere", "Ampere", "Ampere", "Hopper", "Hopper"]);
    }
}
