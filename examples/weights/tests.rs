use bytemuck::cast_slice;

use super::*;
use crate::checkpoint::{file_of, open, sample};

/// The report's lines, with single spaces between their words. Streaming must not change them.
fn lines(file: &[u8]) -> Result<Vec<String>> {
    let (device, mut out, mut streamed) = (Device::auto()?, Vec::new(), Vec::new());
    report(&device, file, false, &mut out)?;
    report(&device, file, true, &mut streamed)?;
    assert_eq!(out, streamed);
    Ok(String::from_utf8(out)?.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect())
}

fn refusal(file: &[u8]) -> String {
    lines(file).expect_err("a damaged file was accepted").to_string()
}

fn with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

#[test]
fn each_tensor_gets_its_line() -> Result<()> {
    let file = file_of(&[
        ("b", Dtype::F32, cast_slice(&[0.5f32, -2.0, 4.0, -2.0, 0.25])),
        ("a", Dtype::F32, cast_slice(&[0.1f32])),
        ("half", Dtype::F16, cast_slice(&[60_000.0, 60_000.0, -0.5].map(f16::from_f32))),
        ("brain", Dtype::BF16, cast_slice(&[1.0, 2.0, 3.0].map(bf16::from_f32))),
        ("bytes", Dtype::U8, &[200, 100, 255]),
        ("nothing", Dtype::F32, &[]),
        ("mask", Dtype::BOOL, &[1, 0]),
    ])?;
    let expected = [
        "a F32 1 0.1 0.1 0 0",
        "b F32 5 0.75 -2.0 1 2",
        "half F16 3 119999.5 -0.5 2 0",
        "brain BF16 3 6.0 1.0 0 2",
        "bytes U8 3 555 100 1 1",
        "mask is left out: this example does not read BOOL",
        "nothing is left out: it is empty",
    ];
    assert_eq!(lines(&file)?[3..10], expected);
    Ok(())
}

#[test]
fn the_sample_has_six_tensors() -> Result<()> {
    assert!(lines(&sample()?)?.last().is_some_and(|line| line.contains("6 tensors")));
    Ok(())
}

#[test]
fn tensors_need_no_alignment() -> Result<()> {
    for padding in ["", " ", "  ", "   "] {
        let header = format!(r#"{{"x":{{"dtype":"F32","shape":[2],"data_offsets":[0,8]}}}}{padding}"#);
        assert_eq!(lines(&with_header(&header, cast_slice(&[1.5f32, -4.0])))?[3], "x F32 2 -2.5 -4.0 1 0");
    }
    Ok(())
}

#[test]
fn a_file_cut_anywhere_is_refused_with_its_size() -> Result<()> {
    let file = file_of(&[("x", Dtype::F32, cast_slice(&[1.0f32, 2.0, 3.0]))])?;
    let data_start = file.len() - 12;
    for size in 0..file.len() {
        let named = if size < data_start { size } else { size - data_start };
        assert!(refusal(&file[..size]).contains(&format!(" {named} bytes")), "{}", refusal(&file[..size]));
    }
    Ok(())
}

#[test]
fn a_bad_header_is_refused_with_its_cause() {
    let tensor = |fields: &str| with_header(&format!(r#"{{"x":{{{fields}}}}}"#), &[0; 8]);
    let cases = [
        (b"just some text, and no checkpoint".to_vec(), "claims a header of"),
        (with_header("{oops", &[]), "invalid JSON"),
        (tensor(r#""dtype":"F33","shape":[2],"data_offsets":[0,8]"#), "F33"),
        (tensor(r#""dtype":"F32","shape":[3],"data_offsets":[0,8]"#), "invalid shape"),
        (tensor(r#""dtype":"F32","shape":[1],"data_offsets":[4,8]"#), "invalid offset for tensor `x`"),
        (tensor(r#""dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,8]"#), "overflow"),
    ];
    for (file, cause) in cases {
        assert!(refusal(&file).contains(cause), "{}", refusal(&file));
    }
}

#[test]
fn a_path_that_is_no_file_is_refused_by_name() {
    for (path, cause) in [("no-such.safetensors", "os error 2"), (".", "not a plain file")] {
        let error = open(path.as_ref()).expect_err("it was opened").to_string();
        assert!(error.starts_with(&format!("cannot read {path}: ")) && error.contains(cause), "{error}");
    }
}
