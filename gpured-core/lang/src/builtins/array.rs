//! The methods of arrays and tables.

use std::rc::Rc;

use super::{Gpu, Implements, Iter, Method, option, standard, traits};
use crate::writer::{Access, Form};
use crate::{DeviceType, Emit, Flow, Local, Table, Use, Writer};

methods!(Sequence: len is_empty get);
methods!(Array: map iter iter_mut into_iter swap fill);
implements!(Sequence for [T] Table<'static, T> = emit);
implements!(Sequence for [T, const N: usize] [T; N] = emit);
implements!(Array for [T, const N: usize] [T; N] = emit);
implements!(Iterable for [T, const N: usize] [T; N] = emit);
implements!(RandomAccess for [T, const N: usize] [T; N] = emit);

method! {
    contains [T: Implements<traits::PartialEq>, const N: usize, Args] traits::Array, [T; N], Args => bool =
        |writer, call| contains(writer, call, T::emit)
}

fn contains(writer: &mut Writer<'_>, call: &Use, compare: Emit) -> Flow {
    let found = writer.mutable_copy("found", &Local::flag(false))?;
    super::for_each(writer, &call.receiver.target(), |writer, item| {
        writer.branch(&found, |writer, already| {
            if already {
                return Ok(());
            }
            let equal = compare(writer, &call.derive("eq", &[&item, &call.operands[1]], bool::TYPE))?;
            writer.assign(&found, &equal)
        })
    })?;
    writer.read(&found, call.name)
}

fn emit(writer: &mut Writer<'_>, call: &Use) -> Flow {
    // Methods that borrow work on the place itself, which spares a copy.
    let (place, last) = (call.receiver.target(), &call.operands[call.operands.len() - 1]);
    let items = |of| Ok(Local::new(call.result, Form::Iter(Rc::new(Iter::Items(of)))));
    match call.name {
        "len" => writer.len(&call.operands[0]),
        "is_empty" => {
            let len = writer.len(&call.operands[0])?;
            writer.relate(&len, "==", &Local::number(usize::TYPE, 0))
        }
        "get" => {
            writer.expect_type(last, usize::TYPE)?;
            let len = writer.len(&place)?;
            let inside = writer.relate(last, "<", &len)?;
            option::some_if(writer, call, &inside, |writer| writer.item(&place, last))
        }
        "iter" => items(place),
        "iter_mut" => items(writer.writable(&place)?.accessed(Access::Borrowed)),
        "into_iter" if call.receiver.access == Access::Borrowed => items(call.receiver.clone()),
        "into_iter" => items(call.operands[0].clone()),
        "map" => writer.array(call.result, |writer, index| {
            let item = writer.item(&call.operands[0].target(), &index)?;
            writer.invoke(last, &[item])
        }),
        "swap" => {
            let place = writer.writable(&place)?;
            let first = writer.checked_item(&place, &call.operands[1], call.line)?;
            let second = writer.checked_item(&place, last, call.line)?;
            standard::exchange(writer, &first, &second)
        }
        "fill" => {
            writer.expect_plain_clone(last.ty, call)?;
            let filled = writer.array(place.ty, |_, _| Ok(last.clone()))?;
            writer.assign(&place, &filled).map(|()| Local::unit())
        }
        _ => call.unknown(),
    }
}
