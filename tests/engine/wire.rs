//! The messages of `protos/`, against bytes that Google's Python runtime made from the originals.

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage};
use serde::Deserialize;
use serde_json::Value;
use trainyard::federated;
use trainyard::schedulers::{Decision, Organization, Quotum, ResourceVolume};
use trainyard::unstable::workers::*;

#[derive(Deserialize)]
struct Vector {
    r#type: String,
    /// `canonical`, `decodes` or `invalid`.
    kind: String,
    hex: String,
    value: Value,
}

/// Through the type that the engine uses.
fn recoded(name: &str, bytes: &[u8]) -> Option<Vec<u8>> {
    fn through<M: Message + Default>(bytes: &[u8]) -> Option<Vec<u8>> {
        Some(M::decode(bytes).ok()?.encode_to_vec())
    }
    match name {
        "scheduler.Request" => through::<federated::Request>(bytes),
        "scheduler.UserInstNum" => through::<federated::UserInstNum>(bytes),
        "scheduler.UserInstInfo" => through::<federated::UserInstInfo>(bytes),
        "scheduler.Param" => through::<federated::Param>(bytes),
        "scheduler.GlobalParams" => through::<federated::GlobalParams>(bytes),
        "scheduler.Res" => through::<federated::Res>(bytes),
        "scheduler.UserList" => through::<federated::UserList>(bytes),
        "scheduler.SchedulerServerEmptyInput" => {
            through::<federated::SchedulerServerEmptyInput>(bytes)
        }
        "schedulers.Quotum" => through::<Quotum>(bytes),
        "schedulers.Organization" => through::<Organization>(bytes),
        "schedulers.ResourceVolume" => through::<ResourceVolume>(bytes),
        "schedulers.Decision" => through::<Decision>(bytes),
        "workers.WorkerGroupIdProto" => through::<WorkerGroupIdProto>(bytes),
        "workers.WorkerIdProto" => through::<WorkerIdProto>(bytes),
        "workers.WorkerAttemptIdProto" => through::<WorkerAttemptIdProto>(bytes),
        "workers.TaskIdProto" => through::<TaskIdProto>(bytes),
        "workers.MatrixClock" => through::<MatrixClock>(bytes),
        "workers.LocationProto" => through::<LocationProto>(bytes),
        "workers.WorkerLocationProto" => through::<WorkerLocationProto>(bytes),
        "workers.TaskMetaInfoProto" => through::<TaskMetaInfoProto>(bytes),
        "workers.WorkerMetaInfoProto" => through::<WorkerMetaInfoProto>(bytes),
        other => panic!("no message is called {other}"),
    }
}

#[test]
fn every_message_has_the_original_names_and_bytes() {
    let files =
        protox::compile(["scheduler.proto", "schedulers.proto", "workers.proto"], ["protos"])
            .unwrap();
    let schema = DescriptorPool::from_file_descriptor_set(files).unwrap();
    for line in include_str!("../data/wire-reference.jsonl").lines() {
        let Vector { r#type: name, kind, hex, value } = serde_json::from_str(line).unwrap();
        let bytes = hex::decode(hex).unwrap();
        let due = (kind != "invalid").then(|| {
            let message = schema.get_message_by_name(&name).unwrap();
            DynamicMessage::deserialize(message, value).unwrap().encode_to_vec()
        });
        assert_eq!(recoded(&name, &bytes), due, "{line}");
        assert_eq!(due == Some(bytes), kind == "canonical", "{line}");
    }
}
