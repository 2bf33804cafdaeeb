//! Users, partitions, GPU types and priorities.

use super::{assert_warns, inspected, jobs, replay};

#[test]
fn only_a_defined_partition_applies() {
    let trace = "gpus,duration,user,partition\n1,5,ann,short\n1,5,bo,long";
    let report = replay("partitions = [{ name = 'short' }]", trace).unwrap();
    let labels = report.jobs.iter().map(|job| (job.user.as_deref(), job.partition.as_deref()));
    assert_eq!(Vec::from_iter(labels), [(Some("ann"), Some("short")), (Some("bo"), None)]);
    assert_warns(&report.warnings, "`long` (1)");
}

#[test]
fn gpu_types_apply_only_on_request() {
    let rejected =
        |settings| replay(settings, "gpus,duration,gpu\n1,5,T4").unwrap().summary.rejected;
    assert_eq!(["", "workload.match_gpu_types = true"].map(rejected), [0, 1]);
}

#[test]
fn columns_of_another_meaning_are_ignored_aloud() {
    let seen = inspected("gpus,duration,gpu,priority\n1,5,1,high");
    assert!(seen.by_gpu_type.is_empty());
    assert_warns(&seen.warnings, "`priority` that is not a whole number on line 2");
    assert_warns(&seen.warnings, "`gpu` that is a count");
}

#[test]
fn a_decimal_id_is_a_job_and_its_repeat_a_step() {
    let row = "7.0|2025-03-01T10:00:00|2025-03-01T10:00:00|2025-03-01T10:01:00|gres/gpu=2\n";
    assert_eq!(
        jobs("", &format!("JobID|Submit|Start|End|AllocTRES\n{row}{row}")),
        [(0.0, 2, 60.0)]
    );
}

#[test]
fn organisations_that_differ_by_a_slip_are_pointed_out() {
    let warnings = |other: &str| {
        let trace = format!("submit,gpus,duration,organisation\n0,1,5,vision\n0,1,5,{other}");
        inspected(&trace).warnings
    };
    assert_warns(&warnings("Vision."), "both `vision` and `Vision.`");
    assert_eq!([warnings("vision"), warnings("speech")].concat(), [""; 0]);
}
