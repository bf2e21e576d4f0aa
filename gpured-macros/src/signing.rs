//! Gives the methods of a `#[device]` trait extra generic parameters, which callers leave to inference. A call that is
//! repeated with arguments for them fails if an inherent method hides the trait's.

use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{FnArg, Lifetime, ReceiverKind, Signature, Type, parse_quote};

use crate::bounds;
use crate::tokens::private;
use crate::types::{NameLifetimes, bare_type};

/// Which arguments tell a method from an inherent one.
pub enum Signed {
    Not,
    /// `::<true>`
    ByConstant,
    /// `::<'_, '_>`. A caller that lists a generic method's parameters may leave out only lifetimes.
    ByLifetimes,
}

/// Must do the same to a method in the trait and in each impl.
pub fn sign(method: &mut Signature) -> Signed {
    if method.receiver().is_none() {
        return Signed::Not;
    }
    if !bounds::turbofish_names(&method.generics).is_empty() {
        let has_own_lifetimes = method.generics.lifetimes().next().is_some();
        add_lifetimes(method);
        return if has_own_lifetimes { Signed::Not } else { Signed::ByLifetimes };
    }
    let private = private();
    method.generics.params.push(parse_quote!(const __DEVICE: bool));
    let bound = quote!(#private::Gpu: #private::resolution::rivals::Signature<__DEVICE>);
    method.generics = bounds::with_predicates(&method.generics, [bound]);
    Signed::ByConstant
}

/// rustc checks lifetime arguments only if all lifetimes are early-bound: named, and with a bound. So the two also stand
/// for those that are left out, one in `self` and one in the other parameters.
fn add_lifetimes(method: &mut Signature) {
    let (this, others): (Lifetime, Lifetime) = (parse_quote!('__this), parse_quote!('__others));
    let mut returned = &others;
    for input in &mut method.inputs {
        match input {
            FnArg::Typed(typed) => name_lifetimes(&mut typed.ty, &others),
            FnArg::Receiver(receiver) => match &mut receiver.kind {
                ReceiverKind::Reference(_, lifetime @ None, _) => (*lifetime, returned) = (Some(this.clone()), &this),
                ReceiverKind::Reference(_, Some(lifetime), _) if lifetime.ident == "_" => {
                    (*lifetime, returned) = (this.clone(), &this);
                }
                ReceiverKind::Typed(_, ty) if matches!(bare_type(ty), Type::Reference(_)) => {
                    name_lifetimes(ty, &this);
                    returned = &this;
                }
                _ => {}
            },
        }
    }
    // Beside lifetimes of its own, the result may borrow from one of those.
    if let (syn::ReturnType::Type(_, ty), None) = (&mut method.output, method.generics.lifetimes().next()) {
        name_lifetimes(ty, returned);
    }
    method.generics.params.insert(0, parse_quote!(#others: #others));
    method.generics.params.insert(0, parse_quote!(#this: #this));
}

fn name_lifetimes(ty: &mut Type, name: &Lifetime) {
    NameLifetimes(name.clone()).visit_type_mut(ty);
}
