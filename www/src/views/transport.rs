//! Play, pause, step, scrub, zoom and look closer.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::ViewProps;
use crate::results::Run;
use crate::state::{Action, Dispatch, Look};
use crate::widgets::{Select, icon, icon_button, icons, look, on};
use crate::words;

/// A step is this many real seconds of playing.
pub const STEP: f64 = 0.25;
const SCRUB_STEPS: f64 = 2_000.0;

pub fn transport(ViewProps { scene, focus, dispatch }: &ViewProps, can_zoom: bool) -> Html {
    let extent = scene.run.extent;
    let (scrubbed, sped) = (dispatch.clone(), dispatch.clone());
    let oninput = move |event: InputEvent| {
        let share =
            event.target_unchecked_into::<HtmlInputElement>().value_as_number() / SCRUB_STEPS;
        scrubbed.dispatch(Action::Look(Look::Seek(extent.at(share))));
    };
    let onpick = move |speed: String| sped.dispatch(Action::Look(Look::Speed(speed.parse().ok())));
    let chosen = focus.chosen_speed.map_or("auto".to_owned(), |speed| speed.to_string());
    let speeds = (-7..=7).map(|power| 10f64.powi(power)).filter(|speed| *speed <= extent.width());
    let mut speeds: Vec<f64> = speeds.collect();
    if let Some(chosen) = focus.chosen_speed.filter(|chosen| !speeds.contains(chosen)) {
        speeds.insert(speeds.partition_point(|speed| *speed < chosen), chosen);
    }

    let (play_icon, play_label) =
        if focus.is_playing { (icons::PAUSE, "Pause") } else { (icons::PLAY, "Play") };
    let share = extent.share(focus.cursor);
    let now = words::instant(focus.cursor, (focus.speed / 10.0).min(59.0), extent.until);
    let now = if focus.speed >= 60.0 { scene.run.moment(focus.cursor) } else { now };
    let zoom = |factor| look(dispatch, Look::Zoom { factor, around: None });
    html! {
        <div class="transport">
            {icon_button(icons::START, "Back to the start", look(dispatch, Look::Seek(extent.from)))}
            <button class="primary square" title={format!("{play_label} (Space)")} aria-label={play_label}
                onclick={look(dispatch, Look::Play(!focus.is_playing))}>{icon(play_icon)}</button>
            {icon_button(icons::STEP, "Step", look(dispatch, Look::Advance(STEP)))}
            <Select label="Speed" title="Simulated time per real second" {chosen} {onpick}>
                <option value="auto">{"Auto speed"}</option>
                for speed in speeds {
                    <option key={speed.to_string()} value={speed.to_string()}>
                        {format!("{} per s", words::time(speed))}
                    </option>
                }
            </Select>
            <input type="range" aria-label="Time" aria-valuetext={now.clone()} min="0" max={SCRUB_STEPS.to_string()}
                value={(share * SCRUB_STEPS).round().to_string()} style={format!("--done: {:.2}%", 100.0 * share)} {oninput} />
            <span class="clock">{now}</span>
            <span class="zoom" style={(!can_zoom).then_some("visibility: hidden")}>
                {icon_button(icons::MINUS, "Zoom out (S)", zoom(2.0))}
                {icon_button(icons::PLUS, "Zoom in (W)", zoom(0.5))}
                {icon_button(icons::FIT, "Fit the whole run (F)", look(dispatch, Look::Fit))}
            </span>
            if scene.run.is_fast() {
                {look_closer(&scene.run, dispatch)}
            }
        </div>
    }
}

fn look_closer(run: &Run, dispatch: &Dispatch) -> Html {
    let at = |fidelity| on(dispatch, move || Action::LookCloser(fidelity));
    html! {
        <span class="closer" aria-description="Simulates the jobs at the cursor again in detail, or those around the selected job.">
            {"Look closer"}
            <button onclick={at("flow")}>{"at flows"}</button>
            if run.has_only_switchml {
                <button onclick={at("packet")}>{"at packets"}</button>
            }
        </span>
    }
}
