//! A user's arithmetic over named numbers. `mathexpr` has no loops, no text and no way out, and it
//! computes with `libm`, so a formula gives the same result everywhere.

mod bounds;

pub(in crate::scheduler) use bounds::Interval;
use bounds::Term;
use mathexpr::{CompileError, Executable, Expression};

use crate::base::error::{Error, Result, excerpt, require, unknown_name};
use crate::base::limits;

pub(super) struct Formula {
    compiled: Executable,
    tree: Option<Term>,
}

impl Formula {
    /// Compiles `text`, which the scenario has at `key`.
    pub fn new(text: &str, key: &str, variables: &[&str]) -> Result<Self> {
        let depths = text.chars().scan(0_usize, |depth, letter| {
            *depth =
                (*depth + usize::from(letter == '(')).saturating_sub(usize::from(letter == ')'));
            Some(*depth)
        });
        let (characters, depth) = (limits::FORMULA_CHARACTERS, limits::FORMULA_DEPTH);
        require(
            text.chars().count() <= characters && depths.max().unwrap_or(0) <= depth,
            key,
            format_args!(
                "a formula can have {characters} characters, and brackets {depth} deep. Shorten it."
            ),
        )?;
        let refusal = |message| Error::at(key, message);
        let parsed = Expression::parse(text).map_err(|error| {
            let part = match &error {
                mathexpr::ParseError::UnexpectedTrailingInput(rest) => rest,
                mathexpr::ParseError::InvalidSyntax(_) => text,
            };
            refusal(format!("`{}` cannot be read. Write arithmetic with + - * / ^, brackets and functions such as min(a, b).", excerpt(part.trim())))
        })?;
        let tree = Term::new(parsed.ast(), variables);
        let compiled = parsed.compile(variables).map_err(|error| {
            refusal(match error {
                CompileError::UndefinedVariable(name) => {
                    unknown_name("variable", &name, variables.iter().copied())
                }
                CompileError::UnknownFunction(name) => unknown_name("function", &name, FUNCTIONS),
                CompileError::WrongArity { name, expected, got } => {
                    format!("`{name}` takes {expected} values, but has {got}.")
                }
            })
        })?;
        if compiled.uses_current_value() {
            return Err(refusal(unknown_name("variable", "_", variables.iter().copied())));
        }
        Ok(Self { compiled, tree })
    }

    /// Evaluates the formula on `values`, which are in the order of its variables. An undefined
    /// result counts as the lowest.
    pub fn value(&self, values: &[f64]) -> f64 {
        // Adding zero makes both zeros equal.
        self.compiled
            .eval(values)
            .ok()
            .filter(|value| !value.is_nan())
            .map_or(f64::NEG_INFINITY, |value| value + 0.0)
    }

    /// The least and the most that [`Self::value`] can be, while each variable is within its range.
    pub fn bounds(&self, ranges: &[Interval]) -> [f64; 2] {
        let known = self.tree.as_ref().and_then(|tree| tree.bounds(ranges));
        known.map_or([f64::NEG_INFINITY, f64::INFINITY], |it| [it.low, it.high])
    }
}

/// The functions that the manual names.
const FUNCTIONS: [&str; 12] =
    ["abs", "ceil", "clamp", "exp", "floor", "ln", "log10", "log2", "max", "min", "round", "sqrt"];
