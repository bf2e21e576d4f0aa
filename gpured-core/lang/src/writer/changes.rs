//! Which variables a function changes, and where.
//!
//! A shared reference is a copy of its target. So a variable that holds one can be assigned while a slice or an iterator
//! still looks into the old target, which Rust allows of no other variable. Such a *view* gets a copy of its own, and
//! all others work on the place itself. Which is which shows only once the function has been written.

use super::{Access, Form, Local, Writer};

/// Stands for the variable behind the address that an `IndexMut` gave, which may be any.
const ANY_VARIABLE: usize = 0;

#[derive(Default)]
pub(super) struct Changes {
    writes: Vec<Write>,
    views: Vec<View>,
    /// The first line of each loop around the current step, outermost first.
    pub loops: Vec<usize>,
}

struct Write {
    place: Names,
    line: usize,
    loops: Vec<usize>,
}

struct View {
    /// The C++ of its place.
    text: String,
    place: Names,
    /// Where a copy would be made.
    line: usize,
}

/// The numbers of the variables in which a place may lie, and of the views through which it is reached.
#[derive(Clone, Default)]
struct Names {
    variables: Vec<usize>,
    views: Vec<usize>,
}

/// A point in the writing of a function.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    writes: usize,
    names: usize,
}

/// Stands for a view until the function has been written. No name of the user's has such a part.
fn placeholder(number: usize) -> String {
    format!("@{number}_")
}

impl Names {
    fn overlap(&self, other: &Self) -> bool {
        let is_shared = |variable: &usize| *variable == ANY_VARIABLE || other.variables.contains(variable);
        self.variables.iter().any(is_shared) || other.variables.contains(&ANY_VARIABLE)
    }
}

impl Changes {
    fn names_in(&self, text: &str) -> Names {
        let (mut names, mut depth, mut is_member) = (Names::default(), 0, false);
        if text.contains("(*") {
            names.variables.push(ANY_VARIABLE);
        }
        for piece in text.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric() && !"_@".contains(letter)) {
            let number = |prefix| piece.strip_prefix(prefix)?.split_once('_')?.0.parse::<usize>().ok();
            // An index is only read.
            if depth == 0 && !is_member {
                names.variables.extend(number("v"));
                if let Some(view) = number("@") {
                    let outer = &self.views[view].place;
                    names.variables.extend(&outer.variables);
                    names.views.extend(outer.views.iter().chain([&view]));
                }
            }
            is_member = piece.ends_with('.');
            depth += i32::from(piece.ends_with('[')) - i32::from(piece.ends_with(']'));
        }
        names
    }

    /// Whether the place of a view may change before the line of its `last_use`, other than through it.
    fn is_outlived(&self, number: usize, last_use: usize) -> bool {
        let view = &self.views[number];
        let comes_between = |write: &Write| {
            let earliest = write.loops.iter().find(|&&start| start > view.line).unwrap_or(&write.line);
            write.line > view.line && *earliest <= last_use && write.place.overlap(&view.place)
        };
        let is_unique = self.writes.iter().any(|write| write.place.views.contains(&number));
        !is_unique && self.writes.iter().any(comes_between)
    }
}

impl Writer<'_> {
    /// Notes that the next line, or a later one, changes the place with this C++.
    pub(super) fn note_write(&mut self, text: &str) {
        let (place, loops) = (self.changes.names_in(text), self.changes.loops.clone());
        self.changes.writes.push(Write { place, line: self.lines.len(), loops });
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark { writes: self.changes.writes.len(), names: self.names }
    }

    /// A mark for the variables that are older than `earlier`, and for the writes from here on.
    pub(crate) fn mark_again(&self, earlier: Mark) -> Mark {
        Mark { names: earlier.names, ..self.mark() }
    }

    /// Whether what was written since `mark` changes a variable that is older.
    pub(crate) fn has_effects_since(&self, mark: Mark) -> bool {
        let mut changed = self.changes.writes[mark.writes..].iter().flat_map(|write| &write.place.variables);
        changed.any(|&variable| variable != ANY_VARIABLE && variable <= mark.names)
    }

    /// The same place, borrowed from here on.
    pub(super) fn view(&mut self, of: &Local) -> Local {
        let (Form::Text(text), false) = (&of.form, matches!(of.access, Access::Stable | Access::Indexed)) else {
            return of.clone();
        };
        let (name, place) = (placeholder(self.changes.views.len()), self.changes.names_in(text));
        let line = self.reserve_line();
        self.changes.views.push(View { text: text.clone(), place, line });
        Local { form: Form::Text(name), ..of.clone() }
    }

    /// Gives each view its copy, or puts its place where it is used. One may be of an earlier one, so the last goes first.
    pub(super) fn settle_views(&mut self) {
        for (number, View { text, line, .. }) in self.changes.views.iter().enumerate().rev() {
            let (name, lines, mut place) = (placeholder(number), &mut self.lines[*line..], text.clone());
            let Some(last_use) = lines.iter().rposition(|(_, used)| used.contains(&name)) else { continue };
            if self.changes.is_outlived(number, line + last_use) {
                place = format!("view{number}");
                lines[0].1 = format!("auto {place} = {text};");
            }
            for (_, used) in lines[..=last_use].iter_mut().filter(|(_, used)| used.contains(&name)) {
                *used = used.replace(&name, &place);
            }
        }
    }
}
