use std::fs;
use std::path::Path;

use bytemuck::cast_slice;
use tempfile::TempDir;

use super::*;
use crate::checkpoint::{file_of, sample, tensors};

/// The report's lines, with single spaces between their words. Streaming must not change them.
fn lines(file: &[u8]) -> Result<Vec<String>> {
    let (device, mut out, mut streamed) = (Device::auto()?, Vec::new(), Vec::new());
    report(&device, &tensors(file)?, false, &mut out)?;
    report(&device, &tensors(file)?, true, &mut streamed)?;
    assert_eq!(out, streamed);
    Ok(String::from_utf8(out)?.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect())
}

fn refusal(file: &[u8]) -> String {
    lines(file).expect_err("a damaged file was accepted").to_string()
}

fn output(arguments: &[impl AsRef<Path>]) -> Result<String> {
    let (arguments, mut out) = (arguments.iter().map(|argument| argument.as_ref().into()), Vec::new());
    run(&arguments.collect::<Vec<_>>(), &mut out)?;
    Ok(String::from_utf8(out)?)
}

const INDEX: &str = r#"{
  "metadata": {"total_size": 15},
  "weight_map": {"a": "2.safetensors", "b": "1.safetensors", "c": "2.safetensors"}
}"#;

const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/v1
oid sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
size 4976698672
";

/// A folder with `index.json`, its two shards, and the same tensors in `whole.safetensors`.
fn sharded() -> Result<TempDir> {
    let (folder, items) = (TempDir::new()?, [0.5f32, -2.0, 4.0]);
    let (a, c) = (("a", Dtype::F32, cast_slice(&items[..2])), ("c", Dtype::U8, &[1, 2, 3][..]));
    let b = ("b", Dtype::F32, cast_slice(&items[2..]));
    for (name, tensors) in [("1", &[b][..]), ("2", &[a, c]), ("whole", &[a, b, c])] {
        fs::write(folder.path().join(format!("{name}.safetensors")), file_of(tensors)?)?;
    }
    fs::write(folder.path().join("index.json"), INDEX)?;
    Ok(folder)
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
        let error = output(&[path]).expect_err("it was opened").to_string();
        assert!(error.starts_with(&format!("cannot read {path}: ")) && error.contains(cause), "{error}");
    }
}

#[test]
fn an_index_gives_the_report_of_its_shards_in_one_file() -> Result<()> {
    let folder = sharded()?;
    let (index, whole) = (folder.path().join("index.json"), output(&[folder.path().join("whole.safetensors")])?);
    assert!(whole.contains("3 tensors"), "{whole}");
    for text in [INDEX.into(), format!("\u{feff}{INDEX}"), format!("\n{INDEX}\n").replace('\n', "\r\n")] {
        fs::write(&index, text)?;
        assert_eq!(output(&[&index])?, whole);
    }
    Ok(())
}

#[test]
fn a_header_whose_length_reads_as_a_brace_is_no_index() -> Result<()> {
    let (folder, header) = (TempDir::new()?, r#"{"x":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}"#);
    let path = folder.path().join("x.safetensors");
    fs::write(&path, with_header(&format!("{header:0$}", usize::from(b'{')), &[7]))?;
    assert!(output(&[path])?.contains("1 tensors"));
    Ok(())
}

#[test]
fn a_bad_index_or_shard_is_refused_by_name() -> Result<()> {
    let cases = [
        ("index.json", &INDEX[..40], "index.json is not the index of a sharded checkpoint: EOF"),
        ("index.json", r#"{"hidden_size": 4096}"#, "no object `weight_map`"),
        ("index.json", r#"{"weight_map": {"a": 2}}"#, r#"the shard of "a" is 2"#),
        ("index.json", r#"{"weight_map": {"a": "3.safetensors"}}"#, "(os error 2); it is a shard of"),
        ("index.json", r#"{"weight_map": {"a": "1.safetensors"}}"#, "1.safetensors lacks the tensor a"),
        ("2.safetensors", "cut", "2.safetensors: the file is damaged or not safetensors: it has 3 bytes"),
        ("2.safetensors", LFS_POINTER, "2.safetensors: it is a Git LFS pointer"),
    ];
    for (name, text, cause) in cases {
        let folder = sharded()?;
        fs::write(folder.path().join(name), text)?;
        let error = output(&[folder.path().join("index.json")]).expect_err(cause).to_string();
        assert!(error.contains(cause), "{error}");
    }
    Ok(())
}

#[test]
fn a_git_lfs_pointer_is_named_with_the_remedy() -> Result<()> {
    let folder = TempDir::new()?;
    let path = folder.path().join("model.safetensors");
    fs::write(&path, LFS_POINTER)?;
    let error = output(&[path]).expect_err("it was read").to_string();
    assert!(error.contains("Git LFS pointer of 135 bytes; `git lfs pull`"), "{error}");
    Ok(())
}

#[test]
fn help_and_wrong_arguments_give_the_usage() -> Result<()> {
    for arguments in [&["--help"][..], &["-h"], &["model.safetensors", "--help"]] {
        assert_eq!(output(arguments)?.trim_end(), USAGE);
    }
    for (arguments, cause) in [(&["--fast"][..], "no option --fast"), (&["a", "b"], "one file, and got 2")] {
        let error = output(arguments).expect_err(cause).to_string();
        assert!(error.contains(cause) && error.ends_with(USAGE), "{error}");
    }
    Ok(())
}
