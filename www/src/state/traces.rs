//! Opening a trace, and giving it a cluster that fits.

use trainyard::Error;
use trainyard::unstable::Draft;

use super::{Same, State, View};
use crate::engine::Fitted;
use crate::examples;
use crate::words::counted;

/// What to do with the cluster that the engine finds for the trace.
#[derive(Clone, Copy, PartialEq)]
pub enum Fitting {
    Offer,
    Use,
}

impl State {
    /// The trace takes the place of the scenario's other jobs, unless the scenario was waiting for it.
    pub(super) fn open_trace(&mut self, name: &str, text: &str) -> Result<(), Error> {
        let before = self.input.clone();
        let draft = Draft::read(&before.scenario)?;
        let beside = self.edited(|draft| draft.set("workload.trace", name))?.with_trace(name, text);
        let (listed, is_generated) =
            (draft.count("jobs"), draft.get("workload.generate").is_some());
        if draft.get("workload.trace").is_some() || listed == 0 && !is_generated {
            self.replace(Same::new(beside));
        } else {
            let mut instead = self.edited(|draft| {
                draft.remove("jobs")?;
                draft.remove("workload.generate")?;
                draft.set("name", name)?;
                draft.set("policy.sync", "hierarchical")?;
                draft.set("policy.placement", "pack")?;
                draft.set("workload.trace", name)
            })?;
            // An example's opening comment was about the jobs that have gone.
            if examples::all()
                .iter()
                .any(|example| example.comment == examples::opening_comment(&instead.scenario))
            {
                instead.scenario = instead
                    .scenario
                    .split_inclusive('\n')
                    .skip_while(|line| line.starts_with("# "))
                    .collect();
            }
            self.replace(Same::new(instead.with_trace(name, text)));
            let others = if is_generated {
                "generated jobs".to_owned()
            } else {
                counted(listed, "listed job")
            };
            let text = format!(
                "{name} has taken the place of the scenario's {others}, with packed jobs and hierarchical all-reduce."
            );
            self.tell(&text, "Keep both", Same::new(beside));
        }
        (self.view, self.before_file) = (View::default(), Some(before));
        self.fitting = Some(Fitting::Offer);
        Ok(())
    }

    /// If a cluster is wanted with the next run: the scenario that a list of nodes would go into.
    pub fn scenario_to_fit(&self) -> Option<String> {
        self.fitting.map(|_| self.before_file.as_ref().unwrap_or(&self.input).scenario.clone())
    }

    pub(super) fn hear_fitted(&mut self, fitted: Result<Fitted, Error>) {
        let (Some(fitting), before) = (self.fitting.take(), self.input.clone()) else { return };
        let Fitted { cluster, scenario, is_from_nodes } = match fitted {
            Ok(fitted) => fitted,
            Err(error) if fitting == Fitting::Use => return self.complain(error.to_string()),
            // The run itself says what is wrong with the trace.
            Err(_) => return,
        };
        let name = before.trace.as_ref().map_or("", |trace| &trace.name);
        if fitting == Fitting::Use {
            self.replace(Same::new(self.with_text(scenario)));
            self.tell(&format!("The cluster is now {cluster}, with jobs packed."), "Undo", before);
        } else if is_from_nodes && let Some(earlier) = self.before_file.take() {
            self.replace(earlier);
            let fitted = Same::new(self.with_text(scenario));
            self.tell(&format!("{name} lists {cluster}."), "Use this cluster", fitted);
        } else if scenario != before.scenario {
            let fitted = Same::new(self.with_text(scenario));
            self.tell(&format!("The trace fits on {cluster}."), "Use a cluster that fits", fitted);
        }
    }
}
