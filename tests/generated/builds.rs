//! What depends on how the user's crate is built. The programs are in `builds/`.

use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};

use crate::rustc::library;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("builds")
}

/// Compiles a file under `tests/`, in which gpured has the name `dependency`. Gives the output's path, or the errors.
fn build(file: &str, dependency: &str, options: &[&str]) -> Result<PathBuf, String> {
    let (test, source) = (env::current_exe().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(file));
    let (dependencies, mut rustc) = (test.parent().unwrap(), Command::new("rustc"));
    fs::create_dir_all(folder()).unwrap();
    rustc.arg(&source).args(["--edition=2024", "--error-format=short"]).args(options).arg("--out-dir").arg(folder());
    rustc.arg("-L").arg(dependencies).arg("-L").arg(folder());
    rustc.arg(format!("--extern={dependency}={}", library(dependencies, "gpured").display()));
    let output = rustc.output().expect("rustc is on the path");
    let program = folder().join(source.file_stem().unwrap());
    if output.status.success() { Ok(program) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

fn output_of(name: &str, dependency: &str, options: &[&str]) -> String {
    let program =
        build(&format!("generated/builds/{name}.rs"), dependency, options).unwrap_or_else(|it| panic!("{it}"));
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn overflow_follows_overflow_checks() {
    assert_eq!(output_of("overflow", "gpured", &["-Cdebug-assertions=on", "-C", "overflow-checks=off"]), "false false");
    assert_eq!(output_of("overflow", "gpured", &["-Cdebug-assertions=off", "-Coverflow-checks=on"]), "true true");
    assert_eq!(output_of("overflow", "gpured", &["-Cdebug-assertions=off"]), "false false");
}

#[test]
fn the_dependency_may_be_renamed_or_re_exported() {
    assert_eq!(output_of("renamed", "reducer", &[]), "Key(8) true");
}

#[test]
fn another_crates_derive_serves_only_the_host() {
    build("generated/builds/other_derive.rs", "gpured", &["--crate-type=proc-macro"]).unwrap();
    assert_eq!(output_of("with_other_derive", "gpured", &["--extern=other_derive"]), "true");
    let options = ["--extern=other_derive", "--cfg=on_device"];
    let errors = build("generated/builds/with_other_derive.rs", "gpured", &options).unwrap_err();
    assert!(
        errors.contains("with_other_derive.rs:11:7: error[E0277]: this operation on `Key` has no GPU version"),
        "{errors}"
    );
}

#[test]
fn refusals_of_names_outlast_capped_lints() {
    let refusal = output_of("hidden", "gpured", &["--cap-lints=allow"]);
    assert!(refusal.ends_with("`max` on line 17 is `hidden::Corner::max`, which needs `#[device]`"), "{refusal}");
    for name in ["namesakes", "own_add", "own_is_zero", "own_methods", "own_traits"] {
        let errors = build(&format!("ui/{name}.rs"), "gpured", &["--cap-lints=allow", "--emit=metadata"]).unwrap_err();
        let recorded = fs::read_to_string(format!("{}/tests/ui/{name}.stderr", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert_eq!(errors.matches("error[").count(), recorded.matches("error[").count(), "{errors}");
    }
}
