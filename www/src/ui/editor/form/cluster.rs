//! The cluster's hosts, switches and partitions.

use trainyard::unstable::{Choice, HARDWARE};
use yew::prelude::*;

use crate::state::Action;
use crate::ui::editor::field::{Control, Field, Form, field};
use crate::ui::on;
use crate::ui::parts::{button, described, element, text};

const HOSTS: &[Field] = &[
    field("gpu", "GPU type", "Picks the measured compute times of each model.")
        .with(Control::GpuType),
    field("gpus", "GPUs per host", "A job's GPUs on one host share that host's link."),
    field(
        "cpus",
        "Cores per host",
        "Limits the jobs that ask for cores. With cores, a host can have 0 GPUs.",
    )
    .or("no limit")
    .rare(),
    field("memory", "Memory per host", "Limits the jobs that ask for memory, such as 512 GiB.")
        .or("no limit")
        .rare(),
    field("jobs_per_gpu", "Jobs per GPU", "How many jobs can share one GPU.").rare(),
    field("rails", "Rails", "Each of a host's network cards has its own switch in the rack.")
        .with(Control::Flag)
        .rare(),
    field(
        "fill_gpus_in_order",
        "Fill GPUs in order",
        "A job takes the lowest-numbered shared GPUs with room, and not the least busy.",
    )
    .with(Control::Flag)
    .rare(),
];

const CHILDREN: &str =
    "How many are under each switch of this level. A list, such as [4, 6], makes them uneven.";
const BANDWIDTH: Field = field(
    "bandwidth",
    "Bandwidth",
    "Of the link to each child, in each direction, such as 100 Gbps.",
);
const DELAY: Field = field("delay", "Delay", "Of the link to each child, such as 1 us.");
const LINKS: Field = field(
    "links",
    "Links",
    "Side by side from each child, each with that bandwidth. A host's are its network cards.",
)
.rare();
const RACK: &[Field] = &[field("children", "Hosts", CHILDREN), BANDWIDTH, DELAY, LINKS];
const UPPER_LEVEL: &[Field] = &[field("children", "Switches", CHILDREN), BANDWIDTH, DELAY, LINKS];

const GROUP: &[Field] = &[
    field("first", "First host", "Hosts are numbered from 0, rack by rack."),
    field("last", "Last host", "The last host of the group.").or("same"),
    field("gpus", "GPUs", "On each of these hosts.").or("usual"),
    field("gpu", "GPU type", "On these hosts.").with(Control::GpuType).or("usual").rare(),
    field("cpus", "Cores", "On each of these hosts.").or("usual").rare(),
    field("memory", "Memory", "On each of these hosts, such as 512 GiB.").or("usual").rare(),
    field(
        "usable_gpus",
        "Usable GPUs",
        "The GPUs that jobs may have, counted from 0, such as [0, 1, 3].",
    )
    .or("all")
    .rare(),
    field("jobs_per_gpu", "Jobs per GPU", "How many jobs can share one GPU of these hosts.")
        .or("usual")
        .rare(),
];

const PARTITION: &[Field] = &[
    field("name", "Name", "A job that names this partition keeps to its hosts.").or("–"),
    field("time_limit", "Time limit", "The longest estimate that it accepts, such as 4 h.")
        .or("none"),
    field("hosts", "Hosts", "Ranges of hosts, such as [{ first = 0, last = 1 }, { first = 7 }].")
        .or("all")
        .wide(),
];

pub fn view(form: &Form<'_>) -> Vec<Html> {
    let level_name = |position: usize| {
        form.draft.effective(&format!("cluster.levels.{position}.name")).unwrap_or_default()
    };
    let level = |position: usize, key: &str| {
        let (joined, fields) = match position.checked_sub(1) {
            None => ("joins hosts".to_owned(), RACK),
            Some(below) => (format!("joins {} switches", level_name(below)), UPPER_LEVEL),
        };
        let onremove = (form.draft.count("cluster.levels") > 1).then(|| form.setter(key, ""));
        form.card(key, level_name(position).into(), &joined, onremove, form.columns(key, fields))
    };
    let buttons = vec![
        form.adder("Level", "cluster.levels", "{ name = \"spine\", children = 2 }".to_owned()),
        form.adder("Different hosts", "cluster.hosts", "{ first = 0, gpu = \"v100\" }".to_owned()),
        form.adder(
            "Partition",
            "partitions",
            format!(
                "{{ name = \"{}\", hosts = [{{ first = 0, last = 0 }}] }}",
                form.new_name("partitions", "partition")
            ),
        ),
    ];
    vec![
        presets(form),
        form.rows("cluster", HOSTS),
        form.cards("cluster.levels", &level),
        form.cards("cluster.hosts", &|_, key| form.entry(key, "Different hosts".into(), "", GROUP)),
        form.cards("partitions", &|_, key| {
            form.entry(key, form.name_of(key).into(), "partition", PARTITION)
        }),
        element("div", "buttons", buttons),
    ]
}

fn presets(form: &Form<'_>) -> Html {
    let mut parts = vec![text("span", "", "Hardware preset")];
    for &Choice { name, summary, .. } in HARDWARE.choices {
        let choose = on(&form.props.dispatch, move || Action::Try {
            edit: Box::new(move |draft| draft.use_hardware(name)),
            note: format!("The cluster is now {summary}"),
        });
        parts.push(described("span", "", summary, vec![button(name, choose)]));
    }
    element("div", "buttons presets", parts)
}
