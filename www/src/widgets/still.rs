//! Markup that is not rendered again while the cursor moves.

use yew::prelude::*;

use crate::results::Run;
use crate::same::Same;

type Render = Box<dyn Fn(&Run) -> Html>;

/// `render` is called again only for another `run` or `job`.
pub fn still(run: &Same<Run>, job: Option<u32>, render: impl Fn(&Run) -> Html + 'static) -> Html {
    html! { <Still run={run.clone()} {job} render={Same::<Render>::new(Box::new(render))} /> }
}

#[derive(Properties)]
struct StillProps {
    run: Same<Run>,
    job: Option<u32>,
    render: Same<Render>,
}

impl PartialEq for StillProps {
    fn eq(&self, other: &Self) -> bool {
        (&self.run, self.job) == (&other.run, other.job)
    }
}

#[component]
fn Still(StillProps { run, render, .. }: &StillProps) -> Html {
    render(run)
}
