use crate::common::*;
use crate::probe::*;
use gpured::ops::{ArgMax, Sum};
use gpured::prelude::*;

#[derive(Debug)]
struct Case {
    offset: usize,
    shape: Vec<usize>,
    strides: Vec<isize>,
    axes: Vec<usize>,
}

impl Case {
    fn dense(shape: &[usize], axes: &[usize]) -> Self {
        let strides = (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize).collect();
        Self { offset: 0, shape: shape.into(), strides, axes: axes.into() }
    }

    /// Axes in any order in memory, some padded, reversed or repeated.
    fn random(random: &mut Random) -> Self {
        let rank = 1 + random.below(4) + random.below(2) * random.below(5);
        let mut room = 60_000;
        let mut shape: Vec<usize> = (0..rank)
            .map(|_| {
                let extent = [1 + random.below(4), 1 + random.below(40), 1 << random.below(9), 1 + random.below(3000)];
                let extent = extent[random.below(4)].min(room);
                room /= extent;
                extent
            })
            .collect();
        shape.rotate_left(random.below(rank));
        let mut order: Vec<usize> = (0..rank).rev().collect();
        if random.below(2) == 0 {
            (1..rank).for_each(|axis| order.swap(axis, random.below(axis + 1)));
        }
        let (mut strides, mut offset, mut next) = (vec![0; rank], random.below(2) * random.below(4), 1);
        for axis in order {
            match random.below(10) {
                0 => continue,
                1 => (strides[axis], offset) = (-(next as isize), offset + next * (shape[axis] - 1)),
                _ => strides[axis] = next as isize,
            }
            next = next * shape[axis] + usize::from(random.below(6) == 0);
        }
        Self { offset, shape, strides, axes: (0..rank).rev().filter(|_| random.below(2) == 0).collect() }
    }

    /// For each item in the view's order, its place in memory and its group.
    fn places(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.shape.iter().product()).map(|mut index: usize| {
            let (mut place, mut group, mut groups) = (self.offset as isize, 0, 1);
            for (axis, &extent) in self.shape.iter().enumerate().rev() {
                place += (index % extent) as isize * self.strides[axis];
                if !self.axes.contains(&axis) {
                    (group, groups) = (group + index % extent * groups, groups * extent);
                }
                index /= extent;
            }
            (place as usize, group)
        })
    }

    fn groups<T: Copy>(&self, host: &[T]) -> Vec<Vec<T>> {
        let kept = (0..self.shape.len()).filter(|axis| !self.axes.contains(axis));
        let mut groups = vec![Vec::new(); kept.map(|axis| self.shape[axis]).product()];
        self.places().for_each(|(place, group)| groups[group].push(host[place]));
        groups
    }

    fn data(&self) -> Vec<u32> {
        words(self.places().map(|(place, _)| place + 1).max().unwrap_or(0))
    }

    fn check(&self) -> Outcome {
        let host = self.data();
        let x = Device::auto()?.upload(&host)?;
        let got = Probe.reduce(x.strided(self.offset, &self.shape, &self.strides).axes(&self.axes))?.to_vec()?;
        assert_same(&got, &self.groups(&host).iter().map(|group| probed(group)).collect::<Vec<_>>(), self);
        Ok(())
    }
}

macro_rules! seeded {
    ($($test:ident $seed:literal)*) => {$(
        #[test]
        fn $test() -> Outcome {
            let mut random = Random($seed);
            (0..20).try_for_each(|_| Case::random(&mut random).check())
        }
    )*};
}

seeded!(random_views_1 1 random_views_2 2 random_views_3 3 random_views_4 4 random_views_5 5 random_views_6 6);

#[test]
fn many_very_short_rows() -> Outcome {
    [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17].into_iter().try_for_each(|width| Case::dense(&[70_001, width], &[1]).check())
}

#[test]
fn many_short_rows() -> Outcome {
    [31, 32, 33, 63, 100, 127, 128, 129, 255, 511, 512, 513]
        .into_iter()
        .try_for_each(|width| Case::dense(&[2051, width], &[1]).check())
}

#[test]
fn long_rows() -> Outcome {
    [[3, 1025], [11, 4099], [5, 70_001], [2, 300_000]].iter().try_for_each(|shape| Case::dense(shape, &[1]).check())
}

#[test]
fn narrow_columns() -> Outcome {
    let height = if is_emulated() { 70_003 } else { 1_000_003 };
    [2, 3, 4, 5, 6, 8, 9, 32, 33].into_iter().try_for_each(|width| Case::dense(&[height / width, width], &[0]).check())
}

#[test]
fn wide_columns() -> Outcome {
    let shapes = [[1, 70_001], [2, 70_001], [3, 70_000], [9, 7001], [33, 1022], [257, 255], [4099, 260], [1500, 130]];
    shapes.iter().try_for_each(|shape| Case::dense(shape, &[0]).check())
}

#[test]
fn columns_whose_blocks_join_in_several_levels() -> Outcome {
    Case::dense(&[if is_emulated() { 140_000 } else { 600_001 }, 68], &[0]).check()
}

#[test]
fn a_middle_axis() -> Outcome {
    [[7, 300, 255], [2500, 9, 3], [3, 5001, 2], [300, 5, 10]]
        .iter()
        .try_for_each(|shape| Case::dense(shape, &[1]).check())
}

#[test]
fn filtered_and_narrow_items_along_either_axis() -> Outcome {
    let device = Device::auto()?;
    for (shape, axis) in [([2100, 37], 1), ([2100, 37], 0), ([9000, 3], 0), ([5, 4003], 0), ([5, 4003], 1)] {
        let case = Case::dense(&shape, &[axis]);
        let host: Vec<u8> = case.data().iter().map(|&word| word as u8).collect();
        let x = device.upload(&host)?;
        let odd = x.shape(shape).filter(lambda!(|v| v & 1 == 1)).map(lambda!(|v| v as u32));
        let probe = |group: &Vec<u8>| probed_with_holes(group.iter().map(|&v| (v & 1 == 1).then_some(v.into())));
        assert_same(
            &Probe.reduce(odd.axis(axis))?.to_vec()?,
            &case.groups(&host).iter().map(probe).collect::<Vec<_>>(),
            &case,
        );
    }
    Ok(())
}

#[test]
fn chunks_of_any_view() -> Outcome {
    let transposed = Case { offset: 0, shape: vec![120, 301], strides: vec![1, 120], axes: vec![0, 1] };
    let padded = Case { offset: 0, shape: vec![300, 64], strides: vec![68, 1], axes: vec![0, 1] };
    let reversed = Case { offset: 30_000, shape: vec![30_001], strides: vec![-1], axes: vec![0] };
    for case in [Case::dense(&[40_003], &[0]), transposed, padded, reversed] {
        let host = case.data();
        let (x, items) = (Device::auto()?.upload(&host)?, case.groups(&host).remove(0));
        for length in [7, 1000, usize::MAX] {
            let got = Probe.reduce(x.strided(case.offset, &case.shape, &case.strides).chunks(length))?.to_vec()?;
            assert_same(&got, &items.chunks(length).map(probed).collect::<Vec<_>>(), (&case, length));
        }
    }
    Ok(())
}

#[test]
fn a_position_is_in_the_views_order() -> Outcome {
    let x = Device::auto()?.upload(&[0i32, 9, 0, 0, 0, 0])?;
    assert_eq!(ArgMax.reduce(x.strided(0, [3, 2], [1, 3]))?, (2, 9));
    Ok(())
}

#[test]
fn column_sums_of_an_odd_matrix() -> Outcome {
    let host: Vec<i32> =
        (0..388).flat_map(|row| (0..974).map(move |column| if row == 0 { column } else { row })).collect();
    let sums = Sum.reduce(Device::auto()?.upload(&host)?.shape([388, 974]).axis(0))?.to_vec()?;
    assert_eq!(sums, (0..974).map(|column| 75_078 + column).collect::<Vec<i64>>());
    Ok(())
}

#[test]
fn an_empty_axis_gives_identities_and_no_groups_give_nothing() -> Outcome {
    let device = Device::auto()?.with_new_stream()?;
    let none = device.upload::<u32>(&[])?;
    assert!(Probe.reduce(none.shape([0, 3]).axis(1))?.is_empty());
    assert!(Probe.reduce(none.chunks(4))?.is_empty());
    assert!(Probe.reduce(none.segments(&[0u32]))?.is_empty());
    assert_eq!(device.counters().launches, 0);
    assert_eq!(Probe.reduce(none.shape([0, 3]).axis(0))?.to_vec()?, [EMPTY; 3]);
    assert_eq!(Probe.reduce(none.shape([2, 0, 3]).axis(1))?.to_vec()?, [EMPTY; 6]);
    assert!(matches!(ArgMax.reduce(none.shape([0, 3]).axis(0)), Err(gpured::Error::Empty { .. })));
    Ok(())
}
