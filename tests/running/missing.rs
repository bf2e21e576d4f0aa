use crate::Outcome;
use crate::child::{report, start};
use gpured::Device;

/// Where there is no driver at all, this tests that.
#[test]
fn no_gpu_gives_the_cpu_or_an_error_and_no_panic() -> Outcome {
    let run = |device| report(start(|child| child.env("CUDA_VISIBLE_DEVICES", "-1").env("GPURED_DEVICE", device))?);
    assert_eq!(run("")?, "38 on the CPU");
    let refusal = run("cuda")?;
    assert!(refusal.contains("no CUDA GPU"), "{refusal}");
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_driver_that_does_not_load_is_an_error_and_not_the_cpu() -> Outcome {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("libcuda.so.1"), "no library")?;
    let report = report(start(|child| child.env("LD_LIBRARY_PATH", folder.path()).env("GPURED_DEVICE", ""))?)?;
    assert!(report.contains("driver does not work") && report.contains("libcuda.so.1"), "{report}");
    Ok(())
}

#[cfg(target_os = "linux")]
#[test]
fn a_toolkits_stub_without_a_version_is_passed_over() -> Outcome {
    let (folder, is_gpu) = (tempfile::tempdir()?, Device::auto()?.is_gpu());
    std::fs::write(folder.path().join("libcuda.so"), "no library")?;
    let paths = format!("{}:{}", folder.path().display(), std::env::var("LD_LIBRARY_PATH").unwrap_or_default());
    let report = report(start(|child| child.env("LD_LIBRARY_PATH", paths))?)?;
    assert!(report.starts_with("38 ") && report.ends_with("on the CPU") != is_gpu, "{report}");
    Ok(())
}

#[test]
fn no_nvrtc_is_an_error_that_says_what_to_install() -> Outcome {
    let (folder, is_gpu) = (tempfile::tempdir()?, Device::auto()?.is_gpu());
    std::fs::write(folder.path().join("damaged"), "no library")?;
    for place in [folder.path().to_owned(), folder.path().join("damaged")] {
        let report = report(start(|child| child.env("GPURED_NVRTC", place))?)?;
        assert!(report.contains(if is_gpu { "pip install nvidia-cuda-nvrtc" } else { "38 on the CPU" }), "{report}");
    }
    Ok(())
}

#[test]
fn the_diagnosis_names_each_gpu_and_the_cache() -> Outcome {
    let diagnosis = gpured::diagnose();
    assert_eq!(diagnosis.matches("NVRTC: ").count(), Device::cuda_count()?, "{diagnosis}");
    assert!(diagnosis.contains("\ncache: "), "{diagnosis}");
    Ok(())
}
