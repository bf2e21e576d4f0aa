//! Lists the headers under `src/`, and translates what they mark `GPURED_SHARED` into Rust.
//!
//! It reads one declaration a line, in these forms:
//!
//! ```text
//! GPURED_SHARED constexpr int THREADS = 256;     a constant
//! GPURED_SHARED struct NamePolicy {              a policy, of `int`s and `bool`s, with their defaults
//!   static constexpr int PACK = 1;
//! GPURED_SHARED struct NameArguments {           a record, of 64-bit integers, pointers, arrays and other records
//!   usize groups, length;
//! ```
//!
//! `NamePolicy` and `NameArguments` together declare the kernel `Name`. Its arguments are integers, arrays of `usize`, and
//! pointers.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let root = Path::new(&env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it")).join("src");
    let (mut items, mut list) = (String::new(), String::new());
    for file in headers_in(&root)? {
        let parts: Vec<_> =
            file.strip_prefix(&root).expect("it is below").iter().map(|part| part.to_string_lossy()).collect();
        let mut header = Header { path: parts.join("/"), ..Header::default() };
        header.translate(&fs::read_to_string(&file)?);
        let Header { path, rust, includes, records } = header;
        items += &rust;
        let records = records.iter().map(|name| format!("<{name} as Record>::LAYOUT,")).collect::<String>();
        list += &format!(
            "Header {{ path: {path:?}, text: include_str!({file:?}), includes: &{includes:?}, records: &[{records}] }},\n"
        );
    }
    let generated = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("shared.rs");
    fs::write(generated, format!("{items}pub static HEADERS: &[Header] = &[\n{list}];\n"))
}

fn headers_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => found.extend(headers_in(&path)?),
            path if path.extension().is_some_and(|extension| extension == "cuh") => found.push(path),
            _ => {}
        }
    }
    found.sort();
    Ok(found)
}

#[derive(Default)]
struct Header {
    /// From `src/`.
    path: String,
    rust: String,
    includes: Vec<String>,
    records: Vec<String>,
}

impl Header {
    fn translate(&mut self, text: &str) {
        let code = text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code).trim());
        let mut lines = code.filter(|line| !line.is_empty());
        while let Some(line) = lines.next() {
            if let Some(relative) = line.strip_prefix("#include \"") {
                self.include(relative.trim_end_matches('"'));
            } else if let Some(name) = line.strip_prefix("GPURED_SHARED struct ") {
                let (name, members) = (name.trim_end_matches(" {"), lines.by_ref().take_while(|&line| line != "};"));
                if name.ends_with("Policy") { self.policy(name, members) } else { self.record(name, members) }
            } else if let Some(constant) = line.strip_prefix("GPURED_SHARED ") {
                let (ty, name, value) = self.constant(constant);
                self.rust += &format!("pub const {name}: {ty} = {value};\n");
            }
        }
    }

    fn include(&mut self, relative: &str) {
        let mut parts: Vec<_> = self.path.split('/').collect();
        parts.pop();
        relative.split('/').for_each(|part| if part == ".." { _ = parts.pop() } else { parts.push(part) });
        self.includes.push(parts.join("/"));
    }

    /// The Rust type, the name and the value in `constexpr int NAME = VALUE;`.
    fn constant<'a>(&self, line: &'a str) -> (&'static str, &'a str, &'a str) {
        let parts = line.strip_suffix(';').and_then(|line| line.split_once(" = "));
        let Some((declaration, value)) = parts else { self.refuse(line) };
        match declaration.trim_start_matches("static ").split(' ').collect::<Vec<_>>()[..] {
            ["constexpr", "bool", name] => ("bool", name, value),
            ["constexpr", "u64", name] => ("u64", name, value),
            ["constexpr", "int" | "u32", name] => ("usize", name, value),
            _ => self.refuse(line),
        }
    }

    fn policy<'a>(&mut self, name: &str, members: impl Iterator<Item = &'a str>) {
        let members = members.map(|line| self.constant(line));
        let fields: String =
            members.map(|(ty, name, default)| format!("{} {name}: {ty} = {default},", name.to_lowercase())).collect();
        self.rust += &format!("policy! {{ {name} {{ {fields} }} }}\n");
    }

    fn record<'a>(&mut self, name: &str, members: impl Iterator<Item = &'a str>) {
        let fields: String = members.flat_map(|line| self.fields(line)).collect();
        self.rust += &format!("record! {{ {name} {{ {fields} }} }}\n");
        self.records.push(name.into());
        if let Some(kernel) = name.strip_suffix("Arguments") {
            // The executor would not find an address within an array or a record, and so would leave it symbolic.
            let is_word = |field: &&str| {
                field.contains(": [usize;") || [": usize", ": u64", ": Address"].iter().any(|ty| field.ends_with(ty))
            };
            fields.split_terminator(',').find(|field| !is_word(field)).inspect(|field| self.refuse(field));
            self.rust += &format!("kernel! {{ {kernel} {kernel}Policy {name} {:?} }}\n", self.path);
        }
    }

    /// The Rust fields for a line such as `usize first, step;` or `const Status* upstream[2];`.
    fn fields(&self, line: &str) -> Vec<String> {
        let Some(line) = line.strip_suffix(';') else { self.refuse(line) };
        let pointer = line.rsplit_once("* ").map(|(_, name)| ("Address", name));
        let Some((ty, names)) = pointer.or_else(|| line.split_once(' ')) else { self.refuse(line) };
        let field = |name: &str| match name.split_once('[') {
            Some((name, len)) => format!("{name}: [{ty}; {len},"),
            None => format!("{name}: {ty},"),
        };
        names.split(", ").map(field).collect()
    }

    fn refuse(&self, line: &str) -> ! {
        panic!("{}: `{line}` has none of the forms that build.rs lists for GPURED_SHARED", self.path)
    }
}
