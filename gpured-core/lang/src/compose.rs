//! Device functions that are made of others.

use super::{Callable, Cx};

impl Cx {
    /// One that calls `first` on its operands, and then `second` on that result and on its own operands.
    pub fn compose(
        &mut self,
        returns: &str,
        params: &[(&str, &str)],
        (first, operands): (&Callable, &[&str]),
        (second, more): (&Callable, &[&str]),
    ) -> Callable {
        let (between, result) = (first.apply(operands), second.apply(&[&["between"], more].concat()));
        let body = format!("const auto between = {between};\n  if (panic) return {{}};\n  return {result};");
        self.function("composed", returns, params, &body, first.cost.saturating_add(second.cost))
    }

    /// One that makes a tuple of the results of `calls`. If `by_field`, each takes its own field of the parameters.
    pub fn gather(&mut self, returns: &str, params: &[(&str, &str)], by_field: bool, calls: &[&Callable]) -> Callable {
        let (mut body, mut fields) = (String::new(), Vec::new());
        for (index, call) in calls.iter().enumerate() {
            let field = if by_field { format!("._{index}") } else { String::new() };
            let operands: Vec<String> = params.iter().map(|(_, name)| format!("{name}{field}")).collect();
            let operands: Vec<&str> = operands.iter().map(String::as_str).collect();
            body += &format!("const auto part{index} = {};\n  if (panic) return {{}};\n  ", call.apply(&operands));
            fields.push(format!("part{index}"));
        }
        body += &format!("return {};", self.record(returns, &fields));
        self.function(
            "tuple",
            returns,
            params,
            &body,
            calls.iter().fold(0, |cost, call| call.cost.saturating_add(cost)),
        )
    }
}
