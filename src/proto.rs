//! The messages of `protos/`.

include!(concat!(env!("OUT_DIR"), "/trainyard.rs"));
