//! The form's sections. Policies, and the settings that each one reads, come from the engine.

use trainyard::unstable::model_names;
use yew::prelude::*;

use super::field::{Form, Words, words};
use crate::examples::opening_comment;
use crate::state::Action;
use crate::ui::header::OpenButton;
use crate::ui::on;
use crate::ui::parts::{icon, icon_button, icons, swatch};
use crate::words::counted;

/// Longer lists are edited as text.
const MOST_CARDS: usize = 40;

pub fn view(form: &Form<'_>) -> Html {
    let new_seed = on(&form.props.dispatch, || match getrandom::u32() {
        Ok(seed) => Action::Set { key: "seed".to_owned(), value: seed.to_string() },
        Err(error) => Action::Complain(format!("The browser has no randomness to give: {error}")),
    });
    html! {
        <>
            <div class="section">
                <p class="note">{opening_comment(&form.props.input.scenario)}</p>
                {form.text("name", words("Name", "What the run is called."))}
                <div class="with-button">
                    {form.text("seed", words("Seed", "Decides every random draw. The same seed gives the same run."))}
                    {icon_button(icons::DIE, "New seed", new_seed)}
                </div>
            </div>
            {section("Cluster", cluster(form))}
            {section("Policies", policies(form))}
            {section("Jobs", jobs(form))}
            {section("Network", policy(form, "network.fidelity", words("Fidelity", "How closely the network is simulated.")))}
        </>
    }
}

fn section(title: &'static str, body: Html) -> Html {
    html! { <details class="section" open=true><summary><h2>{title}</h2>{icon(icons::DOWN)}</summary>{body}</details> }
}

fn add(form: &Form<'_>, label: &'static str, key: &'static str, entry: String) -> Html {
    html! { <button onclick={on(&form.props.dispatch, move || Action::Push { key, entry: entry.clone() })}>{icon(icons::PLUS)}{label}</button> }
}

/// One entry of a list, or one optional table, with a button that removes it.
fn card(
    form: &Form<'_>,
    key: &str,
    title: Html,
    onremove: Option<Callback<MouseEvent>>,
    body: Html,
) -> Html {
    html! {
        <div class="card" role="group">
            <h3>{title}</h3>
            {onremove.map(|onremove| icon_button(icons::CLOSE, "Remove", onremove))}
            {body}
            {form.problem(key, false)}
        </div>
    }
}

fn cards(form: &Form<'_>, list: &str, one: impl Fn(usize, &str) -> Html) -> Html {
    let count = form.draft.count(list);
    html! {
        <>
            {for (0..count.min(MOST_CARDS)).map(|position| one(position, &format!("{list}.{position}")))}
            if count > MOST_CARDS { <p class="note">{format!("{} more in the TOML view.", count - MOST_CARDS)}</p> }
            {form.problem(list, false)}
        </>
    }
}

fn cluster(form: &Form<'_>) -> Html {
    let level = |position: usize, key: &str| {
        let name = |position: usize| {
            form.draft.effective(&format!("cluster.levels.{position}.name")).unwrap_or_default()
        };
        let children = if position == 0 { "Hosts" } else { "Switches" };
        let title = position
            .checked_sub(1)
            .map_or("hosts".to_owned(), |below| format!("{} switches", name(below)));
        let body = html! {
            <div class="columns">
                {form.text(&format!("{key}.children"), words(children, "How many are under each switch of this level. A list, such as [4, 6], makes them uneven."))}
                {form.text(&format!("{key}.bandwidth"), words("Bandwidth", "Of the link to each child, in each direction, such as 100 Gbps."))}
                {form.text(&format!("{key}.delay"), words("Delay", "Of the link to each child, such as 1 us."))}
            </div>
        };
        let onremove = (form.draft.count("cluster.levels") > 1).then(|| form.setter(key, ""));
        card(
            form,
            key,
            html! { <>{name(position)}<small>{format!("joins {title}")}</small></> },
            onremove,
            body,
        )
    };
    let group = |_, key: &str| {
        let body = html! {
            <div class="columns">
                {form.text(&format!("{key}.first"), words("First host", "Hosts are numbered from 0, rack by rack."))}
                {form.text(&format!("{key}.last"), words("Last host", "The last host of the group.").or("same"))}
                {form.text(&format!("{key}.gpus"), words("GPUs", "On each of these hosts.").or("usual"))}
                {form.select(&format!("{key}.gpu"), words("GPU type", "On these hosts.").or("usual"), form.names("cluster.gpu"))}
            </div>
        };
        card(form, key, html! { "Different hosts" }, Some(form.setter(key, "")), body)
    };
    html! {
        <>
            {form.select("cluster.gpu", words("GPU type", "Picks the measured compute times of each model."), form.names("cluster.gpu"))}
            {form.text("cluster.gpus", words("GPUs per host", "A job's GPUs on one host share that host's link."))}
            {form.text("cluster.cpus", words("Cores per host", "Limits the jobs that ask for cores.").or("no limit"))}
            {form.text("cluster.memory", words("Memory per host", "Limits the jobs that ask for memory, such as 512 GiB.").or("no limit"))}
            {cards(form, "cluster.levels", level)}
            {cards(form, "cluster.hosts", group)}
            <div class="buttons">
                {add(form, "Level", "cluster.levels", "{ name = \"spine\", children = 2 }".to_owned())}
                {add(form, "Different hosts", "cluster.hosts", "{ first = 0, gpu = \"v100\" }".to_owned())}
            </div>
        </>
    }
}

fn policies(form: &Form<'_>) -> Html {
    html! {
        <>
            {policy(form, "policy.queue", words("Queue", "Which waiting job starts next."))}
            {policy(form, "policy.placement", words("Placement", "Which hosts a job's GPUs come from."))}
            {policy(form, "policy.collective", words("Collectives", "Which gradients go on the network, and when."))}
        </>
    }
}

/// A menu, what its choice does, and the settings that the choice reads.
fn policy(form: &Form<'_>, key: &str, words: Words) -> Html {
    html! {
        <>
            {form.select(key, words, form.names(key))}
            if let Some(choice) = form.chosen(key) {
                <p class="note">{choice.summary}</p>
                {for choice.settings.iter().map(|key| setting(form, key))}
            }
        </>
    }
}

fn setting(form: &Form<'_>, key: &'static str) -> Html {
    let text = |label, hint, empty| form.text(key, words(label, hint).or(empty));
    match key {
        "policy.backfill" => policy(
            form,
            key,
            words("Backfill", "What may start when a job ahead of it cannot.")
                .or("the policy's own"),
        ),
        "policy.preemption_cost" => text(
            "Restart time",
            "What a preempted job loses each time it resumes, such as 30 s.",
            "",
        ),
        "policy.thresholds" => {
            text("Thresholds", "The GPU-seconds at which a job moves down a queue.", "")
        }
        "policy.placement_fallback" => form.flag(
            key,
            words(
                "Fall back",
                "Rather than wait, try one rack, then any two hosts, then anywhere.",
            ),
        ),
        "policy.chunk" => {
            text("Chunk", "The most elements, of 4 bytes each, in one collective.", "")
        }
        "policy.weighting" => {
            policy(form, key, words("Weighting", "How Sincronia weighs one job against another."))
        }
        "policy.compression" => form.flag(
            key,
            words(
                "Compression",
                "Sends a quarter of a chunk, after a delay. Sincronia compresses all but rank 1.",
            ),
        ),
        "policy.compression_probability"
            if form.draft.get("policy.compression").is_none_or(|on| on != "true") =>
        {
            Html::default()
        }
        "policy.compression_probability" => {
            text("Probability", "The chance that each chunk is compressed, from 0 to 1.", "")
        }
        "network.mtu" => text("MTU", "The bytes in every packet, of which 82 are headers.", ""),
        "network.elements_per_packet" => {
            text("Elements per packet", "Gradient elements, of 4 bytes each.", "as many as fit")
        }
        "network.slots" => {
            text("Slots per job", "How many packets each host can have in flight.", "")
        }
        "network.switch_slots" => text(
            "Slots per switch",
            "The memory that jobs share. A job that gets none waits for some.",
            "no limit",
        ),
        "network.loss" => {
            text("Loss", "The chance that a packet is lost on one link, from 0 to 0.5.", "")
        }
        "network.timeout" => {
            text("Time-out", "How long a host waits for a result before it sends again.", "")
        }
        other => text(other, "", ""),
    }
}

fn jobs(form: &Form<'_>) -> Html {
    let (draft, input) = (&form.draft, &form.props.input);
    let has_generator = draft.get("workload.generate").is_some();
    let trace = input
        .trace
        .as_ref()
        .map(|trace| trace.name.clone())
        .or_else(|| draft.get("workload.trace"));
    let new_job = format!(
        "{{ name = \"job-{}\", model = \"vgg16\", gpus = 2, iterations = 10 }}",
        draft.count("jobs") + 1
    );
    let models: Vec<String> = model_names().into_iter().chain(draft.keys("models")).collect();
    html! {
        <>
            {cards(form, "jobs", |position, key| job(form, position, key, &models))}
            {trace.as_ref().map(|name| trace_card(form, name))}
            if has_generator { {generator(form)} }
            <div class="buttons">
                {add(form, "Job", "jobs", new_job)}
                if !has_generator {
                    <button onclick={form.setter("workload.generate", "{ jobs = 20 }")}>{icon(icons::PLUS)}{"Generator"}</button>
                }
                <OpenButton label="Load a trace" dispatch={form.props.dispatch.clone()} />
            </div>
            {form.text("workload.jitter", words("Jitter", "The standard deviation of compute times, as a share of the mean, such as 0.02."))}
        </>
    }
}

fn job(form: &Form<'_>, position: usize, key: &str, models: &[String]) -> Html {
    let text = |name: &str, words| form.text(&format!("{key}.{name}"), words);
    let name =
        form.draft.get(&format!("{key}.name")).unwrap_or_else(|| format!("job-{}", position + 1));
    let body = html! {
        <div class="columns">
            {text("name", words("Name", "Its random draws follow its name."))}
            {form.select(&format!("{key}.model"), words("Model", "Without one, a job only holds its GPUs for its duration.").or("none"), models.to_vec())}
            {text("gpus", words("GPUs", "The job's size."))}
            {text("iterations", words("Iterations", "The job's length, if it has a model.").or("–"))}
            {text("duration", words("Duration", "Its length if it has no iterations, such as 2 h. Neighbours can stretch it.").or("–"))}
            {text("submit", words("Submit at", "When it joins the queue."))}
            {text("estimate", words("Estimate", "What the scheduler is told of its length.").or("its length"))}
            {text("cpus", words("Cores", "For the whole job. It may have cores and no GPUs."))}
            {text("memory", words("Memory", "For the whole job, such as 64 GiB.").or("–"))}
            <div class="wide">{text("place", words("Place", "GPUs by host, such as { 0 = 4, 4 = 4 }.").or("by the placement policy"))}</div>
        </div>
    };
    card(
        form,
        key,
        html! { <>{swatch(position as u32)}{name}</> },
        Some(form.setter(key, "")),
        body,
    )
}

fn trace_card(form: &Form<'_>, name: &str) -> Html {
    let size = form
        .props
        .input
        .trace
        .as_ref()
        .map_or("not loaded".to_owned(), |trace| counted(trace.text.lines().count(), "line"));
    let body = html! {
        <>
            {form.text("workload.from", words("From", "Keeps the jobs submitted from this time on, such as 7 d."))}
            {form.text("workload.until", words("Until", "Keeps the jobs submitted before this time.").or("the end"))}
            {form.text("workload.multiply_load", words("Multiply load by", "At 2, the same jobs arrive twice as fast."))}
            {form.text("workload.first_jobs", words("First jobs", "Keeps only this many, in order of submission.").or("all"))}
            {form.text("workload.divide_iterations", words("Divide lengths by", "Divides each job's iterations and duration."))}
            {form.text("workload.multiply_gpus", words("Multiply GPUs by", "Makes every job larger."))}
            {form.flag("workload.submit_at_once", words("Submit at once", "Every job arrives at 0 s."))}
            {form.text("workload.columns", words("Columns", "Names the columns of any other table, such as { gpus = \"num_chips\" }.").or("recognised"))}
            {form.text("workload.units", words("Units", "What a column's bare numbers count, such as { submit = \"us\" }.").or("seconds"))}
            {form.text("workload.aliases", words("Model aliases", "Maps the trace's model names to known ones, such as { deepspeech2 = \"resnet50\" }.").or("none"))}
        </>
    };
    let onremove = on(&form.props.dispatch, || Action::RemoveTrace);
    card(
        form,
        "workload.trace",
        html! { <>{name.to_owned()}<small>{size}</small></> },
        Some(onremove),
        body,
    )
}

fn generator(form: &Form<'_>) -> Html {
    let text = |name: &str, words| form.text(&format!("workload.generate.{name}"), words);
    let body = html! {
        <div class="columns">
            {text("jobs", words("Jobs", "How many to draw."))}
            {text("shortest", words("Shortest", "Lengths are log-uniform between the shortest and the longest."))}
            {text("longest", words("Longest", "Lengths are log-uniform between the shortest and the longest."))}
            <div class="wide">{text("jobs_per_hour", words("Jobs per hour", "The mean rate of Poisson arrivals."))}</div>
            <div class="wide">{text("gpus", words("Size mix", "A weight for each number of GPUs, such as { 1 = 3, 8 = 1 }."))}</div>
            <div class="wide">{text("models", words("Model mix", "A weight for each model, such as { bert = 1, vgg16 = 2 }."))}</div>
        </div>
    };
    card(
        form,
        "workload.generate",
        html! { "Generated jobs" },
        Some(form.setter("workload.generate", "")),
        body,
    )
}
