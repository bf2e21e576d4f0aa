//! The run-time half of gpured's translator from Rust to CUDA C++. Depend on `gpured`; nothing here is stable.

/// Invokes a macro with the type parameters and positions of each tuple from 1 to 12 fields.
macro_rules! for_each_tuple {
    ($each:ident) => {
        for_each_tuple!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($each:ident [$($done:tt)*]) => {};
    ($each:ident [$($done:tt)*] $part:ident $at:tt $($rest:tt)*) => {
        $each!($($done)* $part $at);
        for_each_tuple!($each [$($done)* $part $at] $($rest)*);
    };
}

#[macro_use]
mod std_values;

mod agreement;
mod binder;
mod builtins;
mod compose;
mod cx;
mod derives;
mod forms;
mod func;
mod lambda;
mod portable;
mod privacy;
mod probe;
mod ranked;
pub mod resolution;
mod spelling;
mod step;
mod table;
mod types;
mod value;
mod writer;

pub use agreement::{Leeway, have_same_bits};
pub use binder::Binder;
pub use builtins::{Extremum, Gpu, Implements, Inherent, Method, attempt, standard, structural, traits};
pub use cx::{Callable, Cx, PanicSite};
pub use derives::{Derive, StdDerive, Uncopied, Upheld, Verdict};
pub use forms::{Borrowing, Form};
pub use func::{Func, Member, OperatorCode, OperatorParts, is_integral};
pub use gpured_macros::your_item_needs_device_or_another_name;
pub use lambda::{Captured, Captures, Given, Lambda, capture};
pub use privacy::{Module, Visibility};
pub use probe::{
    AnyOperands, Define, DeviceFn, Inferred, OptionOfOwner, Owner, PrimitiveOperands, Same, Slot, Twin, Unmarked, never,
};
pub use ranked::{Ranked, Ranking};
pub use spelling::open_option;
pub use step::{Closure, FunctionBody, Part, Passing, Pattern, Step};
pub use table::{Table, TableMemory, gpu_table, host_table, with_host_copies};
pub use types::{Field, Integer, Type, Variant};
pub use value::{Argument, DeviceType, Slice, Value, zeroed_variant};
pub use writer::{Emit, Flow, Function, Local, Use, Writer};
