//! One aggregation in slow motion: packets going up, slots filling, results coming down.

mod paint;

use trainyard::unstable::{Activity, PacketTrip, Recording, Span, Watch};
use yew::prelude::*;

use super::ViewProps;
use super::hooks::use_recording;
use crate::canvas::{job_colour, use_canvas};
use crate::results::{Run, aggregates_in_switches};
use crate::same::Same;
use crate::state::{Action, Dispatch, Look, spans_of};
use crate::widgets::{empty, job_link, legend, on};
use crate::words::time;
use crate::worker::Client;

/// The real seconds that a packet takes over one link.
const HOP_SECONDS: f64 = 1.2;
/// How many hops' time is recorded at once.
const HOPS_RECORDED: f64 = 150.0;

pub fn packets(view: &ViewProps, recorder: &Same<Client>) -> Html {
    let run = &view.scene.run;
    let sends = |job: &u32| !run.is_fast() && aggregates_in_switches(run.job(*job));
    let job = view.focus.job().filter(sends).or_else(|| run.by_submission().find(sends));
    let use_packets = on(&view.dispatch, || Action::Set {
        key: "network.fidelity".to_owned(),
        value: "packet".to_owned(),
    });
    match job {
        Some(job) if run.report.summary.peak_queue.is_some() => {
            html! { <SlowMotion view={view.clone()} recorder={recorder.clone()} {job} /> }
        }
        Some(_) => empty(
            "Watch one aggregation in slow motion: packets going up, slots filling, and results coming down.",
            html! { <button class="edits" onclick={use_packets}>{"Simulate every packet"}</button> },
        ),
        None => empty(
            "There are no packets to watch. They need a SwitchML job on several hosts, in a short run.",
            Html::default(),
        ),
    }
}

#[derive(PartialEq, Properties)]
struct SlowMotionProps {
    view: ViewProps,
    recorder: Same<Client>,
    job: u32,
}

#[component]
fn SlowMotion(
    SlowMotionProps { view: ViewProps { scene, focus, dispatch }, recorder, job }: &SlowMotionProps,
) -> Html {
    let (run, job, now) = (&scene.run, *job, focus.cursor);
    let hop = hop_seconds(run, job);
    // Each stretch begins early, so that the slots are known by the time it is shown.
    let stretch = HOPS_RECORDED * hop;
    let from = (now / stretch).floor() * stretch;
    let watch = Watch {
        from_s: (from - stretch / 2.0).max(0.0),
        until_s: Some(from + 1.5 * stretch),
        packets_of: Some(job),
        ..Watch::default()
    };
    let recording = use_recording(recorder, run, Some(watch))
        .filter(|(of, _)| of.packets_of == Some(job))
        .map(|(_, recording)| recording);

    let aggregations = || {
        spans_of(&run.overview, job)
            .iter()
            .filter(|span| matches!(span.activity, Activity::Aggregate { .. }))
    };
    let is_in_one = aggregations().any(|span| (span.start_s..span.end_s).contains(&now));
    let next = aggregations()
        .find(|span| span.start_s > now)
        .or_else(|| aggregations().next())
        .map(|span| span.start_s);
    let opener = dispatch.clone();
    use_effect_with((run.clone(), job), move |_| {
        opener.dispatch(Action::Look(Look::Speed(Some(hop / HOP_SECONDS))));
        if !is_in_one && let Some(start) = next {
            opener.dispatch(Action::Look(Look::Seek(start + 2.5 * hop)));
        }
    });

    let (painted, logged) = (run.clone(), recording.clone());
    let canvas = use_canvas(
        None,
        Box::new(move |painter| {
            paint::aggregation(
                painter,
                &painted,
                job,
                logged.as_ref().map_or(&[], |log| &log.packets),
                now,
            )
        }),
    );
    let has_loss =
        run.job(job).training.as_ref().is_some_and(|training| training.retransmissions > 0);
    // Rare losses lie far beyond the stretch that is recorded, so another worker lists them all.
    let lister = use_memo((), |()| Same::new(Client::default()));
    let watch = Watch { packets_of: Some(job), skips_sound_packets: true, ..Watch::default() };
    let losses =
        use_recording(&lister, run, has_loss.then_some(watch)).filter(|(of, _)| *of == watch);
    let next_of = |test: fn(&PacketTrip) -> bool| {
        let recordings = recording.iter().chain(losses.iter().map(|(_, losses)| losses));
        let packets = recordings.flat_map(|recording| &recording.packets).filter(|it| test(it));
        let later = packets.clone().find(|packet| packet.sent_s > now + hop);
        // After the last, the first comes again.
        let first = || packets.min_by(|a, b| a.sent_s.total_cmp(&b.sent_s));
        later.or_else(first).map(|packet| packet.sent_s - hop / 2.0)
    };
    let caption = recording.as_ref().map_or("Recording the packets…".to_owned(), |recording| {
        caption(run, recording, job, now, hop)
    });
    let keys = [
        ("gradient", "gradient, by slot"),
        ("communication round", "result"),
        ("copy", "sent again"),
        ("cross", "lost"),
    ];
    html! {
        <>
            <div class="story">
                {job_link(run, job, dispatch)}
                <p>{caption}</p>
                if has_loss {
                    {play_from("Next loss", next_of(|packet| packet.is_lost), hop, dispatch)}
                    {play_from("Next recovery", next_of(|packet| packet.is_copy), hop, dispatch)}
                }
                {play_from("Next aggregation", next, hop, dispatch)}
            </div>
            <div class="surface"><canvas ref={canvas} role="img" aria-label="The job's packets in flight. The line above says what is happening." /></div>
            <div style={format!("--gradient: var({})", job_colour(job))}>
                {legend(&keys[..if has_loss { 4 } else { 2 }], &format!("One hop takes {}.", time(hop)), Html::default())}
            </div>
        </>
    }
}

/// A packet's time over the job's first link.
fn hop_seconds(run: &Run, job: u32) -> f64 {
    run.node(run.job(job).hosts[0].host).uplink.as_ref().map_or(1e-6, |uplink| uplink.hop_s)
}

fn play_from(label: &'static str, start: Option<f64>, hop: f64, dispatch: &Dispatch) -> Html {
    let dispatch = dispatch.clone();
    let onclick = move |_| {
        let looks = start.map(|start| {
            [Look::Seek(start), Look::Speed(Some(hop / HOP_SECONDS)), Look::Play(true)]
        });
        for look in looks.into_iter().flatten() {
            dispatch.dispatch(Action::Look(look));
        }
    };
    html! { <button disabled={start.is_none()} {onclick}>{label}</button> }
}

/// The latest loss or recovery if there has just been one, and otherwise what is being aggregated.
fn caption(run: &Run, recording: &Recording, job: u32, now: f64, hop: f64) -> String {
    let is_recent =
        |packet: &&PacketTrip| (packet.sent_s..packet.arrived_s + 2.0 * hop).contains(&now);
    if let Some(packet) =
        recording.packets.iter().filter(is_recent).rfind(|packet| packet.is_lost || packet.is_copy)
    {
        let (node, slot) = (run.node(packet.node), packet.slot);
        let (name, above) =
            (&node.name, run.parent(packet.node).map_or("", |parent| &run.node(parent).name));
        return match (packet.is_lost, packet.is_upward) {
            (true, true) => format!(
                "Slot {slot}'s gradient from {name} is lost. The slot waits for a time-out."
            ),
            (true, false) => format!("Slot {slot}'s result is lost on its way to {name}."),
            (false, true) if node.height == 0 => format!(
                "{name} has timed out on slot {slot} and sends it again. No switch adds it twice."
            ),
            (false, true) => {
                format!("{name} has no result for slot {slot}, so it sends its sum up again.")
            }
            (false, false) => {
                format!("{above} answers {name} from its shadow copy of slot {slot}.")
            }
        };
    }
    if recording.packets_are_cut
        && recording.packets.last().is_some_and(|last| last.arrived_s < now)
    {
        return "This job has too many packets in flight to show them all.".to_owned();
    }
    let is_current = |span: &&Span| {
        matches!(span.activity, Activity::Aggregate { .. })
            && (span.start_s..span.end_s).contains(&now)
    };
    match spans_of(recording, job).iter().find(is_current) {
        Some(span) => format!(
            "Layer {}, iteration {}: {} into {}.",
            span.layer,
            span.iteration + 1,
            time(now - span.start_s),
            time(span.end_s - span.start_s)
        ),
        None => "It is not aggregating at this moment.".to_owned(),
    }
}
