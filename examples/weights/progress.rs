//! A progress bar on standard error, where that is a terminal.

use std::io::IsTerminal;

use gpured::Device;

const WIDTH: usize = 40;

pub struct Bar<'a> {
    device: &'a Device,
    finished: usize,
    total: usize,
}

impl<'a> Bar<'a> {
    pub fn new(device: &'a Device, total: usize) -> Self {
        Self { device, finished: 0, total }
    }

    /// Shows that this many items of the current tensor are done.
    pub fn show(&self, current: usize) {
        let done = self.finished + current;
        draw(&format!(
            "[{:WIDTH$}] {:3}% {}",
            "#".repeat(WIDTH * done / self.total),
            100 * done / self.total,
            self.device
        ));
    }

    /// Moves past a tensor of this many items.
    pub fn advance(&mut self, items: usize) {
        self.finished += items;
    }
}

impl Drop for Bar<'_> {
    fn drop(&mut self) {
        draw("");
    }
}

/// Replaces the terminal's current line.
fn draw(line: &str) {
    if std::io::stderr().is_terminal() {
        eprint!("\r{line}\x1b[K");
    }
}
