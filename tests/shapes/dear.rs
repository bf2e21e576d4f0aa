//! Operators whose joins cost more than their loads.

use crate::common::*;
use crate::probe::*;
use gpured::prelude::*;

#[reduction]
fn tangle(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
    let mut both = [knot(a[0], b[1]), knot(b[0], a[1])];
    for _ in 0..40 {
        both = [knot(both[0], both[1]), knot(both[1], a[0])];
    }
    both
}

#[test]
fn any_number_of_rows_and_a_ragged_last_give_the_tree() -> Outcome {
    let host: Vec<[u32; 2]> = words(2 * 300_000).as_chunks().0.to_vec();
    let x = Device::auto()?.upload(&host)?;
    assert!(Tangle.explain(&x)?.to_string().contains("HAS_DEAR_JOINS = true"));
    for len in [1, 2, 7, 255, 256, 257, 700, 5000, 8193, 70_001, 300_000] {
        assert_eq!(Tangle.reduce(x.slice(..len))?, tree(&host[..len], tangle), "{len}");
    }
    let kept = Tangle.reduce(x.filter(lambda!(|v| v[0] & 63 == 0)))?;
    assert_eq!(kept, Tangle.reduce(view(&host).filter(lambda!(|v| v[0] & 63 == 0)))?);

    // Once the groups fill the GPU, a warp takes 32 rows.
    let groups = if is_emulated() { 130 } else { 2200 };
    let overlapping = x.strided(0, [groups, 8192 + 3000], [16, 1]).axis(1);
    let got = Tangle.reduce(overlapping)?.to_vec()?;
    assert_same(
        &got,
        &host.windows(8192 + 3000).step_by(16).take(groups).map(|group| tree(group, tangle)).collect::<Vec<_>>(),
        "rows",
    );
    Ok(())
}
