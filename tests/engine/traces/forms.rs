//! Files as schedulers and people really save them.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use trainyard::unstable::{Anonymous, Shared};
use trainyard::unstable::{decode, inspect};
use trainyard::{Input, Trace};

use super::{assert_refused, assert_warns, figures, inspected, jobs};

const HEADER: &str = "JobID|JobName|Submit|Start|End|AllocTRES";
const FIRST: &str = "7|a|@09:00:00|@09:00:00|@10:00:00|cpu=4,gres/gpu=2";
const SECOND: &str = "8|b|@09:30:00|@09:30:00|@10:00:00|cpu=1,gres/gpu=1";

fn dated(text: &str) -> String {
    text.replace('@', "2025-03-03T")
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_form_of_a_dump_gives_the_same_jobs() {
    let clean = format!("{HEADER}\n{FIRST}\n{SECOND}\n");
    let json = |id: u32, start: u32, cpus: u32, gpus: u32| {
        format!(
            r#"{{"job_id":{id},"state":{{"current":["COMPLETED"]}},"time":{{"submission":{start},"eligible":{start},"start":{start},"end":1740996000}},
            "tres":{{"allocated":[{{"type":"cpu","count":{cpus}}},{{"type":"gres","name":"gpu","count":{gpus}}}]}}}}"#
        )
    };
    for form in [
        clean.replace('\n', "|\n"),
        clean.replace('|', ";"),
        clean.replace('|', "^|^"),
        clean.replace("|a|", "|prepare|train|"),
        clean.replace("|a|", "|date &&\nhostname|"),
        format!("{HEADER}\n{FIRST}\n{clean}"),
        format!("{HEADER}\n7|a|@09:00:00|@09:00:00|Unknown|cpu=4,gres/gpu=2\n{clean}"),
        "JobID              Submit               Start                 End          AllocTRES
----- ------------------- ------------------- ------------------- ------------------
7     @09:00:00 @09:00:00 @10:00:00   cpu=4,gres/gpu=2
8     @09:30:00 @09:30:00 @10:00:00   cpu=1,gres/gpu=1"
            .to_owned(),
        format!(r#"{{"meta":{{}},"jobs":[{},{}]}}"#, json(8, 1_740_994_200, 1, 1), json(7, 1_740_992_400, 4, 2)),
        "03/03/2025 10:00:00;E;7.head;ctime=1740992400 etime=1740992400 start=1740992400 end=1740996000 Resource_List.ncpus=4 Resource_List.ngpus=2
03/03/2025 10:00:00;E;8.head;ctime=1740994200 etime=1740994200 start=1740994200 end=1740996000 Resource_List.nodes=1:ppn=1:gpus=1"
            .to_owned(),
    ] {
        assert_eq!(jobs("", &dated(&form)), [(0.0, 2, 3600.0), (1800.0, 1, 1800.0)], "{form}");
    }
}

#[test]
fn a_stray_line_is_no_part_of_the_hosts_above_it() {
    let dump = dated(&format!("{HEADER}|NodeList\n{FIRST}|n1\n$ exit"));
    super::assert_skipped(&dump, 3, "has 1 cells");
}

#[test]
fn gzip_and_utf_16_give_the_plain_text() {
    let text = "name,gpus,duration\nÅsa,1,5";
    let wide: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (head, tail) = text.as_bytes().split_at(9);
    for bytes in [gzip(text.as_bytes()), gzip(&wide), wide, [gzip(head), gzip(tail)].concat()] {
        assert_eq!(decode("a", &bytes).unwrap(), text);
    }
    assert!(decode("a", &gzip(text.as_bytes())[..20]).unwrap_err().message.contains("cut short"));
}

#[test]
fn a_gzip_file_past_the_limit_is_refused_without_being_held() {
    let bomb = gzip(&vec![b'0'; 1 << 20]).repeat(600);
    let memory = allocation_counter::measure(|| {
        assert!(decode("a.gz", &bomb).unwrap_err().message.contains("over 512 MiB"));
    });
    assert!(memory.bytes_max < 1 << 20, "{memory:?}");
}

#[test]
fn swf_has_extra_fields_unix_times_parts_and_a_size() {
    let log = "; MaxProcs: 16
        1 1400000000 0 100 4 -1 -1 4 600 -1 2 1 1 -1 1 -1 -1 -1 x
        1 -1 5 50 4 -1 -1 4 600 -1 3 1 1 -1 1 -1 -1 -1 x
        2 1400000060 0 10 2 -1 -1 2 600 -1 1 1 1 -1 1 -1 -1 -1 y";
    assert_eq!(jobs("", log), [(60.0, 0, 10.0), (0.0, 0, 150.0)]);
    let offer = trainyard::unstable::import(&[Trace::new("log", log)], "").unwrap().cluster;
    assert_eq!(offer.as_deref(), Some("16 hosts of 1 core"));
}

#[test]
fn a_batsim_job_lasts_for_its_delays_or_its_walltime() {
    let workload = r#"{"nb_res":4,"profiles":{"p":{"delay":10},"s":{"seq":["p","p"],"repeat":2}},"jobs":[
        {"id":1,"subtime":0,"res":4,"profile":"s"},{"id":2,"subtime":1,"walltime":3,"res":1,"profile":"p"}]}"#;
    assert_eq!(figures(inspected(workload).finished), (2, 0.0, 163.0));

    let input = trainyard::Input::new("").with_trace("w.json", format!("# A note.\n{workload}"));
    let anonymous = Anonymous::new(Shared::new(input, Default::default())).unwrap().shared;
    assert_eq!(figures(inspected(&anonymous.input.trace.unwrap().text).finished), (2, 0.0, 163.0));
}

#[test]
fn other_formats_are_refused_by_name() {
    for (text, name) in [
        ("\"JOB_FINISH\" \"10.1\" 1740992400 7", "LSF"),
        ("==========\nqname        all.q\nhostname     n1", "Grid Engine"),
        ("JOBID PARTITION NAME USER ST", "squeue"),
        ("PK\u{3}\u{4}", "Excel"),
    ] {
        assert_refused(text, None, name);
    }
}

#[test]
fn what_is_not_a_whole_gpu_or_a_whole_run_is_counted_right_or_named() {
    let header = "JobID|Partition|State|Submit|Start|End|ElapsedRaw|AllocTRES";
    for (resources, elapsed, gpu_seconds, named) in [
        ("gres/gpu=8", 600, 4800.0, "suspended"),
        ("cpu=1,gres/shard=4", 3600, 0.0, "shards"),
        ("gres/gpu:1g.10gb=1,gres/gpu=1", 3600, 3600.0, "MIG slices"),
        ("cpu=4", 3600, 0.0, "AccountingStorageTRES"),
    ] {
        let row = format!("7|gpu|COMPLETED|@09:00:00|@09:00:00|@10:00:00|{elapsed}|{resources}");
        let seen = inspected(&dated(&format!("{header}\n{row}")));
        assert_eq!(seen.finished.gpu_seconds, gpu_seconds, "{resources}");
        assert_warns(&seen.warnings, named);
    }
}

#[test]
fn a_spreadsheets_days_are_dates_and_its_thousands_are_refused() {
    assert_eq!(jobs("", "submit,gpus,duration\n45306.375,1,5\n45307.5,1,5")[1].0, 97_200.0);
    assert_refused("gpus\tduration\n2\t1.800\n2\t12,5", Some(2), "could be thousands");
}

#[test]
fn a_size_can_be_for_each_worker() {
    let settings = "workload.columns = { gpus = 'each', workers = 'count' }";
    let seen = inspect(&Input::new(settings).with_trace("jobs", "each,count,duration\n8,4,100"));
    assert_eq!(seen.unwrap().finished.gpu_seconds, 3200.0);
}
