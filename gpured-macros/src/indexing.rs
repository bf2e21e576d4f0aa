//! `#[device]` on an `impl` of `Index` or `IndexMut`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, ImplItem, ImplItemFn, ItemImpl, ItemTrait, ReturnType, Stmt, Type, parse_quote};

use crate::bounds::{type_argument, with_predicates};
use crate::tokens::{last_name, plain, private, without_arguments};

/// Whether the block looks like one for either trait of `std`. Users have traits of these names too.
pub fn may_be_implemented_by(block: &ItemImpl) -> bool {
    let Some((path, _)) = block.trait_.as_ref().filter(|(path, _)| type_argument(path).is_some()) else { return false };
    let (method, items) = match last_name(path).as_str() {
        "Index" => ("index", 2),
        "IndexMut" => ("index_mut", 1),
        _ => return false,
    };
    let lends = |item: &ImplItem| match item {
        ImplItem::Fn(ImplItemFn { sig: syn::Signature { ident, output: ReturnType::Type(_, ty), .. }, .. }) => {
            ident == method && matches!(**ty, Type::Reference(_))
        }
        _ => false,
    };
    block.items.len() == items && block.items.iter().any(lends)
}

/// For a user's trait of one of those names, an import of a macro of that name. It goes wherever the trait is imported.
pub fn mark_as_own(definition: &ItemTrait) -> Option<TokenStream> {
    let (private, visibility, name) = (private(), &definition.vis, &definition.ident);
    matches!(plain(name).as_str(), "Index" | "IndexMut").then(
        || quote!(#[doc(hidden)] #[allow(unused_imports)] #visibility use #private::resolution::own_traits::#name::*;),
    )
}

/// Expands to `own` if the block's trait is so marked, and else to `standard`.
pub fn either(block: &ItemImpl, standard: TokenStream, own: TokenStream) -> TokenStream {
    let (private, path) = (private(), block.trait_.as_ref().map(|(path, _)| without_arguments(path)));
    // The call has a block of its own, or rustc would wait for it to resolve the import.
    quote! {
        const _: () = {
            #[allow(unused_imports)]
            use #private::resolution::own_traits::standard as __choose;
            const _: () = {
                #[allow(unused_imports)]
                use #path as __choose;
                const _: () = { __choose! { { #standard } { #own } } };
            };
        };
    }
}

/// Items that compile only if no reference to the type has that `Index` too, since rustc would try that first.
pub fn alone(block: &ItemImpl, index: &Type) -> TokenStream {
    let (this, (parameters, _, predicates)) = (&block.self_ty, block.generics.split_for_impl());
    let mut any = with_predicates(&block.generics, [quote!(__Any: ::core::ops::Index<#index>)]);
    any.params.push(parse_quote!(__Any));
    let (any_parameters, _, any_predicates) = any.split_for_impl();
    let name = quote!(AReferenceMustNotHaveItsOwnIndex<#this, #index>);
    quote! {
        trait AReferenceMustNotHaveItsOwnIndex<__Indexed, __Index> {}
        impl #any_parameters #name for __Any #any_predicates {}
        impl #parameters #name for &#this #predicates {}
        impl #parameters #name for &mut #this #predicates {}
    }
}

/// Rewrites `index_mut` so that each of its results is the operand of a `return`, and its type is one that a function may
/// have. A `&mut` has no value on the device that a branch could hand on.
pub fn returning_places(method: &mut ImplItemFn, index: &Type) {
    struct Output<'a>(&'a Type);

    impl VisitMut for Output<'_> {
        fn visit_type_mut(&mut self, ty: &mut Type) {
            match ty {
                Type::Path(syn::TypePath { path, .. })
                    if path.segments.len() == 2 && path.segments[0].ident == "Self" =>
                {
                    let index = self.0;
                    *ty = parse_quote!(<Self as ::core::ops::Index<#index>>::Output);
                }
                _ => visit_mut::visit_type_mut(self, ty),
            }
        }
    }

    if let ReturnType::Type(_, ty) = &mut method.sig.output
        && let Type::Reference(reference) = &mut **ty
    {
        reference.mutability = None;
        Output(index).visit_type_mut(&mut reference.elem);
    }
    return_from(&mut method.block);
}

fn return_from(block: &mut Block) {
    if let Some(Stmt::Expr(tail, None)) = block.stmts.last_mut() {
        give(tail);
    }
}

fn give(expr: &mut Expr) {
    match expr {
        Expr::Block(block) if block.label.is_none() => return_from(&mut block.block),
        Expr::If(branch) => {
            return_from(&mut branch.then_branch);
            branch.else_branch.iter_mut().for_each(|(_, otherwise)| give(otherwise));
        }
        Expr::Match(cases) => cases.arms.iter_mut().for_each(|arm| give(&mut arm.body)),
        Expr::Return(_) | Expr::Macro(_) => {}
        _ => *expr = parse_quote!(return #expr),
    }
}
