//! What a run's figures rest on: its fidelity's error, what its policy knew, and its assumptions.

use super::Unit;
use crate::base::units::{Time, share};
use crate::base::words::percent;
use crate::report::{JobReport, JobRows};
use crate::scheduler::Foresight;
use crate::sim::{Fidelity, Gathered, Plan};

/// The worst errors of `flow` against packets, as `docs/experiments.md` lists them.
const ALONE: f64 = 0.000_3;
const SHARING: f64 = 0.02;
const SINCRONIA: f64 = 0.16;
const SMALL_TENSORS_ALONE: f64 = 0.044;
const SMALL_TENSORS: f64 = 0.23;
const SMALL_TENSORS_UNDER_SINCRONIA: f64 = 0.49;
/// The largest mean error of `fast` against `flow`, from `docs/validation.md`.
const FAST: f64 = 0.042;
/// A tensor is small up to this many slot windows.
const FEW_WINDOWS: u64 = 5;

/// The share by which the fidelity may have put running times off.
pub(super) fn fidelity_error(run: &Gathered<'_>, detailed: &[(usize, JobReport)]) -> f64 {
    let (plan, report, jobs) = (run.plan, &run.report, &run.report.jobs.figures);
    if report.links.is_empty() || matches!(plan.fidelity, Fidelity::Packet | Fidelity::Off) {
        return 0.0;
    }
    let is_contended = jobs.iter().any(|job| job.time_s.contention > 0.0);
    let of_flow =
        match (has_small_tensors(plan, &report.jobs), plan.settings.collective.is_ranked()) {
            (false, _) if !is_contended => ALONE,
            (true, _) if !is_contended => SMALL_TENSORS_ALONE,
            (false, false) => SHARING,
            (false, true) => SINCRONIA,
            (true, false) => SMALL_TENSORS,
            (true, true) => SMALL_TENSORS_UNDER_SINCRONIA,
        };
    if plan.fidelity == Fidelity::Flow {
        return of_flow;
    }
    let doubt = detailed.iter().fold(0.0, |doubt, (_, job)| doubt + job.uncertainty_s);
    let running = jobs.iter().map(|job| job.time_s.running()).sum();
    of_flow + share(doubt, running).max(if is_contended { FAST } else { 0.0 })
}

/// Whether a SwitchML job trains one of the scenario's own models, all of whose tensors are small.
fn has_small_tensors(plan: &Plan, jobs: &JobRows<'_>) -> bool {
    if plan.scenario.models.is_empty() {
        return false;
    }
    let protocol = plan.settings.protocol;
    let jobs = jobs.training().filter(|(_, job)| job.sync.as_deref() == Some("switchml"));
    jobs.filter_map(|(_, job)| plan.scenario.models.get(job.model.as_ref()?)).any(|model| {
        let few = FEW_WINDOWS * u64::from(protocol.slots);
        model.layers.iter().all(|layer| protocol.packets(layer.parameters) <= few)
    })
}

/// How the queue policy came to know true durations, if it did.
pub(super) fn foreknowledge(plan: &Plan, foresight: Foresight) -> Option<&'static str> {
    match foresight {
        Foresight::Truth => {
            Some("The queue policy knows true durations, which no real scheduler does.")
        }
        Foresight::Estimates if plan.jobs.iter().any(|job| job.estimate.is_none()) => Some(
            "The queue policy reads estimates, and is told the true duration of a job that has none.",
        ),
        _ => None,
    }
}

/// What the run's cost and energy rest on, if it has prices.
fn prices(plan: &Plan) -> Vec<String> {
    let cost = &plan.scenario.cost;
    let money = |amount: f64| Unit::Money.show_in(amount, &cost.currency);
    let of_types = cost.gpus.iter().filter_map(|(name, gpu)| {
        let terms = gpu.price.map(|price| format!("is rented at {} an hour", money(price)));
        let terms = terms.or(gpu.purchase.map(|purchase| {
            format!(
                "is bought for {} and written off over {} years, with electricity at {} a kWh",
                money(purchase),
                cost.write_off_years,
                money(cost.electricity)
            )
        }));
        Some(format!("Each {} GPU {}.", name.to_uppercase(), terms?))
    });
    let mut all: Vec<String> = of_types.collect();
    let usual = match (plan.cluster.total_gpus(), all.is_empty()) {
        (0, _) => "core",
        (_, true) => "GPU",
        (_, false) => "other GPU",
    };
    let has_own = |name: &&str| plan.scenario.gpu_cost(name).is_priced();
    let is_unused = usual != "core" && plan.cluster.gpu_names().iter().all(has_own);
    all.extend(cost.price.map(|price| match is_unused {
        true => format!("The price of {} is not used, since every type has its own.", money(price)),
        false => format!("Each {usual} is rented at {} an hour.", money(price)),
    }));
    if cost.has_prices() {
        all.push("Cost is that of the whole cluster, busy or not, until the last job ends.".into());
        all.push(format!(
            "A GPU draws its full power while a job holds it, the rest of a host draws {} W, and cooling and losses add {}.",
            cost.host_watts,
            percent(cost.overhead - 1.0)
        ));
    }
    all
}

/// The assumptions of a run that its report's warnings do not state.
pub(super) fn assumptions(
    &Gathered { plan, foresight, ref report, .. }: &Gathered<'_>,
    detailed: &[(usize, JobReport)],
    error: f64,
) -> Vec<String> {
    let (scenario, jobs) = (&plan.scenario, &report.jobs.figures);
    let is_off = plan.fidelity == Fidelity::Off;
    let trains = !is_off && report.jobs.training().any(|(_, job)| job.model.is_some());
    let is_silent =
        !is_off && report.jobs.iter().any(|job| job.model.is_none() && job.federated.is_none());
    let is_preemption_free =
        scenario.policy.preemption_cost == Time::ZERO && jobs.iter().any(|job| job.preemptions > 0);
    let stated = [
        (
            foresight == Foresight::Distribution,
            "The queue policy knows how the run's own job lengths are spread.",
        ),
        (is_off, "There is no network: jobs take their recorded or compute-only time."),
        (is_silent, "Jobs without a model send nothing, wherever they are placed."),
        (trains && scenario.workload.jitter == 0.0, "Compute times do not vary."),
        (
            detailed.iter().any(|(_, job)| job.transformer.is_some()),
            "Transformers compute at the rates of their software stacks, which are fitted to measured runs.",
        ),
        (
            scenario.jobs.iter().any(|job| job.sync.is_some() && job.model.is_some()),
            "Jobs that state their own `sync` do not follow `policy.sync`.",
        ),
        (
            scenario.workload.recorded_on.is_none()
                && plan.jobs.iter().any(|job| job.gpus > 0 && job.work.is_timed()),
            "Jobs with a stated duration take as long on any type of GPU.",
        ),
        (is_preemption_free, "Preempting and resuming a job cost nothing."),
        (scenario.failures.is_empty(), "Nothing fails."),
        (jobs.len() > scenario.jobs.len(), "Jobs arrive at set times, however long the queue is."),
    ];
    let stated = stated.into_iter().filter_map(|(holds, text)| holds.then_some(text));
    let mut all: Vec<String> =
        foreknowledge(plan, foresight).into_iter().chain(stated).map(Into::into).collect();
    all.extend(prices(plan));
    if error > ALONE {
        all.push(format!(
            "At `{}` fidelity, running times may be off by {:.0}%.",
            report.fidelity,
            (100.0 * error).max(1.0)
        ));
    }
    all
}
