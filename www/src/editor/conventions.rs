//! What the form adds to the schema: which keys to show first, what to call them, and what a new
//! entry starts as. A key that is in none of these tables still gets its control, under More.

use trainyard::unstable::{Draft, Stack, is_transformer};

use super::form::Form;
use crate::state::is_federated;
use crate::words::capitalised;

/// The scenario's own keys, by section. Any other has a section to itself.
pub const SECTIONS: [(&str, &[&str]); 7] = [
    ("Cluster", &["cluster", "partitions", "reservations", "gpu_types"]),
    ("Policies", &["policy"]),
    ("Organisations", &["organisations", "qos"]),
    ("Jobs", &["jobs", "transformers", "stacks", "models", "workload"]),
    ("Failures", &["failures", "recovery"]),
    ("Network", &["network"]),
    ("Cost", &["cost"]),
];

/// The keys of each table that show whether or not they are stated.
const COMMON: [(&str, &str); 29] = [
    ("cost", "currency price gpus"),
    ("cost.gpus.NAME", "price purchase"),
    ("cluster", "gpu gpus levels hosts"),
    ("cluster.levels.N", "children bandwidth"),
    ("cluster.hosts.N", "first last gpus"),
    ("gpu_types.NAME", "like tflops memory"),
    ("partitions.N", "name time_limit hosts"),
    ("partitions.N.hosts.N", "first last"),
    ("organisations.N", "name parent weight guarantee borrowing_limit reclaim"),
    ("organisations.N.users.N", "name weight"),
    ("qos.N", "name priority preempts"),
    ("reservations.N", "name hosts from until drain"),
    ("network", "fidelity"),
    ("policy", "queue placement traffic sync collective"),
    ("workload", "jitter generate mix"),
    ("workload.generate", "jobs jobs_per_hour gpus models organisations shortest longest"),
    ("workload.mix.N", "from_gpus models"),
    ("failures.N", "kind at every lasts"),
    ("recovery", "checkpoint_every checkpoint_time restart_time"),
    ("models.NAME", "layers"),
    ("models.NAME.layers.N", "parameters forward backward"),
    ("stacks.NAME", "speed"),
    ("transformers.NAME", "layers hidden sequence"),
    ("jobs.N", "name model gpus iterations duration submit"),
    ("jobs.N.collective", "kind size"),
    (
        "jobs.N.federated",
        "clients rounds per_round data split learning_rate target_accuracy classes",
    ),
    ("jobs.N.federated.classes.N", "share batch_time dropout"),
    ("jobs.N.parameter_server", "servers dedicated"),
    ("jobs.N.transformer", "batch precision recomputation tensor pipeline sharding stack"),
];

/// Whether the key `name` of the table at `table`, whose pattern is `pattern`, shows unasked.
pub fn is_common(form: &Form, table: &str, pattern: &str, name: &str) -> bool {
    let draft = &form.draft;
    let stated = |name: &str| draft.get(&format!("{table}.{name}"));
    match (pattern, name) {
        ("workload", "from" | "until" | "first_jobs" | "multiply_load") => {
            stated("trace").is_some()
        }
        ("network", "routing") => values(draft, "cluster.levels", "links").next().is_some(),
        ("policy", "quota_period") => draft.count("organisations") > 0,
        ("jobs.N", "federated") => is_federated(draft, table),
        ("jobs.N", "transformer" | "tokens" | "measured_step") => {
            !is_federated(draft, table)
                && stated("model").is_some_and(|it| is_transformer(draft, &it))
        }
        ("jobs.N", "staleness" | "parameter_server") => {
            let sync = stated("sync").or_else(|| draft.get("policy.sync"));
            sync.as_deref() == Some("parameter-server") && stated("model").is_some()
        }
        _ => {
            COMMON.iter().any(|(of, names)| *of == pattern && names.split(' ').any(|it| it == name))
        }
    }
}

/// What a control, a table or a list is called.
pub fn label(pattern: &str) -> String {
    let own = match pattern {
        "cluster.gpus" => "GPUs per host",
        "cluster.cpus" => "Cores per host",
        "cluster.memory" => "Memory per host",
        "cluster.gpu" | "cluster.hosts.N.gpu" | "jobs.N.gpu" => "GPU type",
        "cluster.hosts" => "Different hosts",
        "cost.price" | "cost.gpus.NAME.price" => "Rent per GPU-hour",
        "cost.gpus" => "By GPU type",
        "organisations.N.borrowing_limit" => "May borrow",
        "workload.generate" => "Generated jobs",
        "workload.generate.gpus" => "Size mix",
        "workload.only" => "Only the jobs of",
        "workload.mix" => "Assumed models",
        "jobs.N.submit" => "Submit at",
        "jobs.N.transformer" => "Parallelism",
        "jobs.N.federated.rounds" => "Round ends with",
        "jobs.N.federated.target_accuracy" => "Target",
        _ => "",
    };
    if !own.is_empty() {
        return own.to_owned();
    }
    let words = pattern.rsplit('.').next().unwrap_or(pattern).split('_').map(|word| match word {
        "gpu" => "GPU",
        "gpus" => "GPUs",
        "cpu" => "core",
        "cpus" => "cores",
        "ram" => "GiB",
        "kv" => "KV",
        "qos" => "QOS",
        "mtu" => "MTU",
        "mtp" => "MTP",
        "nvlink" => "NVLink",
        "tflops" => "TFLOP/s",
        other => other,
    });
    capitalised(&words.collect::<Vec<_>>().join(" "))
}

/// A list or an optional table, a button's label, and what the button adds. `#` stands for a number
/// that makes the name new.
const TEMPLATES: [(&str, &str, &str); 24] = [
    ("cost.gpus", "Price of a type", "{ price = 2.0 }"),
    ("cluster.levels", "Level", r#"{ name = "spine", children = 2 }"#),
    ("cluster.hosts", "Different hosts", r#"{ first = 0, gpu = "v100" }"#),
    ("partitions", "Partition", r#"{ name = "partition-#", hosts = [{ first = 0, last = 0 }] }"#),
    ("partitions.N.hosts", "Range of hosts", "{ first = 0, last = 0 }"),
    (
        "reservations",
        "Reservation",
        r#"{ name = "reservation-#", hosts = [{ first = 0, last = 0 }] }"#,
    ),
    ("reservations.N.hosts", "Range of hosts", "{ first = 0, last = 0 }"),
    ("qos", "QOS", r#"{ name = "qos-#" }"#),
    ("organisations.N.users", "User", r#"{ name = "user-#" }"#),
    ("gpu_types", "GPU type", r#"{ like = "a100" }"#),
    ("organisations", "Organisation", r#"{ name = "team-#" }"#),
    ("jobs", "Job", r#"{ name = "job-#", model = "vgg16", gpus = 2, iterations = 10 }"#),
    (
        "jobs",
        "Federated job",
        r#"{ name = "job-#", sync = "federated", cpus = 4, iterations = 50, federated = { data = "digits" } }"#,
    ),
    (
        "jobs",
        "Collective",
        r#"{ name = "job-#", gpus = 16, iterations = 20, collective = { kind = "all-reduce" } }"#,
    ),
    ("jobs.N.federated.classes", "Class of clients", r#"{ name = "class-#" }"#),
    ("stacks", "Software stack", "{}"),
    ("transformers.NAME.latent", "Latent attention", "{}"),
    ("transformers", "Transformer shape", "{ layers = 24, hidden = 2048 }"),
    (
        "models",
        "Model",
        r#"{ layers = [{ parameters = 1_000_000, forward = "1 ms", backward = "2 ms" }] }"#,
    ),
    (
        "models.NAME.layers",
        "Layer",
        r#"{ parameters = 1_000_000, forward = "1 ms", backward = "2 ms" }"#,
    ),
    ("workload.generate", "Generator", "{ jobs = 20 }"),
    ("workload.mix", "Assumed models", "{ models = { bert = 1, resnet50 = 1 } }"),
    ("failures", "Failure", r#"{ kind = "dead-host", host = 0, at = "1 s", lasts = "1 s" }"#),
    (
        "failures",
        "Random failures",
        r#"{ kind = "dead-host", every = "6000 h", lasts = "30 min" }"#,
    ),
];

/// Each button's label and template. The first label is also what an entry without a name is called.
pub fn templates(pattern: &str) -> Vec<(String, &'static str)> {
    let own = TEMPLATES.iter().filter(|(of, ..)| *of == pattern);
    let own: Vec<_> = own.map(|(_, label, template)| ((*label).to_owned(), *template)).collect();
    if own.is_empty() { vec![(label(pattern), "{}")] } else { own }
}

/// The names that the key at `key` can take besides its registered choices, if it names something.
pub fn known_names(form: &Form, key: &str, pattern: &str) -> Option<Vec<String>> {
    let draft = &form.draft;
    Some(match pattern {
        "cluster.gpu" | "cluster.hosts.N.gpu" => draft.keys("gpu_types"),
        "jobs.N.model" => {
            [form.props.model_names.clone(), draft.keys("models"), draft.keys("transformers")]
                .concat()
        }
        "jobs.N.transformer.stack" => Stack::built_in_names()
            .map(String::from)
            .into_iter()
            .chain(draft.keys("stacks"))
            .collect(),
        "jobs.N.partition" => values(draft, "partitions", "name").collect(),
        "jobs.N.qos" | "partitions.N.qos" => values(draft, "qos", "name").collect(),
        "jobs.N.reservation" => values(draft, "reservations", "name").collect(),
        "organisations.N.parent" => {
            let own = draft.get(&key.replace("parent", "name"));
            values(draft, "organisations", "name")
                .filter(|it| Some(it) != own.as_ref() && it != "*")
                .collect()
        }
        "jobs.N.federated.data" => {
            let file = form.props.input.data.iter().map(|file| file.name.clone());
            ["digits", "synthetic"].map(String::from).into_iter().chain(file).collect()
        }
        _ => return None,
    })
}

/// What the entries of `list` state for `name`.
pub fn values(draft: &Draft, list: &str, name: &str) -> impl Iterator<Item = String> {
    (0..draft.count(list))
        .filter_map(move |position| draft.get(&format!("{list}.{position}.{name}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::editor::schema::Setting;

    #[test]
    fn every_key_that_is_named_here_exists() {
        let common = COMMON
            .iter()
            .flat_map(|(table, names)| names.split(' ').map(move |it| format!("{table}.{it}")));
        let sections = SECTIONS.iter().flat_map(|(_, keys)| *keys);
        let others =
            sections.chain(TEMPLATES.iter().map(|(key, ..)| key)).map(|key| (*key).to_owned());
        for key in common.chain(others) {
            assert!(Setting::of(&key).is_some(), "{key}");
        }
    }
}
