//! Holds the sources to the table of layers in `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

/// The modules of each layer, lowest first.
type Layers<'a> = [Vec<&'a str>];

/// The quoted names in the first column of the table under the heading "Layers".
fn layers(page: &str) -> Vec<Vec<&str>> {
    let section = page.split("\n## ").find(|section| section.starts_with("Layers")).expect("a section on layers");
    let rows = section.lines().filter(|line| line.starts_with("| `"));
    rows.map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect()).collect()
}

/// What follows each path to the crate's root in the code of a module that lies `depth` levels below that root.
fn names_from_the_root(source: &str, depth: usize) -> Vec<String> {
    let (mut names, mut is_in_inline_module) = (Vec::new(), false);
    for line in source.lines().filter(|line| !line.trim_start().starts_with("//")) {
        is_in_inline_module = line != "}" && (is_in_inline_module || line.starts_with("mod ") && line.ends_with('{'));
        let up_to_the_root = "super::".repeat(depth + usize::from(is_in_inline_module));
        for rest in line.replace(&up_to_the_root, "crate::").split("crate::").skip(1) {
            names.push(rest.split([':', ';', ' ', ')']).next().unwrap().to_owned());
        }
    }
    names
}

/// What is wrong with the imports of the file at `path` within `src/`.
fn faults(layers: &Layers<'_>, path: &Path, source: &str) -> Vec<String> {
    let layer_of = |module: &str| layers.iter().position(|layer| layer.contains(&module));
    let module_path = path.with_extension("");
    let module_path: Vec<_> = module_path.iter().filter(|&part| part != "mod").collect();
    let Some(own) = layer_of(module_path[0].to_str().unwrap()) else {
        return vec![format!("{} is in no layer", path.display())];
    };
    let fault = |name: String| match layer_of(&name) {
        None => Some(format!("{} imports `{name}` from the root; name its module", path.display())),
        Some(layer) => (layer > own).then(|| format!("{} imports `{name}`, which is higher", path.display())),
    };
    names_from_the_root(source, module_path.len()).into_iter().filter_map(fault).collect()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn no_module_imports_from_a_higher_layer() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (page, src) = (fs::read_to_string(package.join("../docs/architecture.md")).unwrap(), package.join("src"));
    let (layers, root) = (layers(&page), fs::read_to_string(src.join("lib.rs")).unwrap());
    for module in layers.concat() {
        assert!(
            root.contains(&format!("mod {module};")) || root.contains(&format!("mod {module} {{")),
            "no `{module}`"
        );
    }
    let check = |file: &PathBuf| faults(&layers, file.strip_prefix(&src).unwrap(), &fs::read_to_string(file).unwrap());
    let found: Vec<_> = files(&src).iter().filter(|file| !file.ends_with("lib.rs")).flat_map(check).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn each_way_of_importing_upwards_is_found() {
    let layers = layers("\n## Layers\n\n| `low`, `peer` | `text` |\n| `high` | |\n");
    assert_eq!(layers, [vec!["low", "peer"], vec!["high"]]);
    for (path, source, expected) in [
        ("low.rs", "use crate::high::Thing;", 1),
        ("low.rs", "let x = crate::peer::f(crate::high::f());", 1),
        ("low.rs", "use crate::Reexported;", 1),
        ("low.rs", "use crate::{high, peer};", 1),
        ("low/mod.rs", "use super::high;", 1),
        ("low/part.rs", "use super::super::high::Thing;", 1),
        ("low.rs", "mod tests {\n    use super::Own;\n}\nuse super::high::Thing;", 1),
        ("unlisted.rs", "", 1),
        ("low/part.rs", "/// See [`crate::high`].\nuse super::high::Thing;\nuse crate::peer;", 0),
        ("high.rs", "use crate::low::Thing;", 0),
    ] {
        assert_eq!(faults(&layers, Path::new(path), source).len(), expected, "{path}: {source}");
    }
}
