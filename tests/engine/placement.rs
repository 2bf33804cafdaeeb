//! Placement policies, on cases worked by hand.

use std::collections::BTreeMap;

use trainyard::{JobState, Report, WaitReason};

use crate::run;

/// Hosts and GPU counts, by job.
fn places(report: &Report) -> Vec<Vec<(u32, usize)>> {
    report
        .jobs
        .iter()
        .map(|job| job.hosts.iter().map(|share| (share.host, share.gpus.len())).collect())
        .collect()
}

/// Jobs of these sizes that all run at once.
fn together(cluster: &str, policy: &str, sizes: &[u32]) -> Report {
    let jobs: String =
        sizes.iter().map(|gpus| format!("{{ gpus = {gpus}, duration = '1 h' }},")).collect();
    run(&format!("cluster = {cluster}\npolicy = {{ placement = {policy} }}\njobs = [{jobs}]"))
}

/// How often each place is drawn for 3,000 jobs that each find the cluster idle.
fn draws(cluster: &str, policy: &str, gpus: u32) -> BTreeMap<Vec<(u32, usize)>, f64> {
    let jobs: String = (0..3_000)
        .map(|at| format!("{{ gpus = {gpus}, duration = '1 s', submit = '{at} s' }},"))
        .collect();
    let mut shares = BTreeMap::new();
    for place in places(&run(&format!(
        "cluster = {cluster}\npolicy = {{ placement = {policy} }}\njobs = [{jobs}]"
    ))) {
        *shares.entry(place).or_default() += 1.0 / 3_000.0;
    }
    shares
}

/// Within four standard errors of 3,000 draws.
#[track_caller]
fn assert_shares(found: BTreeMap<Vec<(u32, usize)>, f64>, due: &[(&[(u32, usize)], f64)]) {
    assert_eq!(found.len(), due.len(), "{found:?}");
    for (place, share) in due {
        assert!(
            (found[*place] - share).abs() < 4.0 * (share * (1.0 - share) / 3_000.0).sqrt(),
            "{found:?}"
        );
    }
}

/// The example of NNI's scheduler: machines of 2, 1 and 2 GPUs, and trials of one.
#[test]
fn round_robin_skips_full_hosts_and_keeps_its_cursor() {
    let report = run(
        "cluster = { gpus = 2, levels = [{ children = 3 }], hosts = [{ first = 1, gpus = 1 }] }
         jobs = [{ gpus = 1, duration = '9 s' }, { gpus = 1, duration = '1 s' }, { gpus = 1, duration = '9 s' },
                 { gpus = 1, duration = '9 s' }, { gpus = 1, duration = '9 s' }, { gpus = 1, duration = '9 s' }]",
    );
    let taken: Vec<(u32, u32)> =
        report.jobs.iter().map(|job| (job.hosts[0].host, job.hosts[0].gpus[0])).collect();
    assert_eq!(taken, [(0, 0), (1, 0), (2, 0), (0, 1), (2, 1), (1, 0)]);
    assert_eq!(report.jobs[5].start_s, Some(1.0));
}

#[test]
fn round_robin_spans_hosts_in_cursor_order() {
    let report = together("{ gpus = 4, levels = [{ children = 3 }] }", "'round-robin'", &[1, 2, 7]);
    assert_eq!(places(&report)[2], [(0, 3), (2, 4)]);
}

#[test]
fn pack_fills_the_fullest_host_and_spans_the_fewest() {
    // Free GPUs go 4 4 4 4, then 1 4 4 4, 1 2 4 4, 0 2 4 4, 0 0 0 4 and 0 0 0 0.
    let report = together("{ gpus = 4, levels = [{ children = 4 }] }", "'pack'", &[3, 2, 1, 6, 4]);
    assert_eq!(
        places(&report),
        [vec![(0, 3)], vec![(1, 2)], vec![(0, 1)], vec![(1, 2), (2, 4)], vec![(3, 4)]]
    );
}

#[test]
fn only_pack_splits_a_job_that_one_host_could_hold() {
    let start = |policy| {
        together("{ gpus = 4, levels = [{ children = 2 }] }", policy, &[3, 3, 2]).jobs[2].start_s
    };
    assert_eq!(
        ["'pack'", "'round-robin'", "'random'"].map(start),
        [Some(0.0), Some(3_600.0), Some(3_600.0)]
    );
}

const ONE_AND_THREE: &str =
    "{ gpus = 1, levels = [{ children = 2 }], hosts = [{ first = 1, gpus = 3 }] }";

#[test]
fn random_weighs_hosts_equally_and_random_gpus_by_what_is_free() {
    assert_shares(draws(ONE_AND_THREE, "'random'", 1), &[(&[(0, 1)], 0.5), (&[(1, 1)], 0.5)]);
    assert_shares(
        draws(ONE_AND_THREE, "'random-gpus'", 1),
        &[(&[(0, 1)], 0.25), (&[(1, 1)], 0.75)],
    );
    // Three of the six pairs of GPUs are both on host 1.
    assert_shares(
        draws(ONE_AND_THREE, "'random-gpus'", 2),
        &[(&[(0, 1), (1, 1)], 0.5), (&[(1, 2)], 0.5)],
    );
}

#[test]
fn each_random_rule_holds() {
    assert_eq!(
        draws(ONE_AND_THREE, "'random-distributed'", 2).into_keys().collect::<Vec<_>>(),
        [[(0, 1), (1, 1)]]
    );
    // Racks of hosts 0-1 and 2-3, with 2 and 6 GPUs. The first has exactly enough.
    let racks = "{ gpus = 1, levels = [{ children = 2 }, { children = 2 }], hosts = [{ first = 2, last = 3, gpus = 3 }] }";
    assert_shares(
        draws(racks, "'random-single-rack'", 2),
        &[(&[(0, 1), (1, 1)], 0.25), (&[(2, 1), (3, 1)], 0.75)],
    );
    let across: [(&[_], _); 4] = [
        (&[(0, 1), (2, 1)], 0.25),
        (&[(0, 1), (3, 1)], 0.25),
        (&[(1, 1), (2, 1)], 0.25),
        (&[(1, 1), (3, 1)], 0.25),
    ];
    assert_shares(draws(racks, "'random-multi-rack'", 2), &across);
}

#[test]
fn an_impossible_rule_rejects_or_falls_back() {
    let strict = together(ONE_AND_THREE, "'random-multi-rack'", &[2, 1]);
    assert!(strict.jobs[0].reason.as_ref().unwrap().contains("random-multi-rack placement cannot"));
    assert_eq!(strict.jobs[1].state, JobState::Finished);
    // The first job falls back to one rack, and the second to the one host that is left.
    let lenient =
        together(ONE_AND_THREE, "'random-multi-rack', placement_fallback = true", &[2, 2]);
    assert_eq!(places(&lenient), [vec![(0, 1), (1, 1)], vec![(1, 2)]]);
    assert_eq!(lenient.jobs[1].start_s, Some(0.0));
}

#[test]
fn consolidated_takes_idle_hosts_or_waits() {
    // The third job's odd GPU joins the first job. The fourth finds 2 free, on different hosts.
    let report =
        together("{ gpus = 4, levels = [{ children = 4 }] }", "'consolidated'", &[2, 3, 9, 2]);
    assert_eq!(places(&report)[..3], [vec![(0, 2)], vec![(1, 3)], vec![(0, 1), (2, 4), (3, 4)]]);
    assert_eq!(report.jobs[3].waiting_s, [(WaitReason::Fragmented, 3_600.0)].into());
}

#[test]
fn spread_deals_to_the_emptiest_host() {
    let report = together("{ gpus = 4, levels = [{ children = 3 }] }", "'spread'", &[4, 3]);
    assert_eq!(places(&report), [vec![(0, 2), (1, 1), (2, 1)], vec![(0, 1), (1, 1), (2, 1)]]);
}

#[test]
fn cores_and_memory_limit_a_host_too() {
    let report = run(
        "cluster = { gpus = 8, cpus = 16, memory = '64 GiB', levels = [{ children = 2 }] }
         policy = { queue = 'first-fit', placement = 'pack' }
         jobs = [{ gpus = 4, cpus = 24, duration = '9 s' }, { cpus = 6, duration = '5 s' },
                 { gpus = 1, memory = '60 GiB', duration = '7 s' }, { gpus = 2, memory = '126 GiB', duration = '1 s' },
                 { cpus = 33, duration = '1 s' }, { gpus = 1, cpus = 17, duration = '1 s' }]",
    );
    // At 6 cores a GPU a host holds two, and has 4 cores left.
    assert_eq!(places(&report)[..2], [vec![(0, 2), (1, 2)], vec![(0, 0), (1, 0)]]);
    assert_eq!(report.jobs[3].waiting_s, [(WaitReason::NoCapacity, 7.0)].into());
    assert_eq!(
        report.jobs[4].reason.as_deref(),
        Some("it needs 33 cores, and the whole cluster has 32")
    );
    assert!(report.jobs[5].reason.as_ref().unwrap().contains("cores and memory"));
}

#[test]
fn topology_keeps_a_job_in_one_rack_where_pack_would_not() {
    // The first job takes host 0. That leaves two whole hosts only in the second rack.
    let second = |policy| {
        places(&together(
            "{ gpus = 4, levels = [{ children = 2 }, { children = 2 }] }",
            policy,
            &[4, 8],
        ))
        .remove(1)
    };
    assert_eq!(
        (second("'pack'"), second("'topology'")),
        (vec![(1, 4), (2, 4)], vec![(2, 4), (3, 4)])
    );
}

#[test]
fn topology_avoids_links_that_other_jobs_span() {
    // Host 1 has just the one GPU that the second job lacks, but the first job uses its link.
    let report = together("{ gpus = 4, levels = [{ children = 4 }] }", "'topology'", &[7, 5]);
    assert_eq!(places(&report), [vec![(0, 4), (1, 3)], vec![(2, 4), (3, 1)]]);
}
