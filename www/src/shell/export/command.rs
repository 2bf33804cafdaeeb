//! The command line that repeats a run.

use trainyard::unstable::{fragment_of, run_command};
use yew::prelude::*;

use crate::effects::address;
use crate::effects::files;
use crate::results::Run;
use crate::same::Same;
use crate::state::Dispatch;
use crate::widgets::CopyBox;

pub const FILE: &str = "run.trainyard";

#[derive(PartialEq, Properties)]
pub struct CommandProps {
    pub run: Same<Run>,
    pub dispatch: Dispatch,
}

/// A trace or data goes in a file, which keeps it out of the shell's history.
#[component]
pub fn Command(CommandProps { run, dispatch }: &CommandProps) -> Html {
    let has_files = run.input.trace.is_some() || run.input.data.is_some();
    let link = (!has_files).then(|| address::link(&fragment_of(&super::bundle(run))));
    // Some terminals take no longer line.
    let link = link.filter(|link| link.len() < 4_000);
    let (run, dispatch) = (run.clone(), dispatch.clone());
    html! {
        <>
            if link.is_some() {
                <p>{"The link holds the whole scenario, and nothing is fetched. Add --format json or csv for a file."}</p>
            } else {
                <p class="row">
                    <span>{"Save the scenario with its trace or data, and run this in the same folder."}</span>
                    <button onclick={move |_| files::save(FILE, &super::bundle(&run), &dispatch)}>{"Save the file"}</button>
                </p>
            }
            <CopyBox id="command" name="Command" text={run_command(link.as_deref().unwrap_or(FILE))} label="Copy" />
        </>
    }
}
