//! Finds out which traits are derived beside `Value`.
//!
//! The device may compare field by field only where `==` is derived, not written by hand. rustc hides the list that
//! invoked a derive from it, and no stable trait tells the two apart, so this reads the list from the source file. What it
//! cannot read counts as not derived, and is refused where it is used.

use syn::Path;

/// The entries of the `derive(..)` list in which the macro is named at `at`, and of those just before it.
pub fn beside(at: proc_macro::Span) -> Vec<Path> {
    let source = at.local_file().and_then(|path| std::fs::read_to_string(path).ok());
    let entries = source.and_then(|source| lists_around(&source, at.line(), at.column())).unwrap_or_default();
    entries.iter().filter_map(|entry| syn::parse_str(entry).ok()).collect()
}

/// Lines and columns count from 1, the latter in characters.
fn lists_around(source: &str, line: usize, column: usize) -> Option<Vec<String>> {
    let code = |text: &str| text.split("//").next().unwrap_or_default().to_owned() + "\n";
    let own = source.lines().nth(line.checked_sub(1)?)?;
    let (head, tail) = own.split_at(own.char_indices().nth(column.checked_sub(1)?)?.0);
    let before: String = source.lines().take(line - 1).map(code).chain([head.to_owned()]).collect();
    let after: String = [tail].into_iter().chain(source.lines().skip(line)).map(code).collect();
    let (opening, before) = before.rsplit_once('(')?;
    let mut lists = [before, after.split_once(')')?.0].concat();
    let mut earlier = opening.trim_end().strip_suffix("derive")?.strip_suffix("#[");
    while let Some((rest, attribute)) = earlier.and_then(last_attribute) {
        if let Some(list) = attribute.strip_prefix("derive(").and_then(|list| list.strip_suffix(')')) {
            lists = format!("{list},{lists}");
        }
        earlier = Some(rest);
    }
    Some(without_comments(&lists).split(',').map(|entry| entry.trim().to_owned()).collect())
}

/// Splits `rest #[attribute]`, if that has no other brackets.
fn last_attribute(text: &str) -> Option<(&str, &str)> {
    text.trim_end().strip_suffix(']')?.rsplit_once("#[").filter(|(_, attribute)| !attribute.contains(['[', ']']))
}

fn without_comments(text: &str) -> String {
    match text.split_once("/*") {
        Some((code, rest)) => code.to_owned() + rest.rsplit_once("*/").map_or("", |(_, code)| code),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::lists_around;

    #[test]
    fn the_list_is_found_across_lines_and_comments() {
        let source = "/// Größe (m)\n#[derive(\n    Clone, // PartialOrd, (later)\n    gpured::Value, cmp::PartialEq)]";
        assert_eq!(lists_around(source, 4, 5).unwrap(), ["Clone", "gpured::Value", "cmp::PartialEq"]);
        assert_eq!(lists_around("#[derive(Value /* , PartialEq, */)]", 1, 10).unwrap(), ["Value"]);
        assert_eq!(lists_around("record!(Value, PartialEq);", 1, 9), None);
        assert_eq!(lists_around(source, 9, 1), None);
    }

    #[test]
    fn earlier_lists_count_up_to_the_item_before() {
        let source = "#[derive(Ord)]\nstruct A;\n#[derive(Clone)]\n#[repr(C)]\n#[derive(Value)]";
        assert_eq!(lists_around(source, 5, 10).unwrap(), ["Clone", "Value"]);
    }
}
