//! The least and the most that a formula can be, when each of its variables is within a range.
//!
//! This is interval arithmetic. Rounding never reverses the order of two sums, products or quotients,
//! so the ends of those need no allowance. The library's other functions get a little.

use mathexpr::{BinOp, BuiltinFn, Expr};

/// Far more than the few units in the last place by which `libm` can be off.
const ALLOWANCE: f64 = 1e-12;

/// A range of finite numbers.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::scheduler) struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// `None` if any of the values is undefined or infinite.
    fn around(values: impl IntoIterator<Item = Option<f64>>) -> Option<Self> {
        let mut range = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };
        for value in values {
            let value = value.filter(|value| value.is_finite())?;
            range = Self { low: range.low.min(value), high: range.high.max(value) };
        }
        Some(range)
    }

    fn widened(self) -> Self {
        let Self { low, high } = self;
        Self { low: low - ALLOWANCE * low.abs(), high: high + ALLOWANCE * high.abs() }
    }

    fn is_point(self) -> bool {
        self.low == self.high
    }
}

/// A formula's tree, with its names resolved.
pub(super) enum Term {
    Number(f64),
    Variable(usize),
    Operation(BinOp, Box<[Term; 2]>),
    Function(BuiltinFn, Vec<Term>),
}

impl Term {
    /// `None` if it has a name that is not known.
    pub fn new(formula: &Expr, variables: &[&str]) -> Option<Self> {
        let term = |part| Self::new(part, variables);
        Some(match formula {
            Expr::Number(value) => Self::Number(*value),
            Expr::Variable(name) => match variables.iter().position(|known| known == name) {
                Some(position) => Self::Variable(position),
                None => Self::Function(BuiltinFn::from_name(name)?.0, Vec::new()),
            },
            Expr::CurrentValue => return None,
            Expr::UnaryMinus(part) => {
                Self::Operation(BinOp::Sub, [Self::Number(0.0), term(part)?].into())
            }
            Expr::BinaryOp { op, left, right } => {
                Self::Operation(*op, [term(left)?, term(right)?].into())
            }
            Expr::FunctionCall { name, args } => {
                let parts: Vec<Self> = args.iter().map(term).collect::<Option<_>>()?;
                match BuiltinFn::from_name(name)?.0 {
                    BuiltinFn::Pow => Self::Operation(BinOp::Pow, parts.try_into().ok()?),
                    function => Self::Function(function, parts),
                }
            }
        })
    }

    /// `None` if nothing is known, as where the formula may be undefined.
    pub fn bounds(&self, variables: &[Interval]) -> Option<Interval> {
        match self {
            Self::Number(value) => Interval::around([Some(*value)]),
            Self::Variable(position) => Some(variables[*position]),
            Self::Operation(operation, parts) => {
                operate(*operation, parts[0].bounds(variables)?, parts[1].bounds(variables)?)
            }
            Self::Function(function, parts) => {
                let mut arguments = [Interval::default(); 3];
                for (argument, part) in arguments.iter_mut().zip(parts) {
                    *argument = part.bounds(variables)?;
                }
                apply(*function, arguments)
            }
        }
    }
}

/// Where an operation only rises or falls with each side, its extremes are at the corners.
fn operate(operation: BinOp, left: Interval, right: Interval) -> Option<Interval> {
    let is_monotonic = match operation {
        BinOp::Add | BinOp::Sub | BinOp::Mul => true,
        BinOp::Div => !right.contains(0.0),
        BinOp::Pow => left.low > 0.0 || left.low == 0.0 && right.low > 0.0,
        BinOp::Mod => false,
    };
    let are_points = left.is_point() && right.is_point();
    if !is_monotonic && !are_points {
        return None;
    }
    let corner = |left, right| operation.eval(left, right).ok();
    let near = [corner(left.low, right.low), corner(left.high, right.low)];
    let far = (!right.is_point()).then(|| [left.low, left.high].map(|it| corner(it, right.high)));
    let range = Interval::around(near.into_iter().chain(far.into_iter().flatten()))?;
    Some(if operation == BinOp::Pow { range.widened() } else { range })
}

fn apply(function: BuiltinFn, arguments: [Interval; 3]) -> Option<Interval> {
    use BuiltinFn::{Abs, Ceil, Clamp, Exp, Floor, Log, Log2, Log10, Max, Min, Round, Sqrt};
    let ends = [arguments.map(|it| it.low), arguments.map(|it| it.high)];
    let range = Interval::around(ends.map(|values| function.eval(&values).ok()))?;
    match function {
        _ if arguments.iter().all(|it| it.is_point()) => Some(range),
        Abs if arguments[0].contains(0.0) => Some(Interval { low: 0.0, ..range }),
        Abs | Ceil | Clamp | Floor | Max | Min | Round | Sqrt => Some(range),
        Exp | Log | Log2 | Log10 => Some(range.widened()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::Formula;
    use super::*;

    fn formula() -> impl Strategy<Value = String> {
        let leaf = prop::sample::select(&["a", "b", "0", "2", "0.5", "(-3)"][..]);
        leaf.prop_map(str::to_owned).prop_recursive(3, 12, 2, |part| {
            let forms = "(X+Y) (X-Y) (X*Y) (X/Y) (X^Y) (X%Y) (-X) abs(X) floor(X) ln(X) exp(X) \
                sqrt(X) sin(X) min(X,Y) max(X,Y) pow(X,Y) clamp(X,Y,1)";
            let form = prop::sample::select(forms.split_whitespace().collect::<Vec<_>>());
            (form, part.clone(), part).prop_map(|(it, x, y)| it.replace('X', &x).replace('Y', &y))
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2_000))]
        #[test]
        fn every_value_is_within_the_bounds(
            text in formula(),
            [a, b] in prop::array::uniform2((-4..4_i32, 0..4_i32, 0..=4_i32)),
        ) {
            let formula = Formula::new(&text, "", &["a", "b"]).unwrap();
            let ranges = [a, b].map(|(low, width, _)| Interval { low: f64::from(low), high: f64::from(low + width) });
            let values = [a, b].map(|(low, width, step)| f64::from(low) + f64::from(width * step) / 4.0);
            let [least, most] = formula.bounds(&ranges);
            prop_assert!((least..=most).contains(&formula.value(&values)));
        }
    }
}
