//! Share links and `.trainyard` files: a protobuf envelope, deflated, and for links in base64url.
//!
//! A link is untrusted. It holds only text, and is inflated under a size limit.

mod anonymous;
mod experiment;

pub use anonymous::Anonymous;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use prost::Message;
use xxhash_rust::xxh64::xxh64;

use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::proto::{Envelope, TraceFile, ViewState};
use crate::experiment::compare::{Variant, check_seeds};
use crate::experiment::metrics::Figure;
use crate::experiment::search::Search;
use crate::experiment::sweep::Sweep;
use crate::scenario::{FORMAT_VERSION, Input, Trace, from_version_1, is_private};

/// The release of this engine.
pub const ENGINE_VERSION: &str = env!("CARGO_PKG_VERSION");

/// The longest fragment that a link is given. A larger run is shared as a file.
pub const LONGEST_FRAGMENT: usize = 64_000;

/// This is zlib's default level.
const DEFAULT_COMPRESSION: u8 = 6;

/// A run as it is shared.
#[derive(Clone, Debug, PartialEq)]
pub struct Shared {
    pub input: Input,
    pub view: ViewState,
    /// The release that made it.
    pub engine: String,
    /// A comparison, with its baseline first.
    pub variants: Vec<Variant>,
    /// How many seeds the comparison runs on.
    pub seeds: u32,
    /// A search of `input`.
    pub search: Option<Search>,
    /// A sweep of `input`.
    pub sweep: Option<Sweep>,
    /// The figure that the sweep's chart draws.
    pub figure: Option<Figure>,
    /// The scenario keys that a lesson shows. Empty shows all.
    pub controls: Vec<String>,
    /// The [`file_digest`] of each file that was left out, in the order of [`Self::files_mut`].
    /// Zero stands for none.
    pub kept_files: Vec<u64>,
    /// The scenario that `sweep` or `search` is of, while `input` is one of its points.
    pub swept: Option<String>,
}

impl Shared {
    pub fn new(input: Input, view: ViewState) -> Self {
        Self {
            input,
            view,
            engine: ENGINE_VERSION.to_owned(),
            variants: Vec::new(),
            seeds: 1,
            search: None,
            sweep: None,
            figure: None,
            controls: Vec::new(),
            kept_files: Vec::new(),
            swept: None,
        }
    }

    /// Its own input, and then each variant's.
    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        [&self.input].into_iter().chain(self.variants.iter().map(|variant| &variant.input))
    }

    fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Input> {
        let variants = self.variants.iter_mut().map(|variant| &mut variant.input);
        [&mut self.input].into_iter().chain(variants)
    }

    /// Whether any of its scenarios names real users, accounts or hosts.
    pub fn is_private(&self) -> bool {
        self.inputs().map(|input| &input.scenario).chain(&self.swept).any(|text| is_private(text))
    }

    /// Every trace and file of data, as often as it is held.
    pub fn files(&self) -> impl Iterator<Item = &Trace> {
        self.inputs().flat_map(|input| input.trace.iter().chain(&input.data))
    }

    /// The place of the trace and then of the data, for each of [`Self::inputs`].
    pub fn files_mut(&mut self) -> impl Iterator<Item = &mut Option<Trace>> {
        self.inputs_mut().flat_map(|input| [&mut input.trace, &mut input.data])
    }

    /// The contents of a `.trainyard` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encode(DEFAULT_COMPRESSION)
    }

    /// The same without compression, which is far quicker for a large trace.
    pub fn to_plain_bytes(&self) -> Vec<u8> {
        self.encode(0)
    }

    fn encode(&self, compression: u8) -> Vec<u8> {
        let envelope = Envelope {
            version: FORMAT_VERSION,
            engine: self.engine.clone(),
            scenario: self.input.scenario.clone(),
            trace: self.input.trace.clone().map(Into::into),
            data: self.input.data.clone().map(Into::into),
            view: Some(self.view.clone()),
            variants: experiment::pack(&self.variants, &self.input),
            sweep: self.sweep.clone().map(Into::into),
            figure: self.figure.map_or("", Figure::key).to_owned(),
            controls: self.controls.clone(),
            kept_files: self.kept_files.clone(),
            swept: self.swept.clone(),
            search: self.search.clone().map(Into::into),
            further_seeds: self.seeds.saturating_sub(1),
        };
        // Zlib's checksum catches a link that was changed on its way.
        compress_to_vec_zlib(&envelope.encode_to_vec(), compression)
    }

    /// What follows the `#` of a link. `None` if that would be too long.
    pub fn to_fragment(&self) -> Option<String> {
        Some(fragment_of(&self.to_bytes())).filter(|fragment| fragment.len() <= LONGEST_FRAGMENT)
    }

    /// Opens the contents of a `.trainyard` file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::decode(bytes, "file")
    }

    /// Opens a whole link, or its fragment. Line breaks that mail put into it are ignored, and so
    /// is the punctuation of a sentence that it ended.
    pub fn from_link(link: &str) -> Result<Self> {
        let fragment: String = link.rsplit('#').next().unwrap_or(link).split_whitespace().collect();
        let fragment =
            fragment.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '>', '"', '\'']);
        let bytes = URL_SAFE_NO_PAD.decode(fragment).map_err(|error| match error {
            base64::DecodeError::InvalidByte(at, _) => damaged(
                "link",
                &format!("character {} after its # does not belong in a link", at + 1),
            ),
            _ => damaged("link", CUT_SHORT),
        })?;
        Self::decode(&bytes, "link")
    }

    fn decode(bytes: &[u8], noun: &str) -> Result<Self> {
        let inflated =
            decompress_to_vec_zlib_with_limit(bytes, limits::ENVELOPE_BYTES).map_err(|error| {
                match error.status {
                    TINFLStatus::HasMoreOutput => Error::new(format!(
                        "this {noun} holds more than the limit of {} MiB.",
                        limits::ENVELOPE_BYTES >> 20
                    )),
                    TINFLStatus::FailedCannotMakeProgress | TINFLStatus::NeedsMoreInput => {
                        damaged(noun, CUT_SHORT)
                    }
                    _ => damaged(noun, NOT_OURS),
                }
            })?;
        let envelope =
            Envelope::decode(inflated.as_slice()).ok().filter(|envelope| envelope.version > 0);
        let Envelope {
            version,
            engine,
            scenario,
            trace,
            data,
            view,
            variants,
            sweep,
            figure,
            controls,
            kept_files,
            swept,
            search,
            further_seeds,
        } = envelope.ok_or_else(|| damaged(noun, NOT_OURS))?;
        if version > FORMAT_VERSION {
            return Err(Error::new(format!(
                "this {noun} has format version {version}, and needs a newer Trainyard. This one reads version {FORMAT_VERSION}."
            )));
        }
        let input = Input { scenario, trace: trace.map(Into::into), data: data.map(Into::into) };
        let unusable = |error| Error::new(format!("this {noun} cannot be opened: {error}"));
        let sweep = sweep.map(Sweep::from);
        if let Some(sweep) = &sweep {
            sweep.check().map_err(unusable)?;
        }
        let seeds = further_seeds.saturating_add(1);
        check_seeds(seeds).map_err(unusable)?;
        let mut shared = Self {
            seeds,
            search: search.map(Search::try_from).transpose().map_err(unusable)?,
            variants: experiment::unpack(variants, &input).map_err(unusable)?,
            input,
            view: view.unwrap_or_default(),
            engine,
            sweep,
            figure: Figure::named(&figure).ok(),
            controls,
            kept_files,
            swept,
        };
        if version == 1 {
            shared.swept = shared.swept.as_deref().map(from_version_1);
            for input in shared.inputs_mut() {
                input.scenario = from_version_1(&input.scenario);
            }
        }
        Ok(shared)
    }

    /// A caution if another release made it, since a corrected model can change its figures.
    pub fn version_note(&self) -> Option<String> {
        (self.engine != ENGINE_VERSION).then(|| {
            let engine = crate::base::error::excerpt(&self.engine);
            format!("This run was shared from Trainyard {engine}, and this is {ENGINE_VERSION}. A correction to a model may have changed its figures.")
        })
    }
}

/// The contents of a `.trainyard` file as a fragment, however long.
pub fn fragment_of(file: &[u8]) -> String {
    URL_SAFE_NO_PAD.encode(file)
}

/// Stands for a file's name and contents in an address. It is never zero.
pub fn file_digest(file: &Trace) -> u64 {
    xxh64(file.text.as_bytes(), xxh64(file.name.as_bytes(), 0)).max(1)
}

impl From<Trace> for TraceFile {
    fn from(Trace { name, text }: Trace) -> Self {
        Self { name, text }
    }
}

impl From<TraceFile> for Trace {
    fn from(TraceFile { name, text }: TraceFile) -> Self {
        Self { name, text }
    }
}

const CUT_SHORT: &str = "its end is missing";
const NOT_OURS: &str = "it has been altered, or Trainyard did not make it";

fn damaged(noun: &str, cause: &str) -> Error {
    Error::new(format!(
        "this {noun} cannot be opened: {cause}. Copy the whole {noun} again from where it came."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_asks_for_a_newer_trainyard() {
        let envelope = Envelope { version: FORMAT_VERSION + 1, ..Envelope::default() };
        let error =
            Shared::from_bytes(&compress_to_vec_zlib(&envelope.encode_to_vec(), 1)).unwrap_err();
        assert!(error.message.contains("needs a newer Trainyard"), "{error}");
    }

    #[test]
    fn inflation_stops_at_the_limit() {
        let bomb = compress_to_vec_zlib(&vec![0; limits::ENVELOPE_BYTES + 1], 1);
        assert!(Shared::from_bytes(&bomb).unwrap_err().message.contains("limit of 256 MiB"));
    }
}
