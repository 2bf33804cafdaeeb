//! A file of finished runs, from which a sweep or a search resumes.
//!
//! Each line is one run, under a digest of all that decides it. So journals can be joined in any
//! order, a changed scenario finds nothing stale, and a line that a kill cut short loses one run.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use trainyard::Input;
use trainyard::unstable::{ENGINE_VERSION, Figure, Measurement, Settings, Trim};
use xxhash_rust::xxh64::xxh64;

use crate::failure::BadInput;
use crate::print::note;

const LINE_START: &[u8] = br#"{"run":""#;

#[derive(Serialize, Deserialize)]
struct Line {
    run: String,
    result: Measurement,
}

pub struct Journal {
    file: File,
    path: PathBuf,
    /// Of what all the runs share.
    digest: u64,
    found: BTreeMap<String, Measurement>,
}

impl Journal {
    pub fn open(path: &Path, base: &Input, trim: Trim) -> Result<Self, BadInput> {
        let refusal = |cause: &str| BadInput::new(format!("--journal {}: {cause}", path.display()));
        let unusable = |error: io::Error| refusal(&error.to_string());
        let bytes = if path.is_file() { fs::read(path).map_err(unusable)? } else { Vec::new() };
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let lines = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        let (mut found, mut damaged) = (BTreeMap::new(), 0);
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.is_empty()) {
            match serde_json::from_slice(line) {
                Ok(Line { run, result }) => {
                    found.insert(run, result);
                }
                Err(_) if !found.is_empty() => damaged += 1,
                Err(_) if line.iter().zip(LINE_START).all(|(a, b)| a == b) => damaged += 1,
                Err(_) => {
                    return Err(refusal(&format!(
                        "line {number} is not from a sweep's journal, so the file is left alone. Name a new one."
                    )));
                }
            }
        }
        if damaged > 0 {
            note(&format!("{damaged} of the journal's lines are incomplete, and are ignored."));
        }
        let mut file = File::options().append(true).create(true).open(path).map_err(unusable)?;
        if bytes.last().is_some_and(|last| *last != b'\n') {
            writeln!(file).map_err(unusable)?;
        }
        let digest = digest(&(ENGINE_VERSION, Figure::ALL, base, trim), 0);
        Ok(Self { file, path: path.to_owned(), digest, found })
    }

    /// A run is known by its settings and by how far its seed is from the scenario's own. So it keeps
    /// its name when there are more seeds or values.
    pub fn take(&mut self, run: (&Settings, u32)) -> Option<Measurement> {
        self.found.remove(&self.name(run))
    }

    pub fn record(&mut self, run: (&Settings, u32), result: &Measurement) -> io::Result<()> {
        let mut line = serde_json::to_vec(&Line { run: self.name(run), result: result.clone() })?;
        line.push(b'\n');
        let path = self.path.display();
        self.file.write_all(&line).map_err(|error| io::Error::other(format!("{path}: {error}")))
    }

    fn name(&self, run: (&Settings, u32)) -> String {
        format!("{:016x}", digest(&run, self.digest))
    }
}

fn digest(value: &impl Serialize, seed: u64) -> u64 {
    xxh64(&serde_json::to_vec(value).expect("plain data is JSON"), seed)
}
