//! The largest inputs that are accepted. `docs/limits.md` lists them for users.

use crate::base::units::Time;

pub const HOSTS: u64 = 1_000_000;
pub const GPUS: u64 = 16_000_000;
/// The largest amount of money or power that a scenario can state.
pub const PRICE: f64 = 1e9;
pub const JOBS_PER_GPU: u32 = 1_000;
pub const ORGANISATION_DEPTH: usize = 16;
pub const FORMULA_CHARACTERS: usize = 500;
pub const FORMULA_DEPTH: usize = 16;
pub const LEVELS: usize = 16;
pub const JOBS: u64 = 2_000_000;
/// The most failures that are drawn at random in one run.
pub const FAILURES: usize = 200_000;
/// The most restarts of one job in a row, with none of its work kept.
pub const FRUITLESS_RESTARTS: u32 = 100;
/// The most checkpoints of one job.
pub const CHECKPOINTS: u64 = 1_000_000;
/// Angel's messages hold a clock in 31 bits.
pub const CLOCK_TICKS: u64 = i32::MAX as u64;

// The limits of one federated job and its data.
pub const CLIENTS: u32 = 10_000_000;
pub const CLIENTS_AT_ONCE: u32 = 10_000;
pub const ROUNDS: u64 = 1_000_000;
/// The most clients in a row that leave before they can report, with buffering.
pub const FRUITLESS_SESSIONS: u32 = 100_000;
pub const DATA_CELLS: u32 = 50_000_000;
pub const FEATURES: u32 = 10_000;
pub const LABELS: u32 = 1_000;

pub const LAYERS: usize = 10_000;
/// The largest hidden size, feed-forward size and vocabulary of a transformer.
pub const WIDTH: u32 = 1_000_000;
pub const EXPERTS: u32 = 10_000;
pub const NVLINK_DOMAIN: u32 = 1_024;
/// The longest sequence of a transformer, and the largest batch of its job.
pub const SEQUENCE: u32 = 10_000_000;
/// The most passes that all of a pipeline's stages make in one step.
pub const PASSES: u64 = 2_000_000;
/// The most GPU types that state figures of their own.
pub const GPU_TYPES: usize = 100;
/// The most parallel links of one cable.
pub const LANES: u32 = 4_096;
pub const LAYER_PARAMETERS: u64 = 1_000_000_000_000;
pub const SLOTS: u64 = 1 << 20;
pub const MTU: u64 = 1 << 20;
/// The longest time that a scenario can state, and that one job can compute for.
pub const TIME: Time = Time::from_secs(100 * 365 * 86_400);
/// The clock's last instant, with room to spare under the event queue's 80 bits.
pub const CLOCK: Time = Time::from_secs(10_000 * 365 * 86_400);
/// The largest gzip file, once inflated.
pub const INFLATED_BYTES: u64 = 512 << 20;
/// The largest link or `.trainyard` file, once inflated.
pub const ENVELOPE_BYTES: usize = 256 << 20;
pub const SCRIPT_CHARACTERS: usize = 20_000;
/// The most steps in one call of a script's function. They take well under a second in a browser.
pub const SCRIPT_STEPS: u64 = 1_000_000;
/// The greatest depth of a script's calls within calls, and of its lists within lists.
pub const SCRIPT_DEPTH: usize = 16;
/// The most that a script can remember between calls.
pub const SCRIPT_MEMORY_BYTES: u64 = 64 << 20;
/// The most decisions whose printed text is kept, and the most characters that are kept of each.
pub const PRINTED_DECISIONS: usize = 1_000;
pub const PRINTED_CHARACTERS: usize = 1_000;
/// The most of a policy's timers that go off in a row with nothing running and no job left to arrive.
pub const IDLE_TIMERS: u32 = 10_000;
