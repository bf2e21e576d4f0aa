//! `#[derive(Value)]`.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Data, DeriveInput, Fields, Member, Path, Token, Type, punctuated::Punctuated, spanned::Spanned};

use crate::errors::Errors;
use crate::tokens::{hidden, last_name, parenthesized, plain, private, silenced};
use crate::types::{bare_type, check_type};
use crate::{bounds, compilation, remote};

/// The device keeps a variant's index in one byte.
const MOST_VARIANTS: usize = 256;

/// A struct, or one variant of an enum.
struct Case<'a> {
    name: &'a Ident,
    path: TokenStream,
    fields: &'a Fields,
}

/// `derived` lists the traits in the same `derive` and in earlier ones; those in later ones are still among the attributes.
pub fn expand(item: TokenStream, derived: &[Path]) -> TokenStream {
    let mut errors = Errors::default();
    let Some(input) = errors.keep(syn::parse2::<DeriveInput>(parenthesized(item))) else { return quote!(#errors) };
    let (cases, remote) = (cases(&input, &mut errors), remote::expand(&input, &mut errors));
    if errors.count() > 0 {
        return quote!(#errors);
    }
    let types: Vec<_> = cases.iter().flat_map(|case| case.fields).map(|field| &field.ty).collect();
    let parameters = input.generics.type_params().map(|parameter| bounds::is_value(&parameter.ident));
    let mut seen = HashSet::new();
    let distinct = types.iter().filter(|ty| seen.insert(quote!(#ty).to_string()));
    let generics = bounds::with_predicates(&input.generics, parameters.chain(distinct.map(bounds::is_value)));
    let (declared, arguments, predicates) = generics.split_for_impl();
    let (private, silenced, name, bytes, binder) =
        (private(), silenced(), &input.ident, hidden("__bytes"), hidden("__binder"));
    let is_enum = matches!(input.data, Data::Enum(_));
    let (description, (encode, decode)) = (description(&input, &cases), conversions(&cases, is_enum, &bytes));
    let derived = [derived, &listed(&input, "derive")].concat();
    let (comparisons, derives_clone) = (comparisons(&input, &types, &derived), is_std_derive("Clone", &derived));
    let (module, derives_clone) = (compilation::module(), derives_clone.unwrap_or(quote!(false)));
    let any_sample = quote!(#[inline] fn sample() -> ::core::option::Option<Self> { #private::zeroed_variant(0) });
    let samples = is_enum.then(|| {
        quote! {
            #[inline]
            fn sample_of_variant(__index: ::core::primitive::usize) -> ::core::option::Option<Self> {
                #private::zeroed_variant(__index)
            }
        }
    });
    let visibilities =
        cases.iter().filter(|_| !is_enum).flat_map(|case| case.fields).map(|field| visibility(&field.vis));
    quote! {
        #silenced
        const _: () = {
            #[automatically_derived]
            unsafe impl #declared #private::DeviceType for #name #arguments #predicates {
                type Plain = Self;
                type Passed = ();
                const TYPE: &'static #private::Type = &#description.declared(#module, &[#(#visibilities),*], #derives_clone);

                #any_sample #samples
            }

            #[automatically_derived]
            impl #declared #private::Argument for #name #arguments #predicates {
                #[inline]
                fn bind_argument<'__call>(&'__call self, #binder: &mut #private::Binder<'__call>) {
                    #binder.push(self);
                }
            }

            #[automatically_derived]
            unsafe impl #declared #private::Value for #name #arguments #predicates {
                #[inline]
                fn encode_for_device(&self, #bytes: &mut [::core::primitive::u8]) {
                    #encode
                }

                #[inline]
                unsafe fn decode_from_device(#bytes: *const ::core::primitive::u8) -> Self {
                    unsafe { #decode }
                }
            }

            impl #declared #private::resolution::rivals::Derived for #name #arguments #predicates {}
            impl #declared #private::resolution::rivals::Concrete for #name #arguments #predicates {}

            #comparisons
        };

        #remote
    }
}

fn cases<'a>(input: &'a DeriveInput, errors: &mut Errors) -> Vec<Case<'a>> {
    let name = &input.ident;
    let cases: Vec<_> = match &input.data {
        Data::Struct(record) => vec![Case { name, path: quote!(Self), fields: &record.fields }],
        Data::Enum(choice) => {
            let case = |syn::Variant { ident, fields, .. }: &'a syn::Variant| Case {
                name: ident,
                path: quote!(Self::#ident),
                fields,
            };
            choice.variants.iter().map(case).collect()
        }
        Data::Union(union) => {
            errors.unsupported(union.union_token, "a union", "use an enum");
            return Vec::new();
        }
    };
    if !(1..=MOST_VARIANTS).contains(&cases.len()) {
        errors.add(
            name,
            format_args!("an enum on the GPU has 1 to {MOST_VARIANTS} variants, and this has {}", cases.len()),
        );
    }
    if let Some(lifetime) = input.generics.lifetimes().next() {
        errors.unsupported(lifetime, "a type that borrows", "hold values, and pass a `Table` on its own");
        return cases;
    }
    for field in cases.iter().flat_map(|case| case.fields) {
        match bare_type(&field.ty) {
            Type::Reference(_) => errors.unsupported(&field.ty, "a type that borrows", "hold the value itself"),
            ty => check_type(ty, false, errors),
        }
    }
    cases
}

/// The type's `Type`.
fn description(input: &DeriveInput, cases: &[Case]) -> TokenStream {
    let (private, name) = (private(), plain(&input.ident));
    let fields = |case: &Case| {
        let fields = case.fields.iter().zip(case.fields.members()).map(|(syn::Field { ty, .. }, member)| {
            let name = match &member {
                Member::Named(name) => plain(name),
                Member::Unnamed(position) => position.index.to_string(),
            };
            let offset =
                if let Data::Enum(_) = input.data { quote!(0) } else { quote!(::core::mem::offset_of!(Self, #member)) };
            quote!(#private::Field { name: #name, ty: <#ty as #private::DeviceType>::TYPE, host_offset: #offset })
        });
        quote!(&[#(#fields),*])
    };
    let Data::Enum(choice) = &input.data else {
        let fields = fields(&cases[0]);
        return quote!(#private::Type::record::<Self>(#name, const { #fields }));
    };
    let (representation, mut start, mut steps) = (representation(input), quote!(0), -1i128);
    let variants = cases.iter().zip(&choice.variants).map(|(case, variant)| {
        steps += 1;
        if let Some((_, explicit)) = &variant.discriminant {
            (start, steps) =
                (quote!(::core::convert::identity::<#representation>(#explicit) as ::core::primitive::i128), 0);
        }
        let (name, fields) = (plain(case.name), fields(case));
        quote!(#private::Variant { name: #name, discriminant: #start + #steps, fields: #fields })
    });
    let wide = (representation == "u128").then(|| quote!(.repr_u128()));
    quote!(#private::Type::enumeration(#name, const { &[#(#variants),*] }) #wide)
}

/// A field's `Visibility`.
fn visibility(written: &syn::Visibility) -> TokenStream {
    let private = private();
    let names = match written {
        syn::Visibility::Public(_) => return quote!(#private::Visibility::Public),
        syn::Visibility::Restricted(restricted) => restricted.path.segments.iter().map(|it| &it.ident).collect(),
        syn::Visibility::Inherited => Vec::new(),
    };
    let (depth, levels) = (names.len(), names.iter().filter(|name| **name == "super").count());
    match names.first() {
        Some(first) if *first != "self" && *first != "super" => quote!(#private::Visibility::Depth(#depth)),
        _ => quote!(#private::Visibility::Above(#levels)),
    }
}

/// The paths in the item's attributes of the form `#[attribute(a, b)]`.
fn listed(input: &DeriveInput, attribute: &str) -> Vec<Path> {
    let lists = input.attrs.iter().filter(|it| it.path().is_ident(attribute));
    let lists = lists.filter_map(|it| it.parse_args_with(Punctuated::<syn::Meta, Token![,]>::parse_terminated).ok());
    lists.flatten().map(|entry| entry.path().clone()).collect()
}

/// The type of an enum's discriminants.
fn representation(input: &DeriveInput) -> Ident {
    let integer = listed(input, "repr").iter().map(last_name).find(|name| name.starts_with(['i', 'u']));
    Ident::new(integer.as_deref().unwrap_or("isize"), Span::call_site())
}

/// The bodies of `encode` and `decode`.
fn conversions(cases: &[Case], is_enum: bool, bytes: &Ident) -> (TokenStream, TokenStream) {
    let (private, mut encodes, mut decodes) = (private(), Vec::new(), Vec::new());
    for (variant, Case { path, fields, .. }) in cases.iter().enumerate() {
        let members: Vec<_> = fields.members().collect();
        let names: Vec<_> = (0..members.len()).map(|field| hidden(&format!("__field{field}"))).collect();
        let offset = |field| quote!(const { <Self as #private::DeviceType>::TYPE.offset(#variant, #field) });
        let (offsets, tag): (Vec<_>, _) = ((0..members.len()).map(offset).collect(), variant as u8);
        let write_tag = is_enum.then(|| quote!(#bytes[0] = #tag;));
        encodes.push(quote! {
            #path { #(#members: #names),* } => { #write_tag #(#private::Value::encode_for_device(&#names, &mut #bytes[#offsets..]);)* }
        });
        let pattern = if variant + 1 == cases.len() { quote!(_) } else { quote!(#tag) };
        decodes.push(
            quote!(#pattern => #path { #(#members: #private::Value::decode_from_device(#bytes.add(#offsets))),* },),
        );
    }
    let tag = if is_enum { quote!(*#bytes) } else { quote!(()) };
    (quote!(match *self { #(#encodes)* }), quote!(match #tag { #(#decodes)* }))
}

/// If a derive of this name is listed, a constant that tells whether it is that of `std`. `Derive` explains how.
fn is_std_derive(name: &str, derived: &[Path]) -> Option<TokenStream> {
    let (private, path) = (private(), derived.iter().find(|path| last_name(path) == name)?);
    let (cmp, name) = (quote!(::core::cmp), Ident::new(name, Span::call_site()));
    let equality = quote!(impl<T> #cmp::PartialEq for __Sample<T> { fn eq(&self, _: &Self) -> bool { true } });
    let supertraits = match name.to_string().as_str() {
        "PartialOrd" => equality,
        "Ord" => quote! {
            #equality
            impl<T> #cmp::Eq for __Sample<T> {}
            impl<T> #cmp::PartialOrd for __Sample<T> {
                fn partial_cmp(&self, _: &Self) -> ::core::option::Option<#cmp::Ordering> { ::core::option::Option::None }
            }
        },
        _ => quote!(),
    };
    Some(quote!({
        use #private::StdDerive as _;
        #[derive(#path)]
        #[repr(C, packed)]
        struct __Sample<T>(::core::marker::PhantomData<T>);
        #supertraits
        #private::Derive::<#private::traits::#name, __Sample<#private::Uncopied>>::IS_STD
    }))
}

/// The device versions of the derived comparisons.
fn comparisons(input: &DeriveInput, types: &[&Type], derived: &[Path]) -> TokenStream {
    let (private, name) = (private(), &input.ident);
    let groups =
        ["PartialEq", "PartialOrd", "Ord"].into_iter().filter_map(|it| Some((it, is_std_derive(it, derived)?)));
    let impls = groups.map(|(group, is_std)| {
        let (verdict, group) = (format_ident!("__IS_STD_{group}"), Ident::new(group, Span::call_site()));
        let bound = quote!(#private::Implements<#private::traits::#group>);
        // With `for`, a field that the device cannot compare is an error only where the comparison is used.
        let predicates = types.iter().map(|ty| quote_spanned!(ty.span()=> for<'__any> #ty: #bound));
        let upheld = quote!(for<'__any> #private::Verdict<#verdict>: #private::Upheld);
        let generics = bounds::with_predicates(&input.generics, predicates.chain([upheld]));
        let (declared, arguments, predicates) = generics.split_for_impl();
        quote! {
            const #verdict: bool = #is_std;

            #[diagnostic::do_not_recommend]
            impl #declared #bound for #name #arguments #predicates {
                #[inline]
                fn emit(__writer: &mut #private::Writer<'_>, __call: &#private::Use) -> #private::Flow {
                    #private::structural(__writer, __call, &[#(<#types as #bound>::emit),*])
                }
            }
        }
    });
    quote!(#(#impls)*)
}
