//! Opening a model's configuration, and calibrating a stack.

use trainyard::unstable::{Calibration, Draft, is_transformer, model_configs, use_model_config};
use trainyard::{Error, Input};

use super::editing::edited;
use super::traces::Fitting;
use super::{Offer, State, View, engine, opening, table};
use crate::results::Tab;
use crate::same::Same;
use crate::words::{counted, percent};

/// Its 512 GPUs hold all but the largest models, and an error says what those need.
const FOR_A_MODEL: &str = r#"version = 2
name = "A model from its configuration"

[[jobs]]
model = "mine"
gpus = 512
iterations = 3
transformer = { recomputation = "partial" }
"#;

/// The file goes to the transformers that name it, or else starts a scenario of its own.
pub(super) fn open_config(state: &mut State, name: &str, config: &str) {
    let awaited =
        Draft::read(&state.input.scenario).map(|draft| model_configs(&draft)).unwrap_or_default();
    let awaited: Vec<_> =
        awaited.into_iter().filter(|(_, file)| table::is_named(file, name)).collect();
    let opened = match awaited.is_empty() {
        true => edited(&Input::new(FOR_A_MODEL), |draft| {
            draft.use_hardware("h100")?;
            use_model_config(draft, "mine", config)
        }),
        false => edited(&state.input, |draft| {
            awaited.iter().try_for_each(|(model, _)| use_model_config(draft, model, config))
        }),
    };
    match opened {
        Ok(input) => {
            state.replace(Same::new(input));
            opening::look_afresh(state, View::default());
            state.view.tab = Tab::Transformers;
            let outcome = if awaited.is_empty() {
                "in a new scenario of its own"
            } else {
                "and its shape is now in the scenario"
            };
            let text = format!("{name} is read as a Hugging Face model, {outcome}.");
            state.tell(&text, "Undo", Offer::Undo);
        }
        Err(error) => state.complain(format!("{name}: {}", error.message)),
    }
}

pub(super) fn calibrate(state: &mut State) {
    (state.fitting, state.trial) = (Some(Fitting::Stack), None);
    engine::run_again(state);
}

/// Every listed transformer gets the new stack, whether or not it was measured.
pub(super) fn hear_calibrated(state: &mut State, calibration: Result<Calibration, Error>) {
    if state.fitting.take().is_none() {
        return;
    }
    engine::run_again(state);
    let written = calibration.and_then(|calibration| {
        let input = edited(&state.input, |draft| {
            let trains_one = |job: &usize| {
                draft.get(&format!("jobs.{job}.model")).is_some_and(|it| is_transformer(draft, &it))
            };
            let jobs: Vec<usize> = (0..draft.count("jobs")).filter(trains_one).collect();
            calibration.write_into(draft, jobs.into_iter())
        })?;
        Ok((input, calibration.runs))
    });
    match written {
        Ok((input, runs)) => {
            state.replace(Same::new(input));
            let errors =
                runs.iter().map(|run| Some((run.measured_s / run.held_out_s? - 1.0).abs()));
            let test = match errors.sum::<Option<f64>>() {
                Some(sum) => format!(
                    "Runs that are left out of the fit are {} off.",
                    percent(sum / runs.len() as f64)
                ),
                None => "It takes three to test the fit.".to_owned(),
            };
            let text = format!(
                "The stack `calibrated` is fitted to {}. {test}",
                counted(runs.len(), "measured run")
            );
            state.tell(&text, "Undo", Offer::Undo);
        }
        Err(error) => state.complain(error.to_string()),
    }
}
