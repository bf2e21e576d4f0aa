//! The options of `#[reduction]`.

use proc_macro2::{Ident, TokenStream};
use std::ops::RangeInclusive;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, ExprClosure, Pat, ReturnType, Token, Type};

use crate::errors::Errors;
use crate::tokens::{bare, parenthesized};
use crate::types::{bare_type, check_type, is_unique_reference};

#[derive(Default)]
pub struct Options {
    pub identity: Option<Expr>,
    pub lift: Option<Stage>,
    pub fold: Option<Stage>,
    pub finish: Option<Stage>,
    pub name: Option<Ident>,
    pub any_order: Option<Expr>,
    /// For the built-in operators only: with `any_order`, the operator is a wrapping sum of integers.
    pub sums: bool,
    /// For the built-in operators only: the type of the item's scalars, each of which the operator reduces by itself.
    pub scalar: Option<Expr>,
    /// For the built-in operators only: the accumulator is a ranking of so many items.
    pub ranks: Option<Expr>,
    /// For the built-in operators only: converts an accumulator that gpured 0.1 stored.
    pub upgrade: Option<Stage>,
    /// For the built-in operators only: replaces the translator's estimate of the instructions of a lift and a join.
    pub cost: Option<Expr>,
}

/// The closure of an option such as `lift`.
pub struct Stage {
    pub keyword: Ident,
    /// At least one.
    pub parameters: Vec<(Pat, Type)>,
    pub returns: Option<Type>,
    pub body: Expr,
}

impl Options {
    pub fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        fn pair(input: ParseStream) -> syn::Result<(Ident, Expr)> {
            let key: Ident = input.parse()?;
            if (key == "any_order" || key == "__sums") && (input.is_empty() || input.peek(Token![,])) {
                return Ok((key, syn::parse_quote!(true)));
            }
            if !input.peek(Token![=]) {
                return Err(syn::Error::new(
                    key.span(),
                    "an option has the form `key = value`, such as `identity = 0`",
                ));
            }
            input.parse::<Token![=]>()?;
            Ok((key, input.parse()?))
        }
        let list = |input: ParseStream| input.parse_terminated(pair, Token![,]);
        let (mut options, mut seen) = (Self::default(), Vec::new());
        for (key, value) in errors.keep(list.parse2(parenthesized(tokens))).unwrap_or_default() {
            match key.to_string().as_str() {
                _ if seen.contains(&key) => errors.add(&key, format_args!("`{key}` is given twice")),
                "identity" => options.identity = Some(value),
                "lift" => {
                    options.lift =
                        Stage::parse(&key, &value, 1..=2, "`|x: Item| ..` or `|x: Item, at: u64| ..`", errors)
                }
                "fold" => {
                    let form = "`|acc: &mut Acc, x: Item| ..` or `|acc: &mut Acc, x: Item, at: u64| ..`";
                    options.fold = Stage::parse(&key, &value, 2..=3, form, errors)
                }
                "finish" => options.finish = Stage::parse(&key, &value, 1..=1, "`|acc: Acc| -> Out { .. }`", errors),
                "__upgrade" => {
                    options.upgrade = Stage::parse(&key, &value, 1..=1, "`|old: Old| -> Acc { .. }`", errors)
                }
                "any_order" => options.any_order = Some(value),
                "__sums" => options.sums = true,
                "__scalar" => options.scalar = Some(value),
                "__ranks" => options.ranks = Some(value),
                "__cost" => options.cost = Some(value),
                "name" => match bare(&value) {
                    Expr::Path(path) if path.path.get_ident().is_some() => {
                        options.name = path.path.get_ident().cloned()
                    }
                    _ => errors.add(value, "`name` takes the name of the operator's struct, such as `name = MaxAbs`"),
                },
                _ => errors.add(
                    &key,
                    format_args!(
                        "`{key}` is no option; they are `identity`, `lift`, `fold`, `finish`, `any_order` and `name`"
                    ),
                ),
            }
            seen.push(key);
        }
        options.check_fold(errors);
        options
    }

    fn check_fold(&self, errors: &mut Errors) {
        let Some(Stage { keyword, .. }) = &self.fold else { return };
        if self.any_order.is_none() {
            errors.add(keyword, "`fold` needs `any_order`, since each thread folds items from all over the input");
        } else if self.identity.is_none() {
            errors.add(keyword, "`fold` needs an `identity`, the accumulator that the first item is folded into");
        } else if self.lift.is_some() {
            errors.add(keyword, "`fold` takes the place of `lift`; give one of the two");
        }
    }

    /// The parameters of `lift` or `fold` for an item and, if it is wanted, its position.
    pub fn item_parameters(&self) -> &[(Pat, Type)] {
        match (&self.lift, &self.fold) {
            (Some(lift), _) => &lift.parameters,
            (None, Some(fold)) => &fold.parameters[1..],
            (None, None) => &[],
        }
    }
}

impl Stage {
    fn parse(
        keyword: &Ident,
        value: &Expr,
        arity: RangeInclusive<usize>,
        form: &str,
        errors: &mut Errors,
    ) -> Option<Self> {
        let folds = keyword == "fold";
        let typed = |(index, input): (usize, &Pat)| {
            let Pat::Type(typed) = input else { return None };
            let fits = match folds && index == 0 {
                true => is_unique_reference(&typed.ty),
                false => !matches!(bare_type(&typed.ty), Type::Infer(_) | Type::Reference(_)),
            };
            fits.then(|| ((*typed.pat).clone(), (*typed.ty).clone()))
        };
        let stage = match bare(value) {
            Expr::Closure(ExprClosure { inputs, output, body, asyncness: None, .. }) => {
                let returns = match output {
                    ReturnType::Type(_, ty) if !folds => Some((**ty).clone()),
                    _ => folds.then(|| syn::parse_quote!(())),
                };
                let is_complete = arity.contains(&inputs.len()) && (returns.is_some() || keyword == "lift");
                let parameters = inputs.iter().enumerate().map(typed).collect::<Option<_>>().filter(|_| is_complete);
                parameters.map(|parameters| Self {
                    keyword: keyword.clone(),
                    parameters,
                    returns,
                    body: (**body).clone(),
                })
            }
            _ => None,
        };
        match &stage {
            Some(stage) => stage
                .parameters
                .iter()
                .map(|(_, ty)| ty)
                .chain(&stage.returns)
                .for_each(|ty| check_type(ty, folds, errors)),
            None => errors.add(value, format_args!("`{keyword}` takes a closure with its types written out: {form}")),
        }
        stage
    }
}
