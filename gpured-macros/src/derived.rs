//! Finds out which traits are derived beside `Value`.
//!
//! The device may compare field by field only where `==` is derived, not written by hand. rustc hides the list that
//! invoked a derive from it, and no stable trait tells the two apart, so this reads the list from the source file.

/// The names in the `derive(..)` list in which the macro is named at `at`; none if the file cannot be read.
pub fn beside(at: proc_macro::Span) -> Vec<String> {
    let source = at.local_file().and_then(|path| std::fs::read_to_string(path).ok());
    source.and_then(|source| list_around(&source, at.line(), at.column())).unwrap_or_default()
}

/// Lines and columns count from 1, the latter in characters.
fn list_around(source: &str, line: usize, column: usize) -> Option<Vec<String>> {
    let code = |text: &str| text.split("//").next().unwrap_or_default().to_owned() + "\n";
    let own = source.lines().nth(line.checked_sub(1)?)?;
    let (head, tail) = own.split_at(own.char_indices().nth(column.checked_sub(1)?)?.0);
    let before: String = source.lines().take(line - 1).map(code).chain([head.to_owned()]).collect();
    let after: String = [tail].into_iter().chain(source.lines().skip(line)).map(code).collect();
    let (opening, before) = before.rsplit_once('(')?;
    let list = [before, after.split_once(')')?.0].concat();
    let names = list.split(',').filter_map(|path| path.rsplit("::").next()).map(|name| name.trim().to_owned());
    opening.trim_end().ends_with("derive").then(|| names.collect())
}

#[cfg(test)]
mod tests {
    use super::list_around;

    #[test]
    fn the_list_is_found_across_lines_and_comments() {
        let source = "/// Größe (m)\n#[derive(\n    Clone, // PartialOrd, (later)\n    gpured::Value, cmp::PartialEq)]";
        assert_eq!(list_around(source, 4, 5).unwrap(), ["Clone", "Value", "PartialEq"]);
        assert_eq!(list_around("record!(Value, PartialEq);", 1, 9), None);
        assert_eq!(list_around(source, 9, 1), None);
    }
}
