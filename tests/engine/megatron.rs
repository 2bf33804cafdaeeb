//! Against Megatron-LM's published weak scaling, from NVIDIA/Megatron-LM's README (tag 23.06, and the
//! later H100 table). Constants are fitted to the odd rows alone. `--nocapture` prints every row.

use crate::run;

/// Hidden size, layers, tensor, pipeline, GPUs, batch, micro-batch, interleave; TFLOP/s per GPU.
type Row = ([u32; 8], f64);

const A100: &[Row] = &[
    ([2304, 24, 1, 1, 32, 512, 16, 1], 137.0),
    ([3072, 30, 2, 1, 64, 512, 16, 1], 138.0),
    ([4096, 36, 4, 1, 128, 512, 16, 1], 142.0),
    ([6144, 40, 8, 1, 256, 1024, 8, 1], 135.0),
    ([8192, 48, 8, 2, 512, 1536, 4, 1], 138.0),
    ([10240, 60, 8, 4, 1024, 1792, 2, 3], 140.0),
    ([12288, 80, 8, 8, 1536, 2304, 2, 2], 148.0),
    ([16384, 96, 8, 16, 1920, 2160, 1, 2], 155.0),
    ([20480, 105, 8, 35, 2520, 2520, 1, 3], 163.0),
    ([25600, 128, 8, 64, 3072, 3072, 1, 1], 163.0),
];

/// The table gives no micro-batch or interleave. These assume 1, and about two layers in each chunk.
const H100: &[Row] = &[
    ([2048, 24, 1, 1, 48, 192, 1, 1], 408.8),
    ([4096, 30, 2, 1, 96, 192, 1, 1], 465.9),
    ([6144, 32, 4, 1, 192, 192, 1, 1], 489.1),
    ([7168, 48, 8, 1, 384, 192, 1, 1], 459.6),
    ([8192, 84, 8, 2, 768, 384, 1, 21], 419.7),
    ([10240, 92, 8, 4, 1536, 768, 1, 11], 420.5),
    ([12288, 96, 8, 6, 2304, 1152, 1, 8], 432.8),
    ([16384, 96, 8, 8, 3072, 1536, 1, 6], 474.4),
    ([18432, 112, 8, 16, 6144, 3072, 1, 3], 459.9),
];

/// `figures` are keys of the GPU type. Each GPU has its own card, and the fabric does not block.
fn tflops(gpu: &str, figures: &str, row: [u32; 8]) -> f64 {
    let [hidden, layers, tensor, pipeline, gpus, batch, micro_batch, interleave] = row;
    let (gbps, text, settings) = match gpu {
        "a100" => {
            (200, [2048, 51200], "recomputation = 'full', sharding = 'none', overlap = false")
        }
        _ => (400, [4096, 131072], "recomputation = 'selective'"),
    };
    let ([sequence, vocabulary], hosts) = (text, gpus / 8);
    let report = run(&format!(
        "gpu_types.g = {{ like = '{gpu}', {figures} }}
        cluster = {{ gpu = 'g', levels = [{{ children = {hosts}, links = 8, bandwidth = '{gbps} Gbps' }}] }}
        policy.placement = 'pack'
        transformers.t = {{ hidden = {hidden}, layers = {layers}, sequence = {sequence}, vocabulary = {vocabulary} }}
        [[jobs]]
        model = 't'
        gpus = {gpus}
        iterations = 1
        transformer = {{ tensor = {tensor}, pipeline = {pipeline}, batch = {batch}, \
            micro_batch = {micro_batch}, interleave = {interleave}, {settings} }}"
    ));
    let job = &report.jobs[0];
    // The later table counts no recomputation.
    let counted = 989.0 * job.transformer.as_ref().unwrap().model_flops_utilisation;
    if gpu == "a100" { job.tflops_per_gpu.unwrap() } else { counted }
}

fn odd(table: &[Row]) -> impl Iterator<Item = &Row> + Clone {
    table.iter().step_by(2)
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}

/// Of the even rows: this model's mean error, and that of the odd rows' mean as a guess.
fn predict(gpu: &str, table: &[Row]) -> [f64; 2] {
    let guess = mean(odd(table).map(|(_, due)| *due));
    let errors = table.iter().enumerate().map(|(position, (row, due))| {
        let found = tflops(gpu, "", *row);
        let errors = [found, guess].map(|value| value / due - 1.0);
        println!("{gpu} row {}: {found:.1} against {due}, {errors:+.3?}", position + 1);
        errors
    });
    let even: Vec<_> = errors.collect::<Vec<_>>().into_iter().skip(1).step_by(2).collect();
    [0, 1].map(|which| mean(even.iter().map(|errors| errors[which].abs())))
}

#[test]
fn the_a100_rows_that_were_not_fitted_are_predicted_within_5_percent() {
    let [model, guess] = predict("a100", A100);
    println!("a100, even rows: {model:.4}, and {guess:.4} for a constant");
    assert!(model < 0.05 && model < guess);
    // Only reported, since its settings are assumed.
    println!("h100, even rows: {:.4?}", predict("h100", H100));
}

#[test]
fn the_constants_are_the_least_squares_of_the_odd_rows() {
    for (gpu, table, [efficiency, half_width]) in
        [("a100", A100, [0.731, 890.0]), ("h100", H100, [0.928, 2490.0])]
    {
        let squares = |figures: &str| {
            mean(odd(table).map(|(row, due)| (tflops(gpu, figures, *row) / due - 1.0).powi(2)))
        };
        let built_in = squares("");
        for (more, wider) in [(0.005, 0.0), (-0.005, 0.0), (0.0, 100.0), (0.0, -100.0)] {
            let figures =
                format!("efficiency = {}, half_width = {}", efficiency + more, half_width + wider);
            assert!(built_in < squares(&figures), "{gpu} fits better with {figures}");
        }
    }
}

#[test]
fn the_trillion_parameter_example_is_within_5_percent_of_its_published_rate() {
    let report = run(include_str!("../../examples/megatron-1t.toml"));
    assert!((report.jobs[0].tflops_per_gpu.unwrap() / 163.0 - 1.0).abs() < 0.05);
}
