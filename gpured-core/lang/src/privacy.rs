//! Which code can name a field. Where it cannot, `value.field` is that of a `Deref` target.

/// A module.
#[derive(Clone, Copy, Debug)]
pub struct Module {
    /// Tells crates of one name apart, such as a package's library and its program.
    pub crate_id: u64,
    /// As `module_path!` gives it.
    pub path: &'static str,
}

/// A field's visibility.
#[derive(Clone, Copy, Debug)]
pub enum Visibility {
    /// `pub`.
    Public,
    /// In the module that lies this many above the struct's.
    Above(usize),
    /// In the module on the way to the struct's whose path has this many names, the crate's included.
    Depth(usize),
}

impl Visibility {
    /// Whether code in `user` can name a field that is declared in `home`.
    pub(super) fn admits(self, home: Module, user: Module) -> bool {
        let names: Vec<_> = home.path.split("::").collect();
        let depth = match self {
            Self::Public => return true,
            Self::Above(levels) => names.len().saturating_sub(levels),
            Self::Depth(depth) => depth,
        };
        home.crate_id == user.crate_id && names.into_iter().take(depth).eq(user.path.split("::").take(depth))
    }
}
