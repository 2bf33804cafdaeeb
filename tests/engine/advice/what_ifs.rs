//! Hosts that are added, taken out or replaced.

use proptest::prelude::*;
use trainyard::unstable::{Draft, host_count, import, with_settings};
use trainyard::{Input, Report, Trace, simulate};

use crate::assert_near;

/// Hosts 0 to 3 have A100s, 4 and 5 V100s, and 6 and 7 no GPUs.
const SITE: &str = "
    network.fidelity = 'off'
    partitions = [
        { name = 'big', hosts = [{ first = 0, last = 3 }] },
        { name = 'debug', hosts = [{ first = 3 }] },
        { name = 'old', hosts = [{ first = 4, last = 5 }] },
        { name = 'cpu', hosts = [{ first = 6, last = 7 }] },
    ]
    reservations = [{ name = 'repair', hosts = [{ first = 5 }], from = '100 h' }]
    failures = [{ host = 2, at = '100 h' }, { host = 7, at = '100 h' }]
    [cluster]
    cpus = 8
    host_names = 'a[0-3],v[0-1],c[0-1]'
    hosts = [{ first = 4, last = 5, gpu = 'v100', gpus = 4 }, { first = 6, last = 7, gpus = 0, cpus = 64 }]
";

fn changed(settings: &[(&str, &str)]) -> Draft {
    Draft::read(&with_settings(&Input::new(SITE), settings).unwrap().scenario).unwrap()
}

/// How many of twenty jobs that each want this start at once.
fn room(mut site: Draft, wants: &str) -> usize {
    for _ in 0..20 {
        site.push("jobs", &format!("{{ duration = '1 h', {wants} }}")).unwrap();
    }
    let jobs = simulate(&Input::new(site.to_string())).unwrap().jobs;
    jobs.iter().filter(|job| job.start_s == Some(0.0)).count()
}

fn rooms(settings: &[(&str, &str)]) -> [usize; 4] {
    [
        "partition = 'big', gpus = 8",
        "partition = 'debug', gpus = 8",
        "partition = 'old', gpus = 4",
        "partition = 'cpu', cpus = 64",
    ]
    .map(|wants| room(changed(settings), wants))
}

#[test]
fn new_hosts_are_of_the_kind_asked_for_and_join_its_partitions() {
    assert_eq!(rooms(&[]), [4, 1, 2, 2]);
    assert_eq!(rooms(&[("hosts", "+3")]), [7, 1, 2, 2]);
    assert_eq!(rooms(&[("hosts.v100", "5")]), [4, 1, 5, 2]);
    assert_eq!(rooms(&[("hosts.cpu", "+3")]), [4, 1, 2, 5]);
    // The one host of `debug` is in `big` too.
    assert_eq!(rooms(&[("hosts.debug", "+1")]), [5, 2, 2, 2]);
    let new_type = [("hosts.old.h100", "+2")];
    assert_eq!(rooms(&new_type), [4, 1, 4, 2]);
    assert_eq!(room(changed(&new_type), "gpu = 'h100', gpus = 4"), 2);
    assert_eq!(
        changed(&new_type).get("cluster.host_names").unwrap(),
        "a[0-3],v[0-1],c[0-1],new[8-9]"
    );
}

#[test]
fn hosts_leave_from_the_end_and_all_that_names_the_others_follows() {
    assert_eq!(rooms(&[("hosts", "-3")]), [3, 1, 1, 1]);
    let site = changed(&[("hosts.a100", "-2")]);
    assert_eq!(rooms(&[("hosts.a100", "-2")]), [2, 1, 2, 2]);
    let stated = [
        "cluster.host_names",
        "cluster.levels.0.children",
        "failures.0.host",
        "reservations.0.hosts.0.first",
    ];
    assert_eq!(
        stated.map(|key| site.get(key).unwrap()),
        ["a[0,3],v[0-1],c[0-1]", "[2, 4]", "5", "3"]
    );
    assert_eq!(
        (site.count("failures"), changed(&[("hosts.old", "-1")]).count("reservations")),
        (1, 0)
    );
}

#[test]
fn a_change_of_hosts_that_cannot_be_made_says_why() {
    let placed = format!("jobs = [{{ place = {{ 2 = 8 }}, duration = '1 h' }}]\n{SITE}");
    for (scenario, key, value, said) in [
        (
            SITE,
            "hosts.old",
            "0",
            "would leave the partition `old` without hosts. Take out 1 at most",
        ),
        (SITE, "hosts.bog", "+1", "Did you mean `big`?"),
        (SITE, "hosts.h100", "-1", "a change to the present 0"),
        (&placed, "hosts.big", "-1", "jobs.0.place: this names a host that is taken out"),
    ] {
        let error = with_settings(&Input::new(scenario), &[(key, value)]).unwrap_err();
        assert!(error.to_string().contains(said), "{error}");
    }
}

proptest! {
    #[test]
    fn any_changes_of_hosts_leave_a_cluster_that_runs(
        changes in prop::collection::vec(("hosts(\\.(big|old|cpu|debug))?(\\.(a100|v100|h100))?", -3..6_i32), 1..5),
    ) {
        let (mut input, mut hosts) = (Input::new(SITE), 8);
        for (key, change) in changes {
            if let Ok(next) = with_settings(&input, &[(&key, &format!("{change:+}"))]) {
                (input, hosts) = (next, hosts + change);
            }
        }
        prop_assert_eq!(host_count(&input.scenario), Ok(hosts as u32));
        prop_assert_eq!(simulate(&input).err(), None);
    }
}

const TRACE: &str = "submit,gpus,cpus,duration,gpu\n0,8,1,3600,v100\n0,0,1,3600,\n";

fn replayed(scenario: &str, settings: &[(&str, &str)]) -> Report {
    simulate(&with_settings(&Input::new(scenario).with_trace("t.csv", TRACE), settings).unwrap())
        .unwrap()
}

/// An H100 has 7.9 times a V100's arithmetic, and 3,350 GB/s of memory against 900.
#[test]
fn a_traces_gpu_jobs_speed_up_on_a_faster_type_by_a_stated_factor() {
    let scenario = "cluster = { gpu = 'v100', cpus = 8 }\nworkload.match_gpu_types = true";
    let hours = |report: &Report| [0, 1].map(|job| report.jobs[job].finish_s.unwrap() / 3_600.0);
    assert_eq!(hours(&replayed(scenario, &[("cluster.gpu", "v100")])), [1.0, 1.0]);
    let faster = replayed(scenario, &[("cluster.gpu", "h100")]);
    assert_near(hours(&faster)[0], 900.0 / 3_350.0);
    assert_eq!(hours(&faster)[1], 1.0);
    assert!(faster.warnings.iter().any(|it| it.contains("3.72 times as fast on `h100`")));
    let stated = [("cluster.gpu", "h100"), ("workload.speedups.h100", "2")];
    assert_eq!(hours(&replayed(scenario, &stated)), [0.5, 1.0]);

    // A job that is given a model does as much less work.
    let training = format!("{scenario}\nworkload.mix = [{{ models = {{ bert = 1 }} }}]");
    assert!((hours(&replayed(&training, &stated))[0] - 0.5).abs() < 1e-3);
}

/// An A100 has 2,039 GB/s of memory, an H100 3,350 and an H200 4,800. The last two compute alike.
#[test]
fn each_job_of_a_mixed_cluster_speeds_up_from_its_own_type() {
    let hours = |first_host: &str, trace: &str| {
        let scenario = format!(
            "cluster = {{ gpu = '{first_host}', levels = [{{ children = 2 }}], hosts = [{{ first = 1, gpu = 'h100' }}] }}
            workload = {{ match_gpu_types = true, recorded_on = ['a100', 'h100'] }}"
        );
        let trace = format!("submit,gpus,duration,gpu\n{trace}");
        let report = simulate(&Input::new(scenario).with_trace("t.csv", trace)).unwrap();
        [0, 1].map(|job| report.jobs[job].finish_s.unwrap() / 3_600.0)
    };
    let one_of_each = "0,8,3600,a100\n0,8,3600,h100";
    assert_eq!(hours("a100", one_of_each), [1.0, 1.0]);
    for (new, memory_rate) in [("h100", 3_350.0), ("h200", 4_800.0)] {
        let [from_a100, from_h100] = hours(new, one_of_each);
        assert_near(from_a100, 2_039.0 / memory_rate);
        assert_eq!(from_h100, 1.0);
    }
    assert_eq!(hours("h200", "0,8,3600,h100\n0,8,3600,h100"), [1.0, 1.0]);
}

#[test]
fn an_imported_cluster_states_the_types_that_its_trace_ran_on_only_if_it_knows_them() {
    let recorded_on = |trace: &str| {
        let scenario = import(&[Trace::new("t.csv", trace)], "").unwrap().scenario.unwrap();
        Draft::read(&scenario).unwrap().get("workload.recorded_on.0")
    };
    assert_eq!(recorded_on(TRACE).as_deref(), Some("v100"));
    assert_eq!(recorded_on("submit,gpus,duration\n0,8,60\n"), None);
}
