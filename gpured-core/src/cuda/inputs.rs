//! Where on the GPU a call finds what it reads.

use super::plan::base_of;
use crate::array::Array;
use crate::driver::{Allocation, Queue};
use crate::error::Result;
use crate::job::{Bindings, Origin, PerLeaf};
use smallvec::SmallVec;

#[derive(Default)]
pub struct Inputs {
    /// The address of item 0 of each leaf.
    pub bases: PerLeaf<u64>,
    /// The addresses of the vectors of a list.
    pub list: Vec<u64>,
    /// The statuses of the buffers that may have failed.
    pub upstream: SmallVec<[u64; 2]>,
    /// Host data, uploaded for this call.
    copies: Vec<Allocation>,
    /// Whether the kernels load the whole vectors around their items, and so perhaps the padding after the last.
    reads_padding: bool,
}

impl Inputs {
    pub fn new(queue: &Queue<'_>, bindings: &Bindings<'_>, reads_padding: bool) -> Result<Self> {
        let mut inputs = Self { reads_padding, ..Self::default() };
        for leaf in &bindings.leaves {
            let address = match leaf.origin {
                Origin::Array(array) if array.is_on_gpu() => inputs.locate(queue, array)?,
                Origin::Array(array) => inputs.locate(queue, array.part(leaf.layout.reach()))?,
                Origin::List(vectors, _) => {
                    inputs.list.reserve_exact(vectors.len());
                    for &vector in vectors {
                        let address = inputs.locate(queue, vector)?;
                        inputs.list.push(address);
                    }
                    0
                }
                Origin::Counter => 0,
            };
            inputs.bases.push(base_of(leaf, address));
        }
        bindings.tables().try_for_each(|table| inputs.depend_on(queue, table.allocation.as_ref()))?;
        Ok(inputs)
    }

    /// The address of `array` on the GPU, which for a host array is that of a copy.
    #[inline]
    pub fn locate(&mut self, queue: &Queue<'_>, array: Array<'_>) -> Result<u64> {
        if array.is_on_gpu() {
            self.depend_on(queue, array.allocation())?;
            return Ok(array.address);
        }
        let copy = array.upload(queue)?;
        self.ready(queue, &copy)?;
        let address = copy.address();
        self.copies.push(copy);
        Ok(address)
    }

    #[inline]
    fn ready(&self, queue: &Queue<'_>, allocation: &Allocation) -> Result<()> {
        if self.reads_padding { allocation.clear_padding(queue) } else { Ok(()) }
    }

    #[inline]
    fn depend_on(&mut self, queue: &Queue<'_>, allocation: Option<&Allocation>) -> Result<()> {
        let Some(allocation) = allocation else { return Ok(()) };
        self.ready(queue, allocation)?;
        if let Some(status) = allocation.status(queue)
            && self.upstream.last() != Some(&status)
        {
            self.upstream.push(status);
            allocation.share_with_graph(queue)?;
        }
        Ok(())
    }
}
