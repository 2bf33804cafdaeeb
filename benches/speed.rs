//! The engine's speed and memory. `docs/performance.md` explains the figures.

mod cases;

use cases::{CASES, DEEPSEEK_STEP, deepseek_for_54_days, input, quickest};
use trainyard::unstable::{Figure, Goal, Search, Trials, Trim, gather, measure as figures};
use trainyard::{Input, Simulation, simulate};

fn main() {
    println!("case          fidelity   simulation   times the original's recorded time");
    for (name, scenario, original_s) in CASES {
        for fidelity in ["packet", "flow"] {
            let seconds = quickest(&input(scenario, fidelity));
            println!(
                "{name:13} {fidelity:8} {:9.3} ms   {:.0}",
                1e3 * seconds,
                original_s / seconds
            );
        }
    }

    println!("\nten times the iterations   time   peak memory   allocations");
    let (_, scenario, _) = CASES[1];
    for fidelity in ["packet", "flow"] {
        let longer = scenario.replace(", submit", "0, submit");
        let [short, long] = [scenario, &longer].map(|scenario| measure(&input(scenario, fidelity)));
        let [time, memory, allocations] =
            std::array::from_fn(|figure| long[figure] / short[figure]);
        println!(
            "{fidelity:24} {time:5.1}x {memory:12.2}x {allocations:12.2}x   (peak {:.0} kB)",
            long[1] / 1e3
        );
    }

    println!("\n500,000 jobs      easy     slurm   ratio");
    for (load, gap_s) in [("70% busy", 45), ("90% busy", 35)] {
        let [easy, slurm] = ["easy", "slurm"].map(|queue| quickest(&months_of_jobs(queue, gap_s)));
        println!("{load:14} {easy:5.1} s {slurm:7.1} s {:7.1}", slurm / easy);
    }

    println!("\na search for layouts     time   layouts ranked");
    for (name, scenario) in [
        ("Llama 3 70B", include_str!("../examples/best-layout.toml")),
        ("DeepSeek-V3", DEEPSEEK_STEP),
    ] {
        let (seconds, ranked) = search_layouts(&Input::new(scenario));
        println!("{name:20} {seconds:7.3} s {ranked:9}");
    }

    println!("\nlarge jobs               time   peak memory");
    for (name, scenario) in [
        ("a step of DeepSeek-V3", DEEPSEEK_STEP),
        ("54 days of it", &deepseek_for_54_days()),
        ("llama-54-days", include_str!("../examples/llama-54-days.toml")),
        ("federated-million", include_str!("../examples/federated-million.toml")),
    ] {
        let [time, memory, _] = measure(&Input::new(scenario));
        println!("{name:20} {time:7.3} s {:8.1} MB", memory / 1e6);
    }
}

/// 500,000 jobs of 200 users in 20 accounts, one every `gap_s` on 1,000 hosts. Their sizes, lengths
/// and time limits follow evenly spread sequences.
fn months_of_jobs(queue: &str, gap_s: u32) -> Input {
    let rows = (0..500_000u32).map(|job| {
        let [size, length, slack, user] =
            [2.0, 3.0, 5.0, 7.0].map(|prime: f64| (f64::from(job) * prime.sqrt()).fract());
        let gpus = [1, 1, 1, 1, 2, 2, 4, 8, 8, 16, 32, 64][(12.0 * size) as usize];
        let (seconds, user) = (60.0 * 2880f64.powf(length), (200.0 * user * user) as u32);
        // Jobs arrive in the first two thirds of each day, so that a queue builds up and drains.
        let arrival = gap_s * job;
        let submit = arrival - arrival % 86_400 / 3;
        let limit = seconds * (1.0 + 3.0 * slack);
        format!("{submit},{gpus},{seconds:.0},{limit:.0},u{user},a{}\n", user % 20)
    });
    let placement = if queue == "slurm" { "slurm" } else { "pack" };
    let scenario = format!(
        "cluster.levels = [{{ children = 25 }}, {{ children = 40 }}]
        network.fidelity = 'off'
        policy = {{ queue = '{queue}', placement = '{placement}' }}"
    );
    let header = "submit,gpus,duration,estimate,user,organisation\n".to_owned();
    Input::new(scenario).with_trace("jobs.csv", header + &rows.collect::<String>())
}

/// The seconds of a whole search on one core, and the layouts that it ranks.
fn search_layouts(input: &Input) -> (f64, usize) {
    let began = std::time::Instant::now();
    let search = Search { has_layouts: true, ..Search::new(Goal::maximise(Figure::Tokens)) };
    let mut trials = Trials::new(search.clone(), search.candidates(input).expect("it has layouts"));
    while let Some(&trial) = trials.wanted().first() {
        let result = trials.input(input, trial).and_then(|input| {
            let mut simulation = Simulation::new(&input)?;
            while simulation.advance() {}
            let ended = gather(&mut simulation);
            Ok(figures(&ended, Trim::default()))
        });
        trials.record(trial, result);
    }
    (began.elapsed().as_secs_f64(), trials.candidates.layouts_considered)
}

/// Seconds, peak bytes and allocations.
fn measure(input: &Input) -> [f64; 3] {
    let memory = allocation_counter::measure(|| drop(simulate(input)));
    [quickest(input), memory.bytes_max as f64, memory.count_total as f64]
}
