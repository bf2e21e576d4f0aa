use crate::assert_refused;
use crate::common::Outcome;
use crate::version_1::{Tallied, VERSION_1, assert_resumes, sample};
use gpured::ops::Sum;
use gpured::prelude::*;
use gpured::{Error, Partial};

fn load(bytes: &[u8]) -> gpured::Result<Partial<Tallied, i32>> {
    Partial::from_bytes(Tallied, bytes)
}

/// Gives changed bytes the checksums that they should have.
fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    for part in [0..16, 20..bytes.len() - 4] {
        let checksum = crc32fast::hash(&bytes[part.clone()]);
        bytes[part.end..][..4].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}

#[test]
fn version_1_loads_and_is_what_is_written() -> Outcome {
    assert_eq!(sample()?.to_bytes(), VERSION_1);
    assert_resumes(load(VERSION_1)?)
}

#[test]
fn bytes_cut_anywhere_are_cut_short() {
    for len in 0..VERSION_1.len() {
        assert!(matches!(load(&VERSION_1[..len]), Err(Error::Truncated { found, .. }) if found == len), "{len} bytes");
    }
}

#[test]
fn any_changed_bit_is_damage() {
    for bit in 0..8 * VERSION_1.len() {
        let mut bytes = VERSION_1.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(matches!(load(&bytes), Err(Error::Damaged { .. })), "bit {bit}");
    }
    assert_refused(load(&[VERSION_1, b"\n"].concat()), &format!("ends after {}", VERSION_1.len()));
}

#[test]
fn nonsense_with_right_checksums_is_refused_or_kept_as_it_is() {
    let mut refused = 0;
    for (at, byte) in (8..VERSION_1.len()).flat_map(|at| [0, 2, 0x80, 0xff].map(|byte| (at, byte))) {
        let mut bytes = VERSION_1.to_vec();
        bytes[at] = byte;
        let bytes = resealed(bytes);
        match load(&bytes) {
            Ok(loaded) => assert_eq!(loaded.to_bytes(), bytes, "byte {at} as {byte}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 0);
}

#[test]
fn a_later_version_and_another_accumulator_are_named() {
    let mut later = VERSION_1.to_vec();
    later[6] = 2;
    assert_refused(load(&resealed(later)), "version 2");
    assert_refused(Partial::<_, f32>::from_bytes(Sum, VERSION_1), "of type Tally{odd:bool,total:f32,");
}

#[test]
fn the_size_grows_with_the_logarithm() -> Outcome {
    // The figures of docs/beyond-one-gpu.md: 59 bytes, and 5 for each subtree.
    let size =
        |start: u64, len: usize| Sum.partial(view(&[1.0f32]).broadcast([len]), start).map(|p| p.to_bytes().len());
    assert_eq!((size(0, 1 << 20)?, size(1, (1 << 21) - 2)?), (59 + 5, 59 + 40 * 5));
    Ok(())
}

/// A stored partial result loads only while its operator's accumulator keeps its name and fields, or has an upgrade.
#[test]
fn the_accumulators_of_the_built_in_operators_never_change() {
    use gpured::{Reduction, ops::*};

    fn stored<T>(op: impl Reduction<T>) -> String {
        let bytes = Partial::new(op).to_bytes();
        String::from_utf8(bytes[28..bytes.len() - 12].to_vec()).unwrap()
    }

    let totals = (Sum, Product, Count, Mean, CompensatedSum, Variance::sample(), Std::sample(), LogSumExp);
    assert_eq!(
        stored::<f32>(totals),
        concat!(
            "(f32,f32,u64,(WideSum{plain:f32,scaled:f32},u64),Compensated{sum:f32,lost:f32},",
            "WideMoments{count:f64,mean:f64,spread:f64},WideMoments{count:f64,mean:f64,spread:f64},",
            "ExponentialsBesideMax{max:f32,others:f32})"
        )
    );
    let compensated = "CompensatedMoments{count:f64,centre:f64,offset:f64,spread:f64}";
    assert_eq!(stored::<i32>(Std::sample()), compensated);
    assert_eq!(stored::<f64>(Std::sample()), format!("ScaledMoments{{moments:{compensated},exponent:i32}}"));
    assert_eq!(stored::<u8>(Std::sample()), "Moments{count:u64,mean:f64,spread:f64}");
    assert_eq!(stored::<half::f16>((Mean, Std::sample())), "((f32,u64),Moments{count:u64,mean:f32,spread:f32})");
    assert_eq!(
        stored::<i8>((Min, Max, MinMax, ArgMin, ArgMax, TopK::<2>, First, Last)),
        "(i8,i8,(i8,i8),(u64,i8),(u64,i8),Ranking{places:[u64;2],values:[i8;2],len:u32},i8,i8)"
    );
    assert_eq!(stored::<u8>((Sum, Mean, Norm2, BitAnd, BitOr, BitXor)), "(u64,(f64,u64),f64,u8,u8,u8)");
    assert_eq!(stored::<f64>(Norm2), "ScaledSquares{small:f64,medium:f64,large:f64}");
    assert_eq!(stored::<bool>((All, Any)), "(bool,bool)");
}
