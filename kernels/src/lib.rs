//! The CUDA templates of gpured, as text. `gpured-core` puts them together, in the order in which they stand here.

mod lang;

pub use lang::LANGUAGE;

macro_rules! texts {
    ($folder:literal: $($name:ident $file:literal),*) => {$(
        #[doc = concat!("`", $folder, "/", $file, ".cuh`.")]
        pub const $name: &str = include_str!(concat!($folder, "/", $file, ".cuh"));
    )*};
}

/// What the kernels are built from. A layer uses only those before it.
pub mod layers {
    texts!("layers":
        PLATFORM "platform", STATUS "status", GRID "grid", PACK "pack", LEAF "leaf", CALL "call", THREAD "thread",
        SEQUENCE "sequence", OUTPUT "output", WARP "warp", BLOCK "block", SEGMENT "segment", BATCH "batch"
    );
}

/// The reduction kernels, one for each way in which groups can lie in memory.
pub mod groupings {
    texts!("groupings":
        ROWS "rows", SHORT_ROWS "short_rows", COLUMNS "columns", SEGMENTS "segments", TRANSPOSED "transposed"
    );
}

/// The kernels that do not depend on an operator.
pub mod support {
    texts!("support": SURVEY "survey", RUNS "runs", FIRST_FAILURE "first_failure");
}
