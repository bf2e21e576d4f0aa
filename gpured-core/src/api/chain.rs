use gpured_lang::{Binder, Callable, Cx, Func, Value};
use std::any::TypeId;
use std::fmt;

/// The time to compile a function grows faster than its length, so a long chain is cut into several.
const STEPS_IN_A_FUNCTION: usize = 256;

/// Steps from `T` to `T` that are chosen at run time, and still compile into the one kernel of their reduction.
///
/// Pass `&chain` wherever a `lambda!` goes. Each new sequence of steps compiles once; new captured values do not.
///
/// ```
/// # use gpured::{Chain, ops::Sum, prelude::*};
/// let mut chain = Chain::<f32>::new();
/// for factor in [2.0, 10.0] {
///     chain.push(lambda!(|v| v * factor));
/// }
/// assert_eq!(Sum.reduce(view(&[1.0f32, 2.0]).map(&chain))?, 60.0);
/// # Ok::<(), gpured::Error>(())
/// ```
pub struct Chain<'a, T> {
    steps: Vec<(TypeId, Box<dyn Func<T, Out = T> + Send + 'a>)>,
}

impl<'a, T: Value> Chain<'a, T> {
    /// A chain of no steps, which leaves items as they are.
    pub fn new() -> Self {
        Self { steps: Vec::new() }
    }

    /// Adds a last step.
    pub fn push<F: Func<T, Out = T> + Send + 'a>(&mut self, step: F) {
        self.steps.push((typeid::of::<F>(), Box::new(step)));
    }
}

impl<T: Value> Default for Chain<'_, T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> fmt::Debug for Chain<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chain").field("steps", &self.steps.len()).finish()
    }
}

impl<T: Value> Func<T> for &Chain<'_, T> {
    type Out = T;

    fn call(&self, item: T) -> T {
        self.steps.iter().fold(item, |item, (_, step)| step.call(item))
    }

    fn emit(&self, cx: &mut Cx) -> Callable {
        let (item, mut steps) =
            (cx.type_name::<T>(), self.steps.iter().map(|(_, step)| step.emit(cx)).collect::<Vec<_>>());
        let params = [(item.as_str(), "item")];
        while steps.len() > STEPS_IN_A_FUNCTION {
            let outline = |run| {
                let (body, cost) = in_turn(run);
                cx.outlined_function("chain", &item, &params, &body, cost)
            };
            steps = steps.chunks(STEPS_IN_A_FUNCTION).map(outline).collect();
        }
        let (body, cost) = in_turn(&steps);
        cx.function("chain", &item, &params, &body, cost)
    }

    fn bind<'s>(&'s self, binder: &mut Binder<'s>) {
        for (kind, step) in &self.steps {
            binder.key.push(*kind);
            step.bind(binder);
        }
        // Marks the end, or moving a step from one chain of a pipeline to the next would not change the key.
        binder.key.push(TypeId::of::<()>());
    }
}

/// The body of a function that takes `item` through `steps`, and its cost.
fn in_turn(steps: &[Callable]) -> (String, u32) {
    let lines = steps.iter().map(|step| format!("item = {};\n  if (panic) return item;\n  ", step.apply(&["item"])));
    (lines.collect::<String>() + "return item;", steps.iter().fold(0, |cost, step| step.cost.saturating_add(cost)))
}
