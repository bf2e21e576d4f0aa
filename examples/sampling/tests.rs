use gpured::ops::Count;
use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use super::*;

fn file_of(tensors: &[(&str, Dtype, &[usize], &[u8])]) -> Vec<u8> {
    let views = tensors.iter().map(|&(name, dtype, shape, bytes)| (name, TensorView::new(dtype, shape.into(), bytes)));
    safetensors::serialize(views.map(|(name, view)| (name, view.unwrap())), None).unwrap()
}

fn singles(shape: &[usize], values: &[f32]) -> Vec<u8> {
    file_of(&[("logits", Dtype::F32, shape, bytemuck::cast_slice(values))])
}

/// What the program prints for a file with these bytes.
fn output_for(bytes: &[u8]) -> Result<String> {
    let (mut file, mut out) = (tempfile::NamedTempFile::new()?, Vec::new());
    file.write_all(bytes)?;
    run(&[file.path().into()], &mut out)?;
    Ok(String::from_utf8(out)?)
}

#[test]
fn every_device_draws_the_same_tokens() -> Result<()> {
    report(&Device::auto()?, &Logits::made_up(6, 1000), &mut std::io::sink())
}

#[test]
fn tokens_come_as_often_as_they_are_likely_among_those_kept() -> Result<()> {
    let logits = [0.1f32, 0.5, 0.05, 0.3, 0.05].map(f32::ln).repeat(4000);
    let sampler = Sampler { temperature: 1.0, top_k: 3, top_p: 0.8, seed: 1 };
    let drawn = sampler.sample(&Device::auto()?.upload(&logits)?, 5)?;
    let counts = Count.reduce(drawn.by_key(&drawn, 5))?.to_vec()?;
    assert!(counts[1] + counts[3] == 4000 && counts[1].abs_diff(2500) < 100, "{counts:?}");
    Ok(())
}

#[test]
fn a_file_of_any_float_type_gives_each_steps_only_possible_token() -> Result<()> {
    let masked = f32::NEG_INFINITY;
    let values = [-40.0, masked, 9.0, 60.0, 1.0, 2.0];
    let files = [
        singles(&[2, 3], &values),
        singles(&[1, 2, 3], &values),
        file_of(&[("scores", Dtype::F16, &[2, 3], bytemuck::cast_slice(&values.map(f16::from_f32)))]),
        file_of(&[("scores", Dtype::BF16, &[2, 3], bytemuck::cast_slice(&values.map(bf16::from_f32)))]),
        file_of(&[("ids", Dtype::U8, &[1], &[7]), ("logits", Dtype::F32, &[2, 3], bytemuck::cast_slice(&values))]),
    ];
    for file in files {
        let output = output_for(&file)?;
        assert!(output.starts_with("2 steps of 3 logits") && output.contains("[2, 0]"), "{output}");
    }
    Ok(())
}

#[test]
fn a_wrong_file_is_refused_with_its_cause() {
    let (good, masked) = (singles(&[2, 2], &[1.0; 4]), f32::NEG_INFINITY);
    let cases = [
        (b"1.5,2.5\n0.5,3.5\n".into(), "its 16 bytes are not a whole safetensors file"),
        (good[..good.len() - 1].into(), "not a whole safetensors file"),
        (file_of(&[("a", Dtype::U8, &[1], &[0]), ("b", Dtype::U8, &[1], &[0])]), "2 tensors, and none is called"),
        (file_of(&[("ids", Dtype::I32, &[1, 1], &[0; 4])]), "has the type I32"),
        (singles(&[4], &[1.0; 4]), "has the shape [4]"),
        (singles(&[2, 1, 2], &[1.0; 4]), "has the shape [2, 1, 2]"),
        (singles(&[3, 0], &[]), "has the shape [3, 0]"),
        (singles(&[2, 2], &[1.0, 1.0, f32::NAN, 1.0]), "token 0 at step 1 is NaN"),
        (singles(&[2, 2], &[1.0, f32::INFINITY, 1.0, 1.0]), "token 1 at step 0 is inf"),
        (singles(&[2, 2], &[1.0, 1.0, masked, masked]), "every logit at step 1 is -inf"),
    ];
    for (file, cause) in cases {
        let error = output_for(&file).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn wrong_arguments_are_refused() {
    let error = |arguments: &[OsString]| run(arguments, &mut std::io::sink()).unwrap_err().to_string();
    assert!(error(&["no such file".into()]).starts_with("no such file: "));
    assert!(error(&["--seed".into()]).starts_with("there is no option --seed"));
    assert!(error(&["a".into(), "b".into()]).starts_with("it takes one file, and got 2"));
}

#[test]
fn a_disagreement_names_its_first_step() {
    let error = expect_same_tokens(&[4, 5, 6, 7], &[4, 9, 6, 8]).unwrap_err().to_string();
    assert_eq!(error, "2 of 4 steps differ; at step 1 the GPU picks token 5, and the CPU 9");
}
