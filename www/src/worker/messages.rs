//! What the page and a worker say to each other, as bytes that change hands without a copy.
//!
//! Files are marked for `serde_bytes`, since Serde would otherwise take them a byte at a time.

use js_sys::{Array, Uint8Array};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use trainyard::unstable::{
    Brief, Calibration, Candidates, Forecast, Layout, Measurement, Recording, Search, Trim, Watch,
};
use trainyard::{Error, Input, Report, Trace};
use wasm_bindgen::JsValue;
use web_sys::MessageEvent;

use super::{FileKind, Format};
use crate::results::{Outcome, Part, Results};

/// Each request replaces the one before.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The whole run. A long one starts only if it `may_be_long`.
    Run { input: Input, may_be_long: bool },
    /// The text of each of these files, which come with their names.
    Read(Vec<(String, ByteBuf)>),
    /// A cluster for the input's trace, from any of Slurm's `configuration`. That of a list of nodes
    /// goes into the scenario `for_nodes`.
    Fit { input: Input, configuration: Vec<Trace>, for_nodes: String },
    /// A stack for the input's measured steps.
    Calibrate(Input),
    /// One window of it, again, in detail.
    Record { input: Input, watch: Watch },
    /// A variant of a comparison. Besides its progress, it has one reply.
    Compare(Input),
    /// What a search of the input will try.
    Candidates { input: Input, search: Search },
    /// The HTML of a brief.
    Brief(Box<Brief>),
    /// A run of a sweep or a search. Besides its progress, it has one reply.
    Measure { input: Input, trim: Trim },
    /// Ends the run where it is.
    Stop,
    /// A file of results that the page holds.
    Export {
        format: Format,
        #[serde(with = "serde_bytes")]
        results: Vec<u8>,
    },
    /// Compresses the bytes of a shared run, which is slow if it has large files.
    Pack {
        #[serde(with = "serde_bytes")]
        shared: Vec<u8>,
        replaces_names: bool,
    },
}

impl Request {
    /// The results go as bytes, so that they need not be cloned.
    pub fn export(format: Format, report: &Report, layout: &Layout, recording: &Recording) -> Self {
        let none = Recording::default();
        let recording = if format == Format::Perfetto { recording } else { &none };
        let results = postcard::to_allocvec(&(report, layout, recording));
        Self::Export { format, results: results.expect("results are plain data") }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// The worker can take requests.
    Ready,
    /// The worker has a request, and has not yet read it.
    Heard,
    /// The built-in models, which come from here so that the page need not hold their layers.
    ModelNames(Vec<String>),
    Refused(Error),
    Exported(#[serde(with = "serde_bytes")] Vec<u8>),
    Packed(Packed),
    Read(Vec<Result<(FileKind, Trace), String>>),
    Fitted(Result<Fitted, Error>),
    Calibrated(Result<Calibration, Error>),
    /// The run would take long, and has not started.
    Long(Forecast),
    Progress(Progress),
    Part(Part),
    /// Results travel without their parts, which the client puts back. They are shown on yet another
    /// message, which divides the page's work.
    Results(Box<Results>),
    /// The last results are the run so far, without a recording.
    Partial,
    /// The last results are final.
    Ended {
        was_stopped: bool,
    },
    Recorded(Recording),
    Compared(Box<Outcome>),
    Measured(Box<Measurement>),
    Candidates(Result<Candidates, Error>),
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// From 0 to 1.
    pub done: f64,
    /// The time that the run has reached.
    pub clock_s: f64,
    /// The real time that it has taken.
    pub elapsed_s: f64,
}

/// A run that is ready to be shared.
#[derive(Serialize, Deserialize)]
pub struct Packed {
    /// The contents of a `.trainyard` file.
    #[serde(with = "serde_bytes")]
    pub file: Vec<u8>,
    pub has_renamed_jobs: bool,
}

/// A scenario with a cluster that fits a trace.
#[derive(Serialize, Deserialize)]
pub struct Fitted {
    /// Such as `14 hosts of 8 GPUs`.
    pub cluster: String,
    pub scenario: String,
    /// What the trace was read as, such as `sacct`, or `nodes` if it lists nodes and not jobs. It is
    /// empty without a trace.
    pub format: String,
    pub jobs: usize,
}

/// A message under the number of the request that it belongs to, and the buffers to hand over.
pub fn pack(number: u32, message: &impl Serialize) -> (JsValue, Array) {
    let bytes = postcard::to_allocvec(&(number, message)).expect("messages are plain data");
    let bytes = Uint8Array::from(bytes.as_slice());
    let buffers = Array::of1(&bytes.buffer());
    (bytes.into(), buffers)
}

pub fn unpack<T: DeserializeOwned>(event: &MessageEvent) -> Option<(u32, T)> {
    postcard::from_bytes(&Uint8Array::new(&event.data()).to_vec()).ok()
}
