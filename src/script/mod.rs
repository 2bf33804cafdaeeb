//! A scenario's own policy, written in Rhai.
//!
//! A link can come from anyone, so the language has no files, clock, modules or `eval`. Its
//! arithmetic is IEEE's or `libm`'s, and so gives the same bits everywhere. `meter` bounds its time
//! and its memory.

mod convert;
mod library;
mod meter;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use meter::Meter;
use rhai::debugger::{DebuggerCommand, DebuggerEvent};
use rhai::{AST, CallFnOptions, Dynamic, Engine, EvalAltResult, Position, Scope};

use crate::base::error::{Error, Result, require};
use crate::base::limits;
use crate::base::random::Key;
use crate::scenario::{SCRIPT_KEY as KEY, Scenario};
use crate::scheduler::guest::{self, FUNCTIONS, Guest, Hosted, PREEMPTIVE, Value};
use crate::scheduler::{Answer, PolicyError, Shared, shared};

/// What the script's top level defines, which its functions can read and cannot change.
type Constants = Rc<RefCell<BTreeMap<String, Dynamic>>>;

struct Script {
    engine: Engine,
    code: AST,
    meter: Rc<Meter>,
    /// How many parameters each of the policy's functions takes.
    arities: BTreeMap<&'static str, usize>,
}

/// Compiles the scenario's script, if it has one, and runs its top level.
pub(crate) fn policy(scenario: &Scenario) -> Result<Option<Shared>> {
    let (text, most) = (&scenario.policy.script, limits::SCRIPT_CHARACTERS);
    if text.trim().is_empty() {
        return Ok(None);
    }
    let fix = format_args!("a script can have {most} characters. Shorten it.");
    require(text.chars().count() <= most, KEY, fix)?;
    let (meter, constants) = (Rc::new(Meter::default()), Constants::default());
    let options = convert::from_options(&scenario.policy.options);
    constants.borrow_mut().insert("options".into(), options);
    let engine = library::engine(&meter, &constants, Key::seed(scenario.seed).named("script"));
    let refusal = |PolicyError { message, in_script, .. }| Error {
        in_script,
        ..Error::at(KEY, format!("{}.", message.trim_end_matches('.')))
    };
    let code = engine.compile(text).map_err(|error| refusal(explain(&error.into())))?;
    let mut top = Scope::new();
    engine.run_ast_with_scope(&mut top, &code).map_err(|error| refusal(explain(&error)))?;
    constants.borrow_mut().extend(top.into_iter().map(|(name, value, _)| (name, value)));

    let is_preemptive = constants.borrow().get(PREEMPTIVE).map_or(Ok(false), Dynamic::as_bool);
    let is_preemptive = match is_preemptive {
        Ok(stated) if code.iter_functions().all(|it| it.name != PREEMPTIVE) => stated,
        _ => return Err(Error::at(KEY, "to preempt, write `const preemptive = true;`.")),
    };
    // A name that the script never uses again can only be meant for the engine.
    let functions = code.iter_functions().map(|it| it.name);
    let meant = functions.filter(|it| guest::is_known(it) || text.matches(it).count() == 1);
    let mut names: Vec<String> = meant.map(str::to_owned).collect();
    let is_slip = |name: &&String| guest::looks_meant(name) && text.matches(*name).count() == 1;
    names.extend(constants.borrow().keys().filter(is_slip).cloned());
    let script = Script { arities: arities(&code)?, engine, code, meter };
    let hosted = Hosted::new(script, &names, is_preemptive).map_err(|why| Error::at(KEY, why))?;
    Ok(Some(shared(hosted)))
}

fn arities(code: &AST) -> Result<BTreeMap<&'static str, usize>> {
    let mut arities = BTreeMap::new();
    for function in code.iter_functions() {
        let Some((name, all)) = FUNCTIONS.iter().find(|(name, _)| *name == function.name) else {
            continue;
        };
        let count = function.params.len();
        let fix = format!("write `{name}` once, as `fn {name}({})`.", all.join(", "));
        require(count <= all.len() && arities.insert(*name, count).is_none(), KEY, fix)?;
    }
    Ok(arities)
}

impl Guest for Script {
    const SHOWS_ITS_STATE: bool = true;

    fn call(&mut self, function: &'static str, mut arguments: Vec<Value>) -> Answer<Value> {
        arguments.truncate(self.arities[function]);
        let Self { engine, code, meter, .. } = self;
        let call = |engine: &Engine| {
            let arguments: Vec<Dynamic> = arguments.iter().map(convert::to_script).collect();
            let options = CallFnOptions::new().eval_ast(false);
            meter.reset();
            engine.call_fn_with_options(options, &mut Scope::new(), code, function, arguments)
        };
        let answer = call(engine);
        guest::spend(meter.steps());
        answer.map(|answer| convert::from_script(&answer, Value::DEEPEST)).map_err(|error| {
            let mut explained = explain(&error);
            if explained.in_script.is_none() {
                explained.in_script = last_place(engine, |engine| drop(call(engine)));
            }
            explained
        })
    }
}

/// Where a call that has hit a limit had got to. Rhai forgets that, so the call is made again under
/// its debugger, which is too slow to have on all the time. The run ends anyway.
fn last_place(engine: &mut Engine, call: impl FnOnce(&Engine)) -> Option<[u32; 2]> {
    let place = Rc::new(Cell::new(None));
    let seen = place.clone();
    engine.on_print(|_| {}).register_debugger(
        |_, debugger| debugger,
        move |_, event, _, _, at| {
            if matches!(event, DebuggerEvent::Start | DebuggerEvent::Step) {
                seen.set(line_and_column(at).or(seen.get()));
            }
            Ok(DebuggerCommand::StepInto)
        },
    );
    call(engine);
    place.get()
}

fn line_and_column(at: Position) -> Option<[u32; 2]> {
    Some([at.line()?, at.position().unwrap_or(1)].map(|it| it as u32))
}

/// The innermost cause, and the innermost place that is known.
fn explain(error: &EvalAltResult) -> PolicyError {
    let calls = std::iter::successors(Some(error), |error| match error {
        EvalAltResult::ErrorInFunctionCall(_, _, inner, _) => Some(inner),
        _ => None,
    });
    let place = calls.map(EvalAltResult::position).filter(|it| !it.is_none()).last();
    let message = match error.unwrap_inner() {
        EvalAltResult::ErrorTerminated(why, _) | EvalAltResult::ErrorRuntime(why, _) => {
            why.to_string()
        }
        EvalAltResult::ErrorStackOverflow(_) => {
            format!("its calls go over {} deep. Use a loop", limits::SCRIPT_DEPTH)
        }
        EvalAltResult::ErrorVariableNotFound(name, _) => format!(
            "`{name}` is not known here. A function, with a name or without, sees only its own variables and the script's constants"
        ),
        EvalAltResult::ErrorAssignmentToConstant(name, _) => {
            format!(
                "`{name}` cannot change. To keep something between calls, use `remember` and `recall`"
            )
        }
        other => {
            let (text, suffix) = (other.to_string(), format!(" ({})", other.position()));
            text.strip_suffix(&suffix).unwrap_or(&text).replace(library::VIEW, "view")
        }
    };
    PolicyError { in_script: place.and_then(line_and_column), ..message.into() }
}
