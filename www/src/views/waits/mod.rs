//! The queue and the cluster's use over time, beside the spread of waits.

mod spread;

use yew::prelude::*;

use super::ViewProps;
use super::tracks::{Track, chart};
use crate::results::Run;
use crate::widgets::{legend, still};
use crate::words::{grouped, percent};

pub fn waits(view: &ViewProps) -> Html {
    let run = &view.scene.run;
    let keys = [("area", "simulated"), ("stroke queue-up", "recorded in the trace")];
    let keys = if run.usage.recorded_queue.peak() > 0.0 { &keys[..] } else { &[] };
    let (queue, (use_name, mean_use)) = (&run.usage.all.queue, run.mean_use());
    let facts = match queue.peak() as u64 {
        0 => "No job waits.".to_owned(),
        most => format!(
            "The simulated queue is longest at {}, with {} waiting.",
            run.moment(queue.peak_time()),
            grouped(most)
        ),
    };
    html! {
        <>
            <div class="beside">
                {chart(view, "Queue length and use over time", tracks, 0.0)}
                <p class="for-readers">{format!("{use_name} averages {}.", percent(mean_use))}</p>
                {still(run, None, spread::view)}
            </div>
            {legend(keys, &facts, Html::default())}
        </>
    }
}

fn tracks(run: &Run) -> Vec<Track<'_>> {
    let (usage, recorded) = (&run.usage.all, &run.usage.recorded_queue);
    let (longest, (use_name, mean_use)) = (usage.queue.peak().max(recorded.peak()), run.mean_use());
    let (most, mean) = (grouped(longest as u64), percent(mean_use));
    let queue = Track {
        name: "Queue".to_owned(),
        notes: [format!("0 to {most} jobs"), format!("≤ {most}")],
        area: &usage.queue,
        is_muted: false,
        top: longest.max(1.0),
        reading: |_, jobs| format!("{} waiting", grouped(jobs as u64)),
        line: Some(recorded).filter(|recorded| recorded.peak() > 0.0),
        level: None,
        strip: None,
    };
    let held = Track {
        name: use_name.to_owned(),
        notes: [format!("{mean} on average"), format!("avg {mean}")],
        area: &usage.held,
        is_muted: true,
        top: run.capacity,
        reading: |run, held| percent(held / run.capacity),
        line: None,
        level: None,
        strip: None,
    };
    vec![queue, held]
}
