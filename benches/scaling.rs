//! How time and memory grow at ten times the jobs, and at ten times the hosts, under every policy.
//!
//! With more jobs the run is longer. With more hosts the same jobs arrive ten times as fast, so that
//! the cluster is as busy. Any words after `--` pick the rows that have them all.

use std::time::Instant;

use trainyard::unstable::MENUS;
use trainyard::{Input, simulate};

/// These need a script, or a trace with recorded starts, or make jobs of another size altogether.
const LEFT_OUT: [&str; 3] = ["script", "recorded", "federated"];

const ROUNDS: usize = 3;

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    println!("{:40} {:>18} {:>15} {:>15}", "", "", "10x the jobs", "10x the hosts");
    println!("{:40} {:>8} {:>9}{}", "setting", "time", "heap", "    time    heap".repeat(2));
    for (key, has_network) in [
        ("policy.queue", false),
        ("policy.backfill", false),
        ("policy.placement", false),
        ("policy.sync", true),
        ("policy.collective", true),
        ("policy.traffic", true),
    ] {
        let menu = MENUS.iter().find(|menu| menu.key == key).expect("it has a menu");
        for name in menu.choices.iter().map(|it| it.name).filter(|name| !LEFT_OUT.contains(name)) {
            let setting = format!("{key} = '{name}'");
            if wanted.iter().all(|word| setting.contains(word)) {
                print_row(&setting, if has_network { training } else { queueing });
            }
        }
    }
}

fn print_row(setting: &str, scenario: fn(&str, u32, u32) -> String) {
    let inputs =
        [(1, 1), (10, 1), (1, 10)].map(|(jobs, hosts)| Input::new(scenario(setting, jobs, hosts)));
    let [base, more @ ..] = measure(&inputs);
    print!("{setting:40} {:6.3} s {:6.1} MB", base[0], base[1] / 1e6);
    for [time, memory] in more {
        print!(" {:7.1} {:7.1}", time / base[0], memory / base[1]);
    }
    println!();
}

/// 10,000 jobs keep 32 hosts about 80% busy.
fn queueing(setting: &str, jobs: u32, hosts: u32) -> String {
    let has_own = setting.contains("placement");
    let placement = if has_own { "" } else { "policy.placement = 'pack'" };
    format!(
        "{setting}\n{placement}
        network.fidelity = 'off'
        cluster.levels = [{{ children = 8 }}, {{ children = {} }}]
        [workload.generate]
        jobs = {}
        jobs_per_hour = {}
        gpus = {{ 2 = 8, 4 = 4, 8 = 2, 16 = 1 }}
        models = {{}}
        organisations = {{ a = 1, b = 2, c = 4 }}
        shortest = '5 min'
        longest = '4 h'",
        4 * hosts,
        10_000 * jobs,
        45 * hosts,
    )
}

/// 300 BERT jobs on random GPUs of 120 hosts. About ten run at once.
fn training(setting: &str, jobs: u32, hosts: u32) -> String {
    format!(
        "{setting}
        policy.placement = 'random-gpus'
        network.fidelity = 'fast'
        cluster.levels = [{{ children = 15 }}, {{ children = {} }}]
        [workload.generate]
        jobs = {}
        jobs_per_hour = {}
        gpus = {{ 1 = 1, 5 = 3, 16 = 1 }}
        models = {{ bert = 1 }}
        shortest = '5 min'
        longest = '1 h'",
        8 * hosts,
        300 * jobs,
        12 * hosts,
    )
}

/// Each input's least seconds, and its peak bytes. The inputs take turns, so that a slow spell of the
/// machine falls on all alike, and none runs in memory that it has just warmed.
fn measure(inputs: &[Input; 3]) -> [[f64; 2]; 3] {
    let mut least = [[f64::MAX; 2]; 3];
    for _ in 0..ROUNDS {
        for (input, least) in inputs.iter().zip(&mut least) {
            let start = Instant::now();
            let memory =
                allocation_counter::measure(|| drop(simulate(input).expect("it is sound")));
            *least = [least[0].min(start.elapsed().as_secs_f64()), memory.bytes_max as f64];
        }
    }
    least
}
