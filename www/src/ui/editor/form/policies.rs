//! The menus of policies, and the settings that each choice reads.

use trainyard::unstable::{PLACEMENT_VARIABLES, QUEUE_VARIABLES};
use yew::prelude::*;

use crate::ui::editor::field::{Control, Field, Form, field};
use crate::ui::parts::{element, text, together};

const fn menu(key: &'static str, label: &'static str, hint: &'static str) -> Field {
    field(key, label, hint).with(Control::Menu)
}

const POLICIES: [Field; 4] = [
    menu("policy.queue", "Queue", "Which waiting job starts next."),
    menu("policy.placement", "Placement", "Which hosts a job's GPUs come from."),
    menu("policy.sync", "Sync", "How hosts agree on gradients, unless a job states its own way."),
    menu("policy.collective", "Collectives", "Which gradients go on the network, and when."),
];
const FIDELITY: Field =
    menu("network.fidelity", "Fidelity", "How closely the network is simulated.");
const ROUTING: Field =
    menu("network.routing", "Routing", "How traffic chooses among parallel uplinks.");

pub const PREEMPTION_COST: Field = field(
    "policy.preemption_cost",
    "Restart time",
    "What a preempted job loses each time it resumes, such as 30 s.",
);

const ARITHMETIC: &str = "The highest value wins. Use + - * / ^, brackets, and functions such as min(a, b). Times are in seconds, and memory in GiB.";

const SETTINGS: &[Field] = &[
    menu("policy.backfill", "Backfill", "What may start when a job ahead of it cannot.")
        .or("the policy's own"),
    PREEMPTION_COST,
    field("policy.thresholds", "Thresholds", "The GPU-seconds at which a job moves down a queue."),
    field(
        "policy.half_life",
        "Half-life",
        "How fast an organisation's past usage fades, such as 7 d.",
    ),
    field("policy.queue_formula", "Formula", ARITHMETIC),
    field("policy.placement_formula", "Formula", ARITHMETIC),
    field(
        "policy.placement_fallback",
        "Fall back",
        "Rather than wait, try one rack, then any two hosts, then anywhere.",
    )
    .with(Control::Flag),
    field("policy.chunk", "Chunk", "The most elements, of 4 bytes each, in one collective."),
    menu("policy.weighting", "Weighting", "How Sincronia weighs one job against another."),
    field(
        "policy.compression",
        "Compression",
        "Sends a quarter of a chunk, after a delay. Sincronia compresses all but rank 1.",
    )
    .with(Control::Flag),
    field(
        "policy.compression_probability",
        "Probability",
        "The chance that each chunk is compressed, from 0 to 1.",
    ),
    field(
        "cluster.gpu_link",
        "GPU link",
        "Between the GPUs of one host, each way, such as 300 GB/s.",
    )
    .or("takes no time"),
    field("network.latency", "Latency", "Added to each ring, push or pull."),
    field(
        "network.efficiency",
        "Efficiency",
        "The share of a cable's rate that carries gradients.",
    ),
    field("network.mtu", "MTU", "The bytes in every packet, of which 82 are headers."),
    field(
        "network.elements_per_packet",
        "Elements per packet",
        "Gradient elements, of 4 bytes each.",
    )
    .or("as many as fit"),
    field("network.slots", "Slots per job", "How many packets each host can have in flight."),
    field(
        "network.switch_slots",
        "Slots per switch",
        "The memory that jobs share. A job that gets none waits for some.",
    )
    .or("no limit"),
    field("network.loss", "Loss", "The chance that a packet is lost on one link, from 0 to 0.5."),
    field(
        "network.timeout",
        "Time-out",
        "How long a host waits for a result before it sends again.",
    ),
];

const FACTORS: &[Field] = &[
    field("age", "Age", "The weight of how long a job has waited."),
    field("fair_share", "Fair share", "The weight of how little its organisation has lately used."),
    field("size", "Size", "The weight of a job's size. Below 0, small jobs go first."),
    field("priority", "Priority", "The weight of a job's own priority."),
    field("full_age", "Full age", "The wait at which age counts in full."),
];

pub fn view(form: &Form<'_>) -> Vec<Html> {
    POLICIES.iter().map(|menu| with_settings(form, menu)).collect()
}

pub fn network(form: &Form<'_>) -> Vec<Html> {
    let has_choice = form.values("cluster.levels", "links").iter().any(|links| !links.is_empty());
    let routing = (has_choice || form.draft.get(ROUTING.key).is_some())
        .then(|| with_settings(form, &ROUTING));
    vec![with_settings(form, &FIDELITY), routing.unwrap_or_default()]
}

/// A field and, if it is a menu, what its choice does and the settings that the choice reads.
fn with_settings(form: &Form<'_>, field: &Field) -> Html {
    let mut parts = vec![form.field("", field)];
    if let Some(choice) = form.chosen(field.key) {
        parts.push(text("p", "note", choice.summary));
        parts.extend(choice.settings.iter().map(|key| setting(form, key)));
    }
    parts.into_iter().collect()
}

fn setting(form: &Form<'_>, key: &'static str) -> Html {
    let variables: &[&str] = match key {
        "policy.factors" => {
            return form.card(key, "Weights".into(), "", None, form.columns(key, FACTORS));
        }
        "policy.compression_probability"
            if form.draft.get("policy.compression").is_none_or(|on| on != "true") =>
        {
            return Html::default();
        }
        "policy.queue_formula" => &QUEUE_VARIABLES,
        "policy.placement_formula" => &PLACEMENT_VARIABLES,
        _ => &[],
    };
    let known = SETTINGS.iter().find(|field| field.key == key);
    let control = with_settings(form, known.unwrap_or(&field(key, key, "")));
    let variables = variables.iter().map(|name| text("code", "", name));
    together(vec![control, element("p", "note variables", variables.collect())])
}
