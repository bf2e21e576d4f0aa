//! `#[reduction]`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit::{self, Visit};
use syn::{Expr, GenericParam, Generics, ItemFn, Pat, Type, parse_quote, spanned::Spanned};

use crate::body::{OwnName, cx};
use crate::errors::Errors;
use crate::options::{Options, Stage};
use crate::signature::Shape;
use crate::tokens::{captured_list, generated, hidden, mentions, parenthesized, plain, private, silenced};
use crate::types::{NameLifetimes, bare_type, is_unique_reference};
use crate::{bounds, device};

pub fn expand(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Ok(function) = syn::parse2::<ItemFn>(parenthesized(item)) else {
        errors.add(quote!(#[reduction]), "`#[reduction]` goes on a function of two operands");
        return quote!(#errors);
    };
    let options = Options::parse(options, &mut errors);
    let has_options = errors.count() == 0;
    let (twin, shape) = device::twin(&function, &mut errors);
    let name = options.name.clone().unwrap_or_else(|| camel_case(&function.sig.ident));
    let operator = shape.and_then(|shape| Operator::new(&function, shape, options, name.clone(), &mut errors));
    let operator = match operator.filter(|_| has_options) {
        Some(operator) => operator.expand(&mut errors),
        None => stand_in(&function, &name, std::mem::take(&mut errors)),
    };
    quote!(#twin #operator #errors)
}

/// The user's function, in which the parameters that the options use count as used. Its tokens are not printed anew.
pub fn original(options: &TokenStream, item: TokenStream) -> TokenStream {
    let excuse = |parameters: Vec<TokenTree>| {
        let is_sign =
            |tree: Option<&TokenTree>, sign| matches!(tree, Some(TokenTree::Punct(it)) if it.as_char() == sign);
        let parts = parameters.split_inclusive(|tree| is_sign(Some(tree), ',')).enumerate().map(|(position, part)| {
            let is_used = position >= 2
                && matches!(&part[0], TokenTree::Ident(name) if mentions(options, name))
                && is_sign(part.get(1), ':')
                && !is_sign(part.get(2), ':');
            let allow = is_used.then(|| quote!(#[allow(unused_variables)]));
            quote!(#allow #(#part)*)
        });
        parts.collect()
    };
    let trees = item.into_iter().map(|tree| match tree {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => {
            let mut rebuilt = Group::new(Delimiter::Parenthesis, excuse(group.stream().into_iter().collect()));
            rebuilt.set_span(group.span());
            rebuilt.into()
        }
        other => other,
    });
    // Likewise, only `lift` and `finish` may use some of the generic parameters.
    quote!(#[allow(clippy::extra_unused_type_parameters)] #(#trees)*)
}

fn camel_case(name: &Ident) -> Ident {
    let capitalize = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let camel: String = plain(name).split('_').map(capitalize).collect();
    // Some names have no such form, as `_1` and `self_` do not, and one that is already in it belongs to the twin.
    let camel = syn::parse_str::<Ident>(&camel).map_or_else(|_| format!("Op{camel}"), |_| camel.clone());
    Ident::new(&if camel == plain(name) { camel + "Op" } else { camel }, name.span())
}

/// Takes the operator's place. rustc finds no fault with an import from a module that has an error, nor with its uses.
fn stand_in(function: &ItemFn, name: &Ident, errors: Errors) -> TokenStream {
    let (silenced, visibility, module) = (silenced(), &function.vis, quote::format_ident!("__refused_{}", plain(name)));
    quote! {
        #silenced
        mod #module { #errors }

        #silenced
        #visibility use #module::#name;
    }
}

struct Operator<'a> {
    function: &'a ItemFn,
    options: Options,
    name: Ident,
    operands: [Type; 2],
    returns: Type,
    acc: Type,
    /// The run-time parameters, with every lifetime named.
    parameters: Vec<(Ident, Type)>,
}

impl<'a> Operator<'a> {
    fn new(function: &'a ItemFn, shape: Shape, options: Options, name: Ident, errors: &mut Errors) -> Option<Self> {
        let (before, signature) = (errors.count(), &function.sig);
        let [(_, left), (_, right), rest @ ..] = &shape.parameters[..] else {
            let form = "a reduction takes two operands and returns their type: `fn(a: T, b: T) -> T`";
            errors.add(&signature.ident, form);
            return None;
        };
        if matches!(signature.output, syn::ReturnType::Default)
            || is_unique_reference(left)
            || is_unique_reference(right)
        {
            errors
                .add(&signature.ident, "a reduction returns its result, and changes no operand: `fn(a: T, b: T) -> T`");
            return None;
        }
        let mut parameters = Vec::new();
        for (pattern, ty) in rest {
            match pattern {
                _ if is_unique_reference(ty) => {
                    errors.add(ty, "an operator cannot change its parameters; take this one by value")
                }
                Pat::Ident(binding) => parameters.push((binding.ident.clone(), ty.clone())),
                _ => errors.add(pattern, "an operator's parameter needs a plain name, by which `new` takes it"),
            }
        }
        parameters.iter_mut().for_each(|(_, ty)| NameLifetimes::apply(ty));
        let acc = if let Type::Reference(reference) = bare_type(left) { &*reference.elem } else { left }.clone();
        let operands = [left.clone(), right.clone()];
        (errors.count() == before).then_some(Self {
            function,
            options,
            name,
            operands,
            returns: shape.returns,
            acc,
            parameters,
        })
    }

    fn item(&self) -> &Type {
        self.options.item_parameters().first().map_or(&self.acc, |(_, ty)| ty)
    }

    fn out(&self) -> &Type {
        self.options.finish.as_ref().and_then(|finish| finish.returns.as_ref()).unwrap_or(&self.acc)
    }

    fn parameters_mention(&self, name: &Ident) -> bool {
        self.parameters.iter().any(|(_, ty)| mentions(ty, name))
    }

    /// The function's generics, with the lifetime of borrowed parameters.
    fn generics(&self) -> Generics {
        let (mut generics, borrowed) = (self.function.sig.generics.clone(), NameLifetimes::name());
        if self.parameters_mention(&borrowed.ident) && !generics.lifetimes().any(|it| it.lifetime == borrowed) {
            generics.params.insert(0, parse_quote!(#borrowed));
        }
        generics
    }

    /// The struct's generics: those of its parameters, and those that the item type does not fix.
    fn struct_generics(&self) -> Generics {
        let all = self.generics();
        let mut fixed = Fixed { generics: &all, names: Vec::new() };
        fixed.visit_type(self.item());
        let is_kept = |parameter: &&GenericParam| {
            let name = bounds::generic_name(parameter);
            self.parameters_mention(name)
                || !(matches!(parameter, GenericParam::Lifetime(_)) || fixed.names.contains(name))
        };
        let (kept, dropped): (Vec<_>, Vec<_>) = all.params.iter().partition(is_kept);
        let mut generics = Generics { params: kept.into_iter().cloned().collect(), ..Generics::default() };
        // A field's type may need its bounds, unless they name what the struct lacks.
        let fits = |tokens: TokenStream| !dropped.iter().any(|it| mentions(&tokens, bounds::generic_name(it)));
        for parameter in generics.type_params_mut() {
            parameter.bounds = parameter.bounds.iter().filter(|it| fits(it.to_token_stream())).cloned().collect();
        }
        let predicates = all.where_clause.iter().flat_map(|clause| &clause.predicates).map(ToTokens::to_token_stream);
        bounds::with_predicates(&generics, predicates.filter(|predicate| fits(predicate.clone())))
    }

    /// The struct, its constructor and the traits that do not depend on the item.
    fn declaration(&self) -> TokenStream {
        let (private, silenced, generics) = (private(), silenced(), self.struct_generics());
        let (visibility, name, (declared, arguments, predicates)) =
            (&self.function.vis, &self.name, generics.split_for_impl());
        let docs: Vec<_> = self.function.attrs.iter().filter(|attribute| attribute.path().is_ident("doc")).collect();
        let summary =
            docs.is_empty().then(|| format!("The reduction by `{}`.", plain(&self.function.sig.ident))).into_iter();
        let (names, types): (Vec<_>, Vec<_>) = self.parameters.iter().cloned().unzip();
        let phantoms: Vec<_> = generics.type_params().map(|parameter| &parameter.ident).collect();
        let (fields, constructor) = if names.is_empty() && phantoms.is_empty() {
            (quote!(#predicates;), quote!())
        } else {
            let list_type = types.iter().rev().fold(quote!(()), |rest, ty| quote!(#private::Captured<#ty, #rest>));
            let list = captured_list(&names);
            let fields =
                quote!(#predicates { parameters: #list_type, types: ::core::marker::PhantomData<fn(#(#phantoms),*)> });
            let constructor = quote! {
                #silenced
                impl #declared #name #arguments #predicates {
                    /// The operator with these parameters.
                    pub const fn new(#(#names: #types),*) -> Self {
                        Self { parameters: #list, types: ::core::marker::PhantomData }
                    }
                }
            };
            (fields, constructor)
        };
        let (default, text) = (names.is_empty().then(|| quote!(Default)), plain(name));
        quote! {
            #(#docs)* #(#[doc = #summary])*
            #[derive(Clone, Copy, #default)]
            #[allow(dead_code, clippy::type_complexity)]
            #visibility struct #name #declared #fields

            #constructor

            #silenced
            impl #declared ::core::fmt::Debug for #name #arguments #predicates {
                #[inline]
                fn fmt(&self, __formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    __formatter.write_str(#text)
                }
            }

            #silenced
            impl #declared #private::Operator for #name #arguments #predicates {}
        }
    }

    /// Brings the parameters into scope in a method.
    fn unpack(&self) -> TokenStream {
        let list = captured_list(&self.parameters.iter().map(|(name, _)| name).collect::<Vec<_>>());
        if self.parameters.is_empty() {
            quote!()
        } else {
            quote!(#[allow(unused_variables)] let #list = self.parameters;)
        }
    }

    /// The statements of `lift`, `fold` or `finish` on the host, whose arguments are in `inputs`.
    fn on_host(&self, stage: Option<&Stage>, inputs: &[Ident]) -> TokenStream {
        let Some(Stage { parameters, body, returns, .. }) = stage else { return inputs[0].to_token_stream() };
        let (unpack, (patterns, types)): (_, (Vec<_>, Vec<_>)) = (self.unpack(), parameters.iter().cloned().unzip());
        let inputs = inputs.iter().zip(&types).map(|(input, ty)| {
            let given = Ident::new(&input.to_string(), generated(ty.span())).into_token_stream();
            if input == "__at" { crate::types::as_written(ty, given) } else { given }
        });
        let returns = returns.as_ref().unwrap_or(&self.acc);
        let body =
            if matches!(body, Expr::Block(block) if block.label.is_none()) { quote!(#body) } else { quote!({ #body }) };
        quote!(#unpack (|#(#patterns: #types),*| -> #returns #body)(#(#inputs),*))
    }

    /// The `Define` of `lift`, `fold` or `finish`, of `arity` operands.
    fn on_device(&self, stage: &Stage, arity: usize, returns: &Type, errors: &mut Errors) -> TokenStream {
        let mut parameters = stage.parameters.clone();
        parameters.resize(arity, (parse_quote!(_), parse_quote!(u64)));
        for (name, ty) in &self.parameters {
            // The closure's own names hide the operator's.
            let is_hidden = stage.parameters.iter().any(|(pattern, _)| binds(pattern, name));
            parameters.push((if is_hidden { parse_quote!(_) } else { parse_quote!(#name) }, ty.clone()));
        }
        let name = format!("{}_{}", plain(&self.function.sig.ident), stage.keyword);
        let shape = Shape { parameters, type_parameters: Vec::new(), returns: returns.clone(), returns_place: false };
        let (definition, cx) = (shape.define_as(&name, stage.keyword.span(), &stage.body, OwnName::None, errors), cx());
        quote!(|#cx| #definition)
    }

    fn combine(&self, turbofish: &TokenStream) -> TokenStream {
        let (name, unpack, names) =
            (&self.function.sig.ident, self.unpack(), self.parameters.iter().map(|(name, _)| name));
        // Spanned so that a type that differs from the first operand's is reported where it is written.
        let operands = self.operands.iter().zip(["__a", "__b"]).map(|(ty, operand)| {
            let (operand, borrow) =
                (Ident::new(operand, generated(ty.span())), matches!(bare_type(ty), Type::Reference(_)));
            if borrow { quote!(&#operand) } else { quote!(#operand) }
        });
        let result = Ident::new("__combined", generated(self.returns.span()));
        quote!(#unpack let #result = #name #turbofish(#(#operands,)* #(#names),*); #result)
    }

    fn expand(&self, errors: &mut Errors) -> TokenStream {
        let (private, cx, name, twin) = (private(), cx(), &self.name, &self.function.sig.ident);
        let (item, acc, out, Options { identity, lift, fold, finish, upgrade, cost, sums, .. }) =
            (self.item(), &self.acc, self.out(), &self.options);
        let types = [item, acc, out].into_iter().chain(self.parameters.iter().map(|(_, ty)| ty));
        let generics = bounds::assuming(&bounds::for_device(&self.generics(), types), [acc, item, out], "Value");
        let struct_generics = self.struct_generics();
        let ((declared, _, predicates), arguments) = (generics.split_for_impl(), struct_generics.split_for_impl().1);
        let names = bounds::turbofish_names(&generics);
        let turbofish = quote!(::<#(#names),*>);

        let [a, b, input, at, binder, list, value] =
            ["__a", "__b", "__input", "__at", "__binder", "__arguments", "__identity"].map(hidden);
        let own_identity = quote!(#private::Reduction::<#item>::identity(self));
        let host_lift = match fold {
            None => self.on_host(lift.as_ref(), &[input.clone(), at.clone()]),
            Some(_) => quote! {
                let mut #a = #own_identity.expect("`fold` has an identity");
                #private::Reduction::<#item>::fold(self, &mut #a, #input, #at);
                #a
            },
        };
        let host_fold = fold.as_ref().map(|fold| {
            let statements = self.on_host(Some(fold), &[a.clone(), input.clone(), at.clone()]);
            quote! {
                const FOLDS: ::core::primitive::bool = <Self as #private::Reduction<#item>>::ANY_ORDER;

                #[inline]
                #[allow(clippy::redundant_closure_call, clippy::unused_unit)]
                fn fold(&self, #a: &mut #acc, #input: #item, #at: ::core::primitive::u64) { #statements }
            }
        });
        let (host_combine, host_finish) =
            (self.combine(&turbofish), self.on_host(finish.as_ref(), std::slice::from_ref(&input)));
        let original_acc = upgrade.as_ref().map_or(quote!(Self::Acc), |it| it.parameters[0].1.to_token_stream());
        let host_upgrade = self.on_host(upgrade.as_ref(), std::slice::from_ref(&input));
        let host_identity = identity.as_ref().map_or(quote!(::core::option::Option::None), |identity: &Expr| {
            let unpack = self.unpack();
            quote_spanned!(generated(identity.span())=> #unpack let #value: #acc = #identity; ::core::option::Option::Some(#value))
        });
        let unit = parse_quote!(());
        let defined = [(lift, 2, acc), (fold, 3, &unit), (finish, 1, out)].map(|(stage, arity, returns)| {
            option(stage.as_ref().map(|stage| self.on_device(stage, arity, returns, errors)))
        });
        // An identity that may depend on the parameters is an argument like them.
        let (declare, identity, bind) = if self.parameters.is_empty() {
            (quote!(::std::vec::Vec::new()), quote!(#cx.literal(&#value)), quote!())
        } else {
            let bind = quote! {
                #private::Captures::bind(&self.parameters, #binder);
                if let ::core::option::Option::Some(#value) = #own_identity { #binder.push(&#value); }
            };
            (quote!(#private::Captures::arguments(&self.parameters, #cx)), quote!(#cx.argument::<#acc>()), bind)
        };
        let (declaration, silenced, text) = (self.declaration(), silenced(), plain(twin));
        let uses_positions = self.options.item_parameters().len() > 1;
        let (accumulates, any_order) = (finish.is_none() && !uses_positions, self.options.any_order.iter());
        let accumulate = accumulates.then(|| {
            quote!(#silenced impl #declared #private::Accumulate<#item> for #name #arguments #predicates {
                const OUTPUT_IS_ACCUMULATOR: () = ();
            })
        });
        let for_scalars = self.options.scalar.as_ref().map(|scalar| {
            quote! {
                const SCALAR: ::core::option::Option<#private::Scalar<Self>> = #private::Scalar::of::<#item, #scalar>();
            }
        });
        let ranks = self.options.ranks.as_ref().map(|_| {
            quote!(
                const RANKS: ::core::primitive::bool = true;
            )
        });
        let ranked =
            option(self.options.ranks.as_ref().map(|k| quote!(|#cx| #private::Ranked::whole::<#item, #acc>(#cx, #k))));
        let (types, on_demand) = ([item, acc, out], crate::tokens::on_demand());
        let (cost, this) = (option(cost.as_ref()), quote!(<Self as #private::Reduction<#item>>));
        quote! {
            #declaration

            #[allow(private_bounds, private_interfaces, deprecated, clippy::multiple_bound_locations)]
            impl #declared #private::Reduction<#item> for #name #arguments #predicates {
                type Acc = #acc;
                type Out = #out;
                type OriginalAcc = #original_acc;
                #(const ANY_ORDER: ::core::primitive::bool = #any_order;)*
                #for_scalars
                #ranks

                #[inline]
                #[allow(clippy::redundant_closure_call)]
                fn upgrade(&self, #input: Self::OriginalAcc) -> Self::Acc { #host_upgrade }

                #[inline]
                #[allow(clippy::redundant_closure_call)]
                fn lift(&self, #input: #item, #at: ::core::primitive::u64) -> #acc { #host_lift }

                #host_fold

                #[inline]
                #silenced
                fn combine(&self, #a: #acc, #b: #acc) -> #acc { #host_combine }

                #[inline]
                #[allow(clippy::redundant_closure_call)]
                fn finish(&self, #input: #acc) -> #out { #host_finish }

                #[inline]
                fn identity(&self) -> ::core::option::Option<#acc> { #host_identity }

                #silenced
                #on_demand
                fn emit(&self, #cx: &mut #private::Cx) -> #private::OperatorCode {
                    let #list = #declare;
                    let #value = #own_identity.map(|#value| #identity);
                    #private::OperatorParts {
                        name: #text,
                        types: [#(<#types as #private::DeviceType>::TYPE),*],
                        options: [#(#defined),*],
                        combine: |#cx| (#twin {}).device #turbofish().define(#cx),
                        uses_positions: #uses_positions,
                        folds: #this::FOLDS,
                        sums: #this::ANY_ORDER.then_some(#sums),
                        cost: #cost,
                        ranked: #ranked,
                    }
                    .emit(#cx, #list, #value)
                }

                #[inline]
                #silenced
                fn bind<'__call>(&'__call self, #binder: &mut #private::Binder<'__call>) { #bind }
            }

            #accumulate
        }
    }
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

fn binds(pattern: &Pat, name: &Ident) -> bool {
    struct Search<'a>(&'a Ident, bool);

    impl Visit<'_> for Search<'_> {
        fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
            self.1 |= crate::tokens::same_hygiene(&binding.ident, self.0);
            visit::visit_pat_ident(self, binding);
        }
    }

    let mut search = Search(name, false);
    search.visit_pat(pattern);
    search.1
}

/// Finds the names that a type fixes: all but those in associated types.
struct Fixed<'a> {
    generics: &'a Generics,
    names: Vec<Ident>,
}

impl Visit<'_> for Fixed<'_> {
    fn visit_type_path(&mut self, path: &syn::TypePath) {
        if !bounds::is_projection(path, self.generics) {
            visit::visit_type_path(self, path);
        }
    }

    fn visit_ident(&mut self, name: &Ident) {
        self.names.push(name.clone());
    }
}
