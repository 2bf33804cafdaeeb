//! The language that a script has: Rhai's arithmetic, lists and maps, and Trainyard's own functions.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rhai::packages::{
    ArithmeticPackage, BasicArrayPackage, BasicIteratorPackage, BasicMapPackage,
    BasicStringPackage, LogicPackage, Package,
};
use rhai::{Array, Dynamic, Engine, FnPtr, ImmutableString, NativeCallContext};

use super::meter::{CELL_BYTES, Meter, Outcome, cells, stop};
use super::{Constants, convert};
use crate::base::limits;
use crate::base::random::Key;
use crate::scheduler::guest::{self, View};

/// What Rhai's own messages call a job, a host or any other view.
pub(super) const VIEW: &str = "TrainyardView";

/// These would read or copy data unmetered, or in `**`'s case round as the platform does.
const DISABLED: [&str; 5] = ["eval", "Fn", "curry", "this", "**"];

const SEARCHES: [&str; 3] = ["jobs", "fits", "demand"];

/// Rhai's parser and interpreter recurse, and a browser gives them a megabyte of stack.
const EXPRESSION_DEPTH: usize = 48;

pub(super) fn engine(meter: &Rc<Meter>, constants: &Constants, key: Key) -> Engine {
    let mut engine = Engine::new_raw();
    ArithmeticPackage::new().register_into_engine(&mut engine);
    LogicPackage::new().register_into_engine(&mut engine);
    BasicStringPackage::new().register_into_engine(&mut engine);
    BasicIteratorPackage::new().register_into_engine(&mut engine);
    BasicArrayPackage::new().register_into_engine(&mut engine);
    BasicMapPackage::new().register_into_engine(&mut engine);
    for symbol in DISABLED {
        engine.disable_symbol(symbol);
    }
    engine
        .set_max_call_levels(limits::SCRIPT_DEPTH)
        .set_max_expr_depths(EXPRESSION_DEPTH, EXPRESSION_DEPTH)
        .set_fail_on_invalid_map_property(true)
        .on_print(guest::print)
        .on_debug(|text, _, _| guest::print(text));
    add_meter(&mut engine, meter, constants);
    add_views(&mut engine, meter);
    add_memory(&mut engine, meter);
    add_numbers(&mut engine, key);
    add_text_and_lists(&mut engine);
    engine
}

fn add_meter(engine: &mut Engine, meter: &Rc<Meter>, constants: &Constants) {
    let (for_steps, for_reads, for_pad) = (meter.clone(), meter.clone(), meter.clone());
    let constants = constants.clone();
    engine.on_progress(move |_| for_steps.step());
    engine.on_var(move |name, _, context| {
        if let Some(own) = context.scope().get(name) {
            return for_reads.charge_for(own).map(|()| None);
        }
        let constants = constants.borrow();
        let Some(constant) = constants.get(name) else { return Ok(None) };
        for_reads.charge_for(constant).map(|()| Some(constant.clone()))
    });
    // Rhai's own `pad` is the one function that makes a large list from small arguments.
    engine.register_fn("pad", move |list: &mut Array, length: i64, item: Dynamic| -> Outcome<()> {
        let more = u64::try_from(length).unwrap_or(0).saturating_sub(list.len() as u64);
        for_pad.charge(more.saturating_mul(cells(&item)?))?;
        list.resize(list.len() + more as usize, item);
        Ok(())
    });
}

fn add_views(engine: &mut Engine, meter: &Rc<Meter>) {
    let read = |meter: Rc<Meter>| {
        move |view: &mut View, name: &str| -> Outcome<Dynamic> {
            let value = view.get(name)?;
            // These go through every running job or every host, however little they give.
            let work = if SEARCHES.contains(&name) { guest::search_length() } else { 0 };
            let value = convert::to_script(&value);
            meter.charge(work + cells(&value)?).map(|()| value)
        }
    };
    let fields = guest::field_summaries().into_iter().flat_map(|(_, fields)| fields);
    for name in fields.map(|field| field.name).collect::<BTreeSet<_>>() {
        let read = read(meter.clone());
        engine.register_get(name, move |view: &mut View| read(view, name));
    }
    // Rhai tries the indexer for a field that has no getter, which then says what fields there are.
    engine
        .register_type_with_name::<View>(VIEW)
        .register_indexer_get(read(meter.clone()))
        .register_fn("==", |a: View, b: View| a == b)
        .register_fn("!=", |a: View, b: View| a != b)
        .register_fn("to_string", |view: &mut View| view.label())
        .register_fn("to_debug", |view: &mut View| view.label());
}

/// `remember(key, value)` and `recall(key)`, which are all that lasts from one call to the next.
fn add_memory(engine: &mut Engine, meter: &Rc<Meter>) {
    /// What an entry takes besides its key's text and its value.
    const ENTRY_CELLS: u64 = 8;
    let memory = Rc::new(RefCell::new(BTreeMap::<String, (Dynamic, u64)>::new()));
    let (to_read, total, meter) = (memory.clone(), Cell::new(0), meter.clone());
    let name = |key: &Dynamic| match key.read_lock::<View>() {
        Some(view) => format!("{} {}", view.kind(), view.number()),
        None => format!("{key:?}"),
    };
    engine.register_fn("remember", move |key: Dynamic, value: Dynamic| -> Outcome<()> {
        let (mut memory, key) = (memory.borrow_mut(), name(&key));
        total.set(total.get() - memory.remove(&key).map_or(0, |(_, size)| size));
        if !value.is_unit() {
            let size = ENTRY_CELLS + key.len() as u64 / CELL_BYTES + cells(&value)?;
            total.set(total.get() + size);
            memory.insert(key, (value, size));
        }
        if total.get() * CELL_BYTES > limits::SCRIPT_MEMORY_BYTES {
            let most = limits::SCRIPT_MEMORY_BYTES >> 20;
            return Err(stop(format!(
                "it remembers over {most} MiB. Forget with `remember(key, ())`"
            )));
        }
        Ok(())
    });
    engine.register_fn("recall", move |key: Dynamic| -> Outcome<Dynamic> {
        guest::note_hidden_change();
        let memory = to_read.borrow();
        let Some((value, size)) = memory.get(&name(&key)) else { return Ok(Dynamic::UNIT) };
        meter.charge(*size).map(|()| value.clone())
    });
}

fn float(value: &Dynamic) -> Outcome<f64> {
    let number = value.as_float().or_else(|_| value.as_int().map(|whole| whole as f64));
    number.map_err(|kind| format!("a number is needed here, and not `{kind}`").into())
}

fn add_numbers(engine: &mut Engine, key: Key) {
    type Function = fn(f64) -> f64;
    let functions: [(&str, Function); 9] = [
        ("to_float", |number| number),
        ("sqrt", libm::sqrt),
        ("exp", libm::exp),
        ("ln", libm::log),
        ("log2", libm::log2),
        ("log10", libm::log10),
        ("floor", libm::floor),
        ("ceil", libm::ceil),
        ("round", libm::round),
    ];
    for (name, function) in functions {
        engine.register_fn(name, move |number: Dynamic| float(&number).map(function));
    }
    let draws = RefCell::new(key.stream());
    engine
        .register_fn("to_int", |number: Dynamic| float(&number).map(|number| number as i64))
        .register_fn("pow", |a: Dynamic, b: Dynamic| -> Outcome<f64> {
            Ok(libm::pow(float(&a)?, float(&b)?))
        })
        .register_fn("random", move || draws.borrow_mut().uniform());
}

fn add_text_and_lists(engine: &mut Engine) {
    engine
        .register_fn("len", |text: &str| text.chars().count() as i64)
        .register_fn("starts_with", |text: &str, start: &str| text.starts_with(start))
        .register_fn("contains", |text: &str, part: &str| text.contains(part))
        .register_fn("ends_with", |text: &str, end: &str| text.ends_with(end))
        .register_fn("+", |text: ImmutableString, more: Dynamic| match more.read_lock::<View>() {
            Some(view) => format!("{text}{}", view.label()),
            None => format!("{text}{more}"),
        })
        .register_fn("sorted_by", sorted_by);
}

/// A copy of `list` from the lowest key to the highest, as `order` would have it. Equals keep their order.
fn sorted_by(context: NativeCallContext<'_>, list: Array, key: FnPtr) -> Outcome<Array> {
    let keyed = list.into_iter().map(|item| -> Outcome<_> {
        let answer = key.call_raw(&context, None, [item.clone()])?;
        Ok((guest::sort_key(&convert::from_script(&answer, 1))?, item))
    });
    let mut keyed = keyed.collect::<Outcome<Vec<_>>>()?;
    keyed.sort_by_key(|(key, _)| *key);
    Ok(keyed.into_iter().map(|(_, item)| item).collect())
}
