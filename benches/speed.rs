//! The engine's speed and memory. `docs/performance.md` explains the figures.

mod cases;

use cases::{CASES, input, quickest};
use trainyard::{Input, simulate};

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
}

/// Seconds, peak bytes and allocations.
fn measure(input: &Input) -> [f64; 3] {
    let memory = allocation_counter::measure(|| drop(simulate(input)));
    [quickest(input), memory.bytes_max as f64, memory.count_total as f64]
}
