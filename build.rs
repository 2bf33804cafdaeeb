//! Compiles `protos/` with a compiler written in Rust, so that no `protoc` is needed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=protos");
    prost_build::Config::new().compile_fds(protox::compile(
        ["link.proto", "scheduler.proto", "schedulers.proto", "workers.proto"],
        ["protos"],
    )?)?;
    Ok(())
}
