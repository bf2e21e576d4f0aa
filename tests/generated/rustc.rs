//! Compiles many operators into one program, leaving out those with errors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command};

/// Each operator's name and text.
pub type Operators = BTreeMap<String, String>;

pub struct Rustc {
    pub folder: PathBuf,
    pub checks_overflow: bool,
}

/// The newest build of a library beside this test. Cargo has just brought one up to date, so no newer one is stale.
pub fn library(dependencies: &Path, name: &str) -> PathBuf {
    let files = fs::read_dir(dependencies).unwrap().map(|entry| entry.unwrap().path());
    let is_wanted = |file: &PathBuf| {
        let file = file.file_name().unwrap().to_string_lossy();
        file.starts_with(&format!("lib{name}-")) && file.ends_with(".rlib")
    };
    files.filter(is_wanted).max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap()
}

/// The text as plain Rust.
fn unmarked(text: &str) -> String {
    text.replace("#[device]", "").replace("#[reduction", "#[cfg_attr(false, reduction").replace("] fn op", ")] fn op")
}

impl Rustc {
    pub fn program(&self) -> PathBuf {
        self.folder.join("program")
    }

    /// Removes the operators that are no valid Rust, and gives the first error of each.
    pub fn check_plain(&self, operators: &mut Operators) -> Operators {
        self.sift(operators, false)
    }

    /// Removes the operators that the macros refuse, gives the first error of each, and builds the program.
    pub fn build(&self, operators: &mut Operators) -> Operators {
        self.sift(operators, true)
    }

    /// An error in one phase of rustc hides those of later ones, so this takes several rounds.
    fn sift(&self, operators: &mut Operators, translated: bool) -> Operators {
        let mut refused = Operators::new();
        while let Err(errors) = self.compile(operators, translated) {
            assert!(!errors.contains("panicked"), "a macro panicked in {}:\n{errors}", self.folder.display());
            let before = refused.len();
            for line in errors.lines().filter(|line| line.contains(": error")) {
                if let Some((name, _)) = line.split_once(".rs:").filter(|(name, _)| operators.remove(*name).is_some()) {
                    refused.insert(name.to_owned(), line.to_owned());
                }
            }
            assert!(refused.len() > before, "an error is in no operator:\n{errors}");
        }
        refused
    }

    fn compile(&self, operators: &Operators, translated: bool) -> Result<(), String> {
        let shared = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");
        let mut main = format!("#[path = \"{shared}/generated/program/prelude.rs\"] mod prelude;\n");
        for (name, text) in operators {
            let text = match translated {
                true => format!("{text}pub fn case() -> crate::run::Case {{ crate::run::Case::new({name:?}, Op) }}\n"),
                false => unmarked(text),
            };
            let file = if translated { name.clone() } else { format!("plain/{name}") };
            fs::create_dir_all(self.folder.join("plain")).unwrap();
            fs::write(self.folder.join(format!("{file}.rs")), text).unwrap();
            main += &format!("mod {name} {{ use crate::prelude::*; include!(\"{name}.rs\"); }}\n");
        }
        if translated {
            let cases: String = operators.keys().map(|name| format!("{name}::case(), ")).collect();
            main += &format!("#[path = \"{shared}/generated/program/run.rs\"] mod run;\n");
            main += &format!("#[path = \"{shared}/generated/random.rs\"] mod random;\n");
            main += &format!("#[path = \"{shared}/language/compare.rs\"] mod compare;\n");
            main += &format!("fn main() {{ run::all(&[{cases}]) }}\n");
        }
        let folder = self.folder.join(if translated { "" } else { "plain" });
        fs::write(folder.join("main.rs"), main).unwrap();

        let test = env::current_exe().unwrap();
        let (dependencies, mut rustc) = (test.parent().unwrap(), Command::new("rustc"));
        rustc.current_dir(folder).args(["main.rs", "--edition=2024", "--error-format=short"]);
        // `--cap-lints` would also turn off the one refusal that is a lint.
        rustc.args(["-Awarnings", "-Aarithmetic_overflow", "-Aunconditional_panic", "-Aoverflowing_literals"]);
        rustc.arg("-L").arg(dependencies).arg(format!("-Cdebug-assertions={}", self.checks_overflow));
        for name in ["gpured", "gpured_kernels", "tempfile"] {
            rustc.arg(format!("--extern={name}={}", library(dependencies, name).display()));
        }
        rustc.args(if translated { ["-oprogram", "-Cstrip=symbols"] } else { ["--crate-type=lib", "--emit=metadata"] });
        let output = rustc.output().expect("rustc is on the path");
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }
}
