//! Headers as one text, so that a kernel's source needs no files and is the whole key of its cache entry.

use crate::{HEADERS, RecordLayout};

/// One file under `src/`.
pub struct Header {
    /// From `src/`, with forward slashes.
    pub path: &'static str,
    pub(crate) text: &'static str,
    pub(crate) includes: &'static [&'static str],
    pub(crate) records: &'static [RecordLayout],
}

/// The headers at `paths` with all that they include, each once. After each come the assertions that its records lie
/// as they do in Rust.
///
/// # Panics
/// If there is no such header.
pub fn expand(paths: &[&str]) -> String {
    let (mut text, mut done) = (String::new(), Vec::new());
    paths.iter().for_each(|path| append(path, &mut text, &mut done));
    text
}

fn append(path: &str, text: &mut String, done: &mut Vec<&'static str>) {
    let Some(header) = HEADERS.iter().find(|header| header.path == path) else { panic!("there is no header {path}") };
    if done.contains(&header.path) {
        return;
    }
    done.push(header.path);
    header.includes.iter().for_each(|path| append(path, text, done));
    let is_resolved = |line: &&str| line.starts_with("#include \"") || *line == "#pragma once";
    text.extend(header.text.lines().filter(|line| !is_resolved(line)).flat_map(|line| [line, "\n"]));
    text.extend(header.records.iter().map(|record| record.assertions(&format!("gpured::{}", record.name))));
    text.push('\n');
}
