//! Views whose axes lie in memory in another order, and what they hold.

/// The view's items in its own order.
pub fn in_order(host: &[u32], offset: usize, shape: &[usize], strides: &[isize]) -> Vec<u32> {
    let item = |mut index: usize| {
        let mut at = offset;
        for (&extent, &stride) in shape.iter().zip(strides).rev() {
            (at, index) = (at.wrapping_add_signed((index % extent) as isize * stride), index / extent);
        }
        host[at]
    };
    (0..shape.iter().product()).map(item).collect()
}

/// A row-major array of the shape `stored`, seen with its axes in `order`.
pub fn permuted(stored: &[usize], order: &[usize]) -> (Vec<usize>, Vec<isize>) {
    order.iter().map(|&axis| (stored[axis], stored[axis + 1..].iter().product::<usize>() as isize)).unzip()
}

/// The items of each group.
pub fn groups_of(host: &[u32], (shape, strides): &(Vec<usize>, Vec<isize>), reduced: &[usize]) -> Vec<Vec<u32>> {
    let order = (0..shape.len()).filter(|axis| !reduced.contains(axis)).chain(reduced.iter().copied());
    let (extents, steps): (Vec<_>, Vec<_>) = order.map(|axis| (shape[axis], strides[axis])).unzip();
    let length = reduced.iter().map(|&axis| shape[axis]).product();
    in_order(host, 0, &extents, &steps).chunks(length).map(<[u32]>::to_vec).collect()
}
