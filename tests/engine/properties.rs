//! Invariants of random scenarios that mix every feature.

use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use trainyard::unstable::{self, Layout, MENUS, Recording, Watch};
use trainyard::{HostShare, Input, JobReport, JobState, Report, Simulation, WaitReason};

fn any_of(key: &str) -> impl Strategy<Value = &'static str> + use<> {
    let menu = MENUS.iter().find(|menu| menu.key == key).unwrap();
    select(menu.choices.iter().map(|choice| choice.name).collect::<Vec<_>>())
}

fn cluster() -> impl Strategy<Value = String> {
    let links = select(&[(1, 1, false), (1, 1, false), (2, 3, false), (2, 4, true)][..]);
    (vec(1..4u32, 1..4), 1..4u32, select(&[10, 25, 100][..]), 0..4u32, 1..5u32, 1..3u32, links).prop_map(|(racks, gpus, uplink, delay, first_gpus, sharing, (cards, uplinks, rails))| {
        format!(
            "[cluster]\ncpus = 6\nmemory = '8 GiB'\ngpu_link = '900 Gbps'\ngpus = {gpus}\nhosts = [{{ first = 0, gpus = {first_gpus}, jobs_per_gpu = {sharing} }}]
             rails = {rails}
             levels = [{{ children = {racks:?}, links = {cards}, delay = '{delay} us' }}, {{ children = {}, links = {uplinks}, bandwidth = '{uplink} Gbps' }}]",
            racks.len()
        )
    })
}

fn network() -> impl Strategy<Value = String> {
    let limit = prop_oneof![
        Just(String::new()),
        (1..40u32).prop_map(|slots| format!("switch_slots = {slots}"))
    ];
    (any_of("network.fidelity"), 1..32u32, limit, select(&[0.0, 0.0, 0.05][..]), any_of("network.routing")).prop_map(|(fidelity, slots, limit, loss, routing)| {
        format!("[network]\nfidelity = '{fidelity}'\nrouting = '{routing}'\nslots = {slots}\n{limit}\nloss = {loss:?}\ntimeout = '60 us'")
    })
}

fn queue() -> impl Strategy<Value = String> {
    let backfill = prop_oneof![
        Just(String::new()),
        any_of("policy.backfill").prop_map(|name| format!("backfill = '{name}'"))
    ];
    (any_of("policy.queue"), backfill, select(&[0, 30][..])).prop_map(|(queue, backfill, cost)| {
        format!(
            "queue = '{queue}'\n{backfill}\npreemption_cost = '{cost} us'\nquota_period = '700 us'"
        )
    })
}

fn policy() -> impl Strategy<Value = String> {
    let names =
        (any_of("policy.placement"), any_of("policy.collective"), any_of("policy.weighting"));
    (queue(), names, any::<[bool; 2]>(), 3_000..60_000u32).prop_map(|(queue, (placement, collective, weighting), [fallback, compression], chunk)| {
        format!(
            "[policy]\n{queue}\nplacement = '{placement}'\nplacement_fallback = {fallback}\ncollective = '{collective}'
             weighting = '{weighting}'\nchunk = {chunk}\ncompression = {compression}\ncompression_probability = 0.5"
        )
    })
}

/// A lab with two teams, and an outsider. No budget is too small to renew.
fn organisations() -> impl Strategy<Value = String> {
    let limits = select(
        &[
            "",
            "cap.gpus = 6",
            "user_cap.jobs = 1",
            "borrowing_limit = 3",
            "share.jobs = 0.3",
            "budget.gpu_hours = 1e-6",
        ][..],
    );
    let team = (0..4u32, any::<bool>(), limits).prop_map(|(guarantee, reclaim, limit)| {
        format!("guarantee = {guarantee}\nreclaim = {reclaim}\n{limit}")
    });
    let tree = [team.clone(), team.clone(), team].prop_map(|[a, b, c]| {
        format!(
            "[[organisations]]\nname = 'lab'\ncap.jobs = 3
             [[organisations]]\nname = 'a'\nparent = 'lab'\n{a}
             [[organisations]]\nname = 'b'\nparent = 'lab'\n{b}
             [[organisations]]\nname = '*'\n{c}"
        )
    });
    prop_oneof![Just(String::new()), tree]
}

/// None, or a scripted one and a random one, with checkpoints. All are repaired.
fn failures() -> impl Strategy<Value = String> {
    let some = (any_of("failures.N.kind"), 0..400u32, 1..300u32, 40..400u32).prop_map(|(kind, at, lasts, every)| {
        format!(
            "[recovery]\ncheckpoint_every = '{every} us'\ncheckpoint_time = '7 us'\nrestart_time = '9 us'
             [[failures]]\nhost = 0\nat = '{at} us'\nlasts = '{lasts} us'
             [[failures]]\nkind = '{kind}'\nevery = '9 ms'\nlasts = '{lasts} us'"
        )
    });
    prop_oneof![Just(String::new()), some]
}

fn transformer() -> impl Strategy<Value = String> {
    let names =
        ["recomputation", "sharding"].map(|key| any_of(&format!("jobs.N.transformer.{key}")));
    (1..4u32, 1..3u32, 1..3u32, names, any::<bool>(), 1..4u32).prop_map(|(stages, replicas, chunks, [recomputation, sharding], overlap, steps)| {
        format!(
            "gpus = {}\nmodel = 't'\niterations = {steps}\ntransformer = {{ pipeline = {stages}, interleave = {}, batch = {}, \
             recomputation = '{recomputation}', sharding = '{sharding}', overlap = {overlap} }}",
            stages * replicas,
            chunks.min(stages),
            2 * stages * replicas
        )
    })
}

fn job(number: usize) -> impl Strategy<Value = String> {
    let layer = (1..90_000u32, 0..30u32, 1..40u32, 0..40u32).prop_map(|(parameters, forward, backward, update)| {
        format!("{{ parameters = {parameters}, forward = '{forward} us', backward = '{backward} us', update = '{update} us' }},")
    });
    let served = (-1..3i32, select(&["servers = 2", "dedicated = true", "tasks_per_worker = 1", "attempts = 1"][..])).prop_map(|(staleness, setting)| {
        format!("sync = 'parameter-server'\nstaleness = {staleness}\nparameter_server = {{ heartbeat = '10 us', timeout = '50 us', {setting} }}")
    });
    let sync = prop_oneof![3 => Just(String::new()), 2 => any_of("policy.sync").prop_map(|sync| format!("sync = '{sync}'")), 1 => served];
    let length = prop_oneof![
        4 => (1..6u32, sync).prop_map(move |(count, sync)| format!("model = 'm{number}'\niterations = {count}\n{sync}")),
        1 => (1..400u32).prop_map(move |us| format!("model = 'm{number}'\nduration = '{us} us'")),
        1 => (1..400u32).prop_map(|us| format!("duration = '{us} us'")),
    ];
    let extra = select(
        &["", "", "cpus = 5", "memory = '6 GiB'", "estimate = '60 us'", "estimate = '1 ms'"][..],
    );
    let size = prop_oneof![
        8 => (1..7u32, length, extra).prop_map(|(gpus, length, extra)| format!("gpus = {gpus}\n{length}\n{extra}")),
        2 => transformer(),
        1 => (1..9u32, 1..900u32).prop_map(|(cpus, us)| format!("cpus = {cpus}\nwork = '{us} us'")),
    ];
    (vec(layer, 1..4), size, 0..8u32, select(&["a", "b", "c"][..])).prop_map(move |(layers, size, submit, owner)| {
        format!("[models.m{number}]\nlayers = [{}]\n[[jobs]]\nsubmit = '{} us'\norganisation = '{owner}'\nuser = 'u'\n{size}", layers.concat(), 50 * submit)
    })
}

const TRANSFORMER: &str =
    "transformers.t = { layers = 5, hidden = 128, sequence = 256, vocabulary = 500 }";

pub fn scenario() -> impl Strategy<Value = String> {
    let jobs = (1..9usize).prop_flat_map(|count| (0..count).map(job).collect::<Vec<_>>());
    let tables = (cluster(), network(), policy(), organisations(), failures());
    (any::<u32>(), select(&[0.0, 0.3][..]), tables, jobs).prop_map(
        |(seed, jitter, tables, jobs)| {
            let text = format!(
                "seed = {seed}\nworkload.jitter = {jitter:?}\n{TRANSFORMER}\n{}\n{}",
                <[String; 5]>::from(tables).join("\n"),
                jobs.join("\n")
            );
            if text.contains("'packet'") { for_packets(&text) } else { text }
        },
    )
}

/// Without what packets do not simulate.
fn for_packets(scenario: &str) -> String {
    let is_kept = |line: &&str| {
        !["sync", "staleness", "parameter_server", "transformer "]
            .iter()
            .any(|key| line.starts_with(key))
    };
    let scenario = scenario.replace("slow-link", "slow-gpu").replace("model = 't'", "model = 'm0'");
    scenario.lines().filter(is_kept).collect::<Vec<_>>().join("\n")
}

pub fn watched(scenario: &str, watch: Watch) -> (Report, Layout, Recording) {
    let mut simulation = Simulation::new(&Input::new(scenario)).unwrap();
    unstable::watch(&mut simulation, watch);
    while simulation.advance() {}
    (simulation.report(), unstable::layout(&simulation), unstable::recording(simulation))
}

/// Each start and end, and the hosts in between.
fn stints(job: &JobReport) -> Vec<(f64, f64, &[HostShare])> {
    match (job.start_s.zip(job.finish_s), job.stints.len()) {
        (Some((start, finish)), 0) => vec![(start, finish, &job.hosts)],
        _ => job
            .stints
            .iter()
            .map(|stint| (stint.start_s, stint.end_s.unwrap(), &stint.hosts[..]))
            .collect(),
    }
}

fn most_at_once(uses: &[(f64, f64)]) -> usize {
    let at = |time: f64| uses.iter().filter(|(start, end)| (*start..*end).contains(&time)).count();
    uses.iter().map(|(start, _)| at(*start)).max().unwrap_or(0)
}

proptest! {
    #[test]
    fn no_link_carries_more_than_its_capacity(scenario in scenario()) {
        let (report, _, recording) = watched(&scenario, Watch::default());
        for link in &report.links {
            let cable = recording.series.cables.iter().find(|cable| cable.node == link.node).unwrap();
            prop_assert!(cable.load.iter().all(|load| (-1e-4..=1.0001).contains(load)), "{:?}", cable.load);
            // The bins hold all the traffic, so none has escaped the bound.
            let busy = cable.load.iter().map(|load| f64::from(*load)).sum::<f64>() * recording.series.bin_s;
            prop_assert!(busy >= 0.9999 * link.utilisation * report.summary.makespan_s);
        }
    }

    #[test]
    fn no_host_gives_more_gpus_than_it_has(scenario in scenario()) {
        let (report, layout, _) = watched(&scenario, Watch::default());
        let mut uses: BTreeMap<(u32, u32), Vec<(f64, f64)>> = BTreeMap::new();
        for (job, (start, end, hosts)) in report.jobs.iter().flat_map(|job| stints(job).into_iter().map(move |stint| (job, stint))) {
            let gpus: Vec<_> = hosts.iter().flat_map(|share| share.gpus.iter().map(|gpu| (share.host, *gpu))).collect();
            prop_assert_eq!(gpus.len(), job.gpus as usize);
            for (host, gpu) in gpus {
                prop_assert!(gpu < layout.nodes[host as usize].gpus);
uses.entry((host, gpu)).or_default().push((start, end));
            }
        }
        let sharing = if scenario.contains("jobs_per_gpu = 2") { 2 } else { 1 };
        for ((host, _), uses) in uses {
            let most = if host == 0 { sharing } else { 1 };
            prop_assert!(most_at_once(&uses) <= most);
        }
    }

    #[test]
    fn a_cap_holds_at_every_moment(scenario in scenario()) {
        let report = crate::run(&scenario);
        let in_lab = report.jobs.iter().filter(|job| job.organisation.as_deref() != Some("c"));
        let uses: Vec<_> = in_lab.flat_map(stints).map(|(start, end, _)| (start, end)).collect();
        prop_assert!(!scenario.contains("cap.jobs = 3") || most_at_once(&uses) <= 3);
    }

    #[test]
    fn every_job_ends_and_its_account_adds_up(scenario in scenario()) {
        let report = crate::run(&scenario);
        for (position, job) in report.jobs.iter().enumerate().filter(|(_, job)| job.state != JobState::Rejected) {
            let (time, is_near) = (job.time_s, |a: f64, b: f64| (a - b).abs() <= 1e-13 * job.finish_s.unwrap());
            prop_assert!(job.state == JobState::Finished || job.state == JobState::Failed && scenario.contains("[[failures]]"));
            prop_assert!(is_near(time.total(), job.finish_s.unwrap() - job.submit_s));
            prop_assert!(is_near(time.running(), stints(job).iter().map(|(start, end, _)| end - start).sum()));
            prop_assert!(job.preemptions > 0 || scenario.contains("[[failures]]") || time.lost == 0.0);
            prop_assert!(is_near(time.waiting, job.waiting_s.values().sum()));
            prop_assert!(is_near(time.contention, job.delayed_by.iter().map(|delay| delay.seconds).sum()));
            prop_assert!(job.waited_for.values().all(|by| !by.jobs.contains(&position)));
            prop_assert!(job.waited_for.get(&WaitReason::OverQuota).is_none_or(|by| by.limit.is_some()));
            prop_assert!(job.delayed_by.iter().all(|delay| delay.job != position));
        }
    }

    #[test]
    fn watching_never_changes_the_result(scenario in scenario(), from_s in 0.0..3e-4) {
        let (report, ..) = watched(&scenario, Watch { from_s, until_s: None, packets_of: Some(0) });
        prop_assert_eq!(report, crate::run(&scenario));
    }
}
