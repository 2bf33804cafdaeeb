//! A transformer job's figures, its step's parts, and the steps of several side by side.

use trainyard::unstable::Unit;
use trainyard::{JobReport, TransformerReport};
use yew::prelude::*;

use super::{Fact, LISTED, facts, split_table};
use crate::results::Run;
use crate::state::{Action, Dispatch};
use crate::widgets::{TimePart, job_link, on, rich_table, split_bar};
use crate::words::{grouped, percent, prefixed, time};

const STEP: &str = "The mean time of one step of the optimiser, without waiting and lost time.";
const TFLOPS: &str = "Its arithmetic with recomputation, as Megatron-LM counts it.";

/// The most telling first.
pub fn figures(job: &JobReport) -> Vec<Fact> {
    let Some(it) = &job.transformer else { return Vec::new() };
    vec![
        (
            "step time",
            format!("{} ±{:.0}%", time(it.step_s), 100.0 * it.expected_error),
            "The mean time of one step, and the mean error of such predictions with its software stack.",
        ),
        ("tokens per second", grouped(it.tokens_per_s.round() as u64), "Over all its GPUs."),
        ("TFLOP/s per GPU", tflops(job), TFLOPS),
        (
            "model FLOPs utilisation",
            percent(it.model_flops_utilisation),
            "The model's arithmetic, without recomputation, as a share of its GPUs' peak.",
        ),
        (
            "memory per GPU",
            Unit::Bytes.show(it.memory_bytes),
            "An estimate for its fullest GPU, with buffers and fragmentation.",
        ),
        (
            "tensor × pipeline × data",
            format!("{} × {} × {}", it.tensor, it.pipeline, it.data),
            "The GPUs that divide each layer, the stages, and the replicas.",
        ),
        (
            "micro-batch, chunks",
            format!("{}, {}", it.micro_batch, it.interleave),
            "The sequences in one pass, and the chunks of layers on each stage.",
        ),
        ("sharding", it.sharding.clone(), "What its replicas divide among themselves."),
        ("recomputation", it.recomputation.clone(), "Which activations it computes again."),
        ("parameters", format!("{:.1} billion", it.parameters / 1e9), "The model's size."),
        ("batch", grouped(it.batch), "The sequences in one step."),
        ("steps", grouped(it.steps), "Those that it has done and kept."),
    ]
}

fn tflops(job: &JobReport) -> String {
    format!("{:.0}", job.tflops_per_gpu.unwrap_or_default())
}

fn parts(about: &TransformerReport) -> [TimePart; 9] {
    let split = &about.step_split_s;
    [
        (
            "compute",
            "Forward and backward passes, on average over the stages, and the optimiser.",
            split.compute,
        ),
        (
            "pipeline bubble",
            "What stages would wait for each other if traffic took no time.",
            split.bubble,
        ),
        ("tensor traffic", "What all-reduces inside tensor groups add.", split.tensor),
        (
            "context traffic",
            "What keys and values between the parts of a sequence add.",
            split.context,
        ),
        ("expert traffic", "What tokens on their way to experts and back add.", split.expert),
        ("pipeline traffic", "What activations between stages add.", split.pipeline),
        ("data traffic", "What weights and gradients between replicas add.", split.data),
        ("contention", "What other jobs add.", split.contention),
        ("other", "Slow hardware, jitter, and earlier places.", split.other.max(0.0)),
    ]
}

pub fn step_split(about: &TransformerReport) -> Html {
    let (sent, memory) = (&about.step_bytes, &about.memory_split_bytes);
    let traffic = [
        ("inside tensor groups", sent.tensor, "Activations, over all GPUs."),
        ("within sequences", sent.context, "Keys, values and their gradients, over all GPUs."),
        ("to experts and back", sent.expert, "Tokens and their gradients, over all GPUs."),
        ("between stages", sent.pipeline, "Activations and their gradients, over all GPUs."),
        ("between replicas", sent.data, "Weights and gradients, over all GPUs."),
    ];
    let traffic = traffic.into_iter().filter(|(_, bytes, _)| *bytes > 0.0);
    let traffic: Vec<Fact> =
        traffic.map(|(name, bytes, meaning)| (name, prefixed(bytes, "B"), meaning)).collect();
    let memory = [
        ("weights", "Its own, and any that it has gathered.", memory.weights),
        ("gradients", "One for each weight that it keeps them for.", memory.gradients),
        ("optimiser", "Master weights and Adam's moments.", memory.optimiser),
        ("activations", "What waits for backward passes.", memory.activations),
        ("buffers", "CUDA's and NCCL's own memory, and fragmentation.", memory.buffers),
    ];
    html! {
        <>
            {split_table(&parts(about), time)}
            <h3>{format!("{} on the fullest GPU", Unit::Bytes.show(about.memory_bytes))}</h3>
            {split_table(&memory, |bytes| Unit::Bytes.show(bytes))}
            if !traffic.is_empty() {
                <h3>{"Sent in a step"}</h3>
                {facts(&traffic)}
            }
        </>
    }
}

/// Predicted steps against measured ones. It is empty unless a job has a `measured_step`.
pub fn against_measured(run: &Run, dispatch: &Dispatch) -> Html {
    let row = |job: &u32| {
        let (it, link) = (run.transformer(*job)?, job_link(run, *job, dispatch));
        let off = format!("{:+.0}%", 100.0 * (it.step_s / it.measured_step_s? - 1.0));
        Some(vec![link, time(it.measured_step_s?).into(), time(it.step_s).into(), off.into()])
    };
    let rows: Vec<_> = run.transformers.iter().filter_map(row).collect();
    let columns = [
        ("Job", ""),
        ("Real", "Its `measured_step`."),
        ("Here", STEP),
        ("Off", "How much longer the step is here."),
    ];
    html! {
        if !rows.is_empty() {
            <div class="buttons measured">
                <span>{"Against real steps"}</span>
                <button class="edits" aria-description="Fits the constants of the training software to these steps."
                    onclick={on(dispatch, || Action::Calibrate)}>{"Calibrate"}</button>
            </div>
            <div class="compared">{rich_table(&columns, rows)}</div>
        }
    }
}

/// The bars share a scale. It is empty unless there are several jobs.
pub fn comparison(run: &Run, dispatch: &Dispatch) -> Html {
    let jobs = &run.transformers[..run.transformers.len().min(LISTED)];
    if jobs.len() < 2 {
        return Html::default();
    }
    let steps = jobs.iter().filter_map(|job| Some((*job, run.transformer(*job)?)));
    let (longest, mut rows) =
        (steps.clone().fold(0.0, |most, (_, it)| it.step_s.max(most)), vec![]);
    for (job, it) in steps {
        let bar = split_bar(&[&parts(it)[..], &[("rest", "", longest - it.step_s)]].concat());
        rows.push(vec![
            job_link(run, job, dispatch),
            tflops(run.job(job)).into(),
            time(it.step_s).into(),
            bar,
        ]);
    }
    let columns = [
        ("Job", ""),
        ("TFLOP/s", TFLOPS),
        ("Step", STEP),
        ("Spent on", "The parts of a step, as the Transformers tab names them."),
    ];
    html! { <div class="compared steps">{rich_table(&columns, rows)}</div> }
}
