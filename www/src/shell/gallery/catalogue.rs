//! The question that each example answers, and the view that shows the answer.

use Opening::{Cheapest, Compare, Job, Layouts, Sweep, View};

use crate::results::Tab;

#[derive(Clone, Copy)]
pub enum Opening {
    View(Tab),
    /// A tab, with the job at this position selected.
    Job(Tab, u32),
    /// The baseline's name, and each variant's name and its `KEY=VALUE`s, with spaces between.
    Compare(&'static str, &'static [(&'static str, &'static str)]),
    /// The mean step over these axes.
    Sweep([&'static str; 2]),
    /// A search for the fastest layout.
    Layouts,
    /// A search for the cheapest change that meets this requirement.
    Cheapest(&'static str),
}

/// An example's file without `.toml`, how it opens, and its question.
pub type Entry = (&'static str, Opening, &'static str);

pub const SECTIONS: [(&str, &[Entry]); 7] = [
    (
        "Start with a question",
        &[
            ("shared-uplink", View(Tab::Timeline), "Which neighbour slows my job?"),
            ("borrowing", View(Tab::Fairness), "What if teams could borrow idle GPUs?"),
            ("placement", Job(Tab::Timeline, 185), "Why did this job wait beside idle GPUs?"),
            (
                "gpus-or-spine",
                Compare("1 uplink", &[("8 uplinks", "cluster.levels.1.links=8")]),
                "Do twice the GPUs help, or do the uplinks hold them back?",
            ),
            (
                "busy-cluster",
                Compare(
                    "round-robin",
                    &[
                        ("random", "policy.placement=random"),
                        ("pack", "policy.placement=pack"),
                        ("topology", "policy.placement=topology"),
                    ],
                ),
                "Does my policy still win once the network counts?",
            ),
            (
                "which-sync",
                Sweep(["jobs.0.gpus=2,4,8,16,32", "policy.sync=switchml,ring,parameter-server"]),
                "When does SwitchML beat a ring or parameter servers?",
            ),
            ("straggler", View(Tab::Workers), "How do BSP, SSP and ASP handle a straggler?"),
            (
                "federated-rounds",
                View(Tab::Federated),
                "Which rule for ending a round learns soonest?",
            ),
        ],
    ),
    (
        "Ask for the best",
        &[
            (
                "cheapest-change",
                Cheapest("p95_wait_s <= 4 h"),
                "What is the cheapest way to cut the waits?",
            ),
            ("best-layout", Layouts, "Which layout trains Llama 3 70B fastest?"),
        ],
    ),
    (
        "Policies, and your own",
        &[
            (
                "ten-lines",
                Compare(
                    "the script",
                    &[
                        ("in order of arrival", "policy.queue=fifo"),
                        ("shortest first", "policy.queue=sjf"),
                    ],
                ),
                "Can ten lines beat the usual schedulers?",
            ),
            ("interleave", View(Tab::Iterations), "Can two jobs learn to take turns on a link?"),
            (
                "crux",
                Compare("equal shares", &[("Crux", "policy.traffic=crux")]),
                "Whose traffic should go first, to keep most GPUs busy?",
            ),
            (
                "las-network",
                Compare(
                    "first fit",
                    &[
                        ("LAS", "policy.queue=las"),
                        ("first fit, no network", "network.fidelity=off"),
                        ("LAS, no network", "policy.queue=las network.fidelity=off"),
                    ],
                ),
                "Is preempting long jobs worth scattering them?",
            ),
        ],
    ),
    (
        "Queues and quotas",
        &[
            (
                "backfill",
                View(Tab::Timeline),
                "Can short jobs go first without delaying a large one?",
            ),
            (
                "capacity",
                Compare(
                    "as it is",
                    &[("4 more hosts", "hosts=+4"), ("backfill", "policy.backfill=easy")],
                ),
                "What would cut this week's waits?",
            ),
            ("slurm-replay", View(Tab::Match), "Does a replay match what a real Slurm did?"),
            ("fair-share", View(Tab::Fairness), "Does the busiest team crowd the others out?"),
            (
                "budgets",
                View(Tab::Fairness),
                "What happens when a team has spent its week's GPU-hours?",
            ),
            ("partitions", View(Tab::Hosts), "Should notebooks have a host of their own?"),
            (
                "preemption",
                Compare("las", &[("fifo", "policy.queue=fifo"), ("srtf", "policy.queue=srtf")]),
                "Is stopping long jobs worth their restarts?",
            ),
            ("small-trace", View(Tab::Timeline), "How would my own jobs fare?"),
            ("month", View(Tab::Waits), "What does contention cost over a month?"),
        ],
    ),
    (
        "Language models and failures",
        &[
            (
                "megatron-1t",
                View(Tab::Transformers),
                "Where does a step of a 64-stage pipeline go?",
            ),
            (
                "two-llms",
                Compare(
                    "ECMP, at random",
                    &[
                        ("no collisions", "network.routing=ideal"),
                        ("packed", "policy.placement=pack"),
                    ],
                ),
                "What do shared uplinks and ECMP collisions cost?",
            ),
            ("deepseek-gb200", View(Tab::Transformers), "Where does a step with 256 experts go?"),
            ("long-context", View(Tab::Transformers), "What does a sequence of 128K tokens cost?"),
            (
                "two-mixtures",
                Compare("at random", &[("packed", "policy.placement=pack")]),
                "How much do two jobs' all-to-alls slow each other?",
            ),
            ("calibration", View(Tab::Timeline), "How near are my own measured steps?"),
            ("llama-54-days", View(Tab::Timeline), "How much of a long run is lost to failures?"),
            ("checkpoints", View(Tab::Timeline), "How often should a job save?"),
            (
                "worker-dies",
                View(Tab::Workers),
                "What do the others do while a worker is replaced?",
            ),
        ],
    ),
    (
        "Networks and collectives",
        &[
            ("three-ways", View(Tab::Training), "What does each way of exchanging gradients cost?"),
            ("scaling", View(Tab::Training), "How far from ideal is the speed-up?"),
            (
                "bytescheduler",
                Compare("bytescheduler", &[("none", "policy.collective=none")]),
                "Does the order of gradients matter?",
            ),
            ("sincronia", View(Tab::Timeline), "Whose gradients should go first?"),
            (
                "noisy-benchmark",
                View(Tab::Timeline),
                "What does an all-to-all measure on a busy cluster?",
            ),
            ("nccl-tests", View(Tab::Jobs), "What should nccl-tests give on this cluster?"),
            ("too-few-slots", View(Tab::Network), "What happens when a switch runs out of memory?"),
            ("packet-loss", View(Tab::Packets), "How does aggregation recover a lost packet?"),
            (
                "uneven-cluster",
                Compare("mixed GPUs", &[("all new GPUs", "cluster.hosts.0.gpu=a100")]),
                "What do mixed racks and GPUs cost?",
            ),
        ],
    ),
    (
        "Federated learning",
        &[
            (
                "federated-digits",
                View(Tab::Federated),
                "How soon does a model learn from data that stays on phones?",
            ),
            ("federated-skew", View(Tab::Federated), "What if each phone sees only a few labels?"),
            (
                "federated-million",
                View(Tab::Federated),
                "How long is a round when most phones are offline?",
            ),
        ],
    ),
];
