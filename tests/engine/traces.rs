//! Reading traces as people save them.

use trainyard::{Error, Input, Report, simulate};

fn replay(settings: &str, trace: &str) -> Result<Report, Error> {
    let scenario = format!("network.fidelity = 'off'\n{settings}");
    simulate(&Input::new(scenario).with_trace("jobs.csv", trace))
}

/// Submit time, GPUs and running time.
fn jobs(settings: &str, trace: &str) -> Vec<(f64, u32, f64)> {
    replay(settings, trace)
        .unwrap()
        .jobs
        .iter()
        .map(|job| (job.submit_s, job.gpus, job.time_s.compute))
        .collect()
}

#[test]
fn every_spelling_gives_the_same_jobs() {
    for trace in [
        "name,submit,gpus,duration\na,30,2,1.5\nb,0,8,120\n",
        "job_id,num_gpu,submit_time,iterations,model_name,duration,interval\n0,2,30,7,vgg19,1.5,1\n1,8,0,9,bert,120,1",
        "num_gpu,duration,submit_time,iterations,model\n2,1.5,30,7,bert\n8,120,0,9,bert\n",
        "\u{feff}Submit;GPUs;Duration\r\n30;2;1,5\r\n;;\r\n\r\n0;8;120\r\n",
        "Jobs of May, by team\n\nSubmit Time\tNum GPU\tDuration\n30\t2.0\t1.5e0\n0\t8.0\t2 min\n",
        "\"gpus\", submit , duration,\n\"2\", 30 ,\"1,5\",\n8,0,120,\n",
    ] {
        assert_eq!(jobs("", trace), [(30.0, 2, 1.5), (0.0, 8, 120.0)], "{trace}");
    }
}

#[test]
fn each_refusal_names_its_row_and_cause() {
    for (trace, line, cause) in [
        ("name,size\na,2", None, "no header row has a `gpus`"),
        ("", None, "no header row"),
        ("name,gpus\na,2", None, "have no length"),
        ("gpus,duration,GPUs\n1,2,3", Some(1), "two columns"),
        ("title\ngpus,duration\n1,5\n\n\ntwo,5", Some(6), "in `gpus`, `two` is not a count"),
        ("gpus,duration\r\n1,5\r\n\r\n1,-5\r\n", Some(4), "negative"),
        ("gpus,duration\n1.5,5", Some(2), "not a count"),
        ("gpus,duration\n1,5\n1", Some(3), "has 1 cells, but the header has 2"),
        ("gpus,duration\n1,5,5", Some(2), "has 3 cells"),
        ("gpus;duration\n1;1.800", Some(2), "could be thousands"),
        ("gpus,duration\n1,\"1,800\"", Some(2), "could be thousands"),
        ("gpus,submit,duration\n1,,5", Some(2), "no submit time"),
        ("gpus,submit,duration\n1,2017-09-07 03:58:57,5", Some(2), "not a time"),
        ("gpus,iterations,model\n1,5,gpt2", Some(2), "`gpt2` is not in the catalogue"),
    ] {
        let error = replay("", trace).expect_err(trace);
        assert!(error.message.contains(cause), "{trace}\n{error}");
        assert_eq!((error.trace.as_deref(), error.line), (Some("jobs.csv"), line), "{trace}");
    }
}

#[test]
fn no_model_is_substituted_silently() {
    let trace =
        "submit,gpus,duration,model\n0,1,5,inception4\n0,1,5,ResNet\n0,1,5,deepspeech2\n0,1,5,BERT";
    let models = |report: &Report| {
        report.jobs.iter().map(|job| job.model.clone().unwrap_or_default()).collect::<Vec<_>>()
    };
    let report = replay("", trace).unwrap();
    assert_eq!(models(&report), ["inception", "resnet50", "", "bert"]);
    assert_eq!(report.model_aliases.keys().collect::<Vec<_>>(), ["ResNet", "inception4"]);
    assert!(
        report.warnings[0].contains("`deepspeech2` is not in the catalogue")
            && report.warnings[0].contains("workload.aliases")
    );
    let mapped = replay("workload.aliases = { deepspeech2 = 'vgg11' }", trace).unwrap();
    assert_eq!((&*models(&mapped)[2], mapped.warnings.len()), ("vgg11", 0));
}

#[test]
fn rows_of_no_size_or_length_are_skipped_aloud() {
    let report = replay("", "submit,gpus,duration\n0,1,5\n0,0,5\n0,1,0").unwrap();
    assert_eq!(report.jobs.len(), 1);
    assert_eq!(
        report.warnings,
        ["Skipped 2 of jobs.csv's rows for a size or length of 0. The first is line 3."]
    );
}

#[test]
fn trace_options_reshape_the_jobs() {
    let model = "models.m.layers = [{ parameters = 1, forward = '1 s', backward = '0 s' }]";
    let trace = "submit,gpus,model,iterations\n9,1,m,25\n3,2,m,4\n5,3,m,100";
    for (option, due) in [
        ("first_jobs = 2", &[(3.0, 2, 4.0), (5.0, 3, 100.0)][..]),
        ("divide_iterations = 10", &[(9.0, 1, 2.0), (3.0, 2, 1.0), (5.0, 3, 10.0)]),
        ("multiply_gpus = 4", &[(9.0, 4, 25.0), (3.0, 8, 4.0), (5.0, 12, 100.0)]),
        ("submit_at_once = true", &[(0.0, 2, 4.0), (0.0, 3, 100.0), (0.0, 1, 25.0)]),
    ] {
        assert_eq!(jobs(&format!("{model}\nworkload.{option}"), trace), due, "{option}");
    }
}
