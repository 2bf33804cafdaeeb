//! From the bytes of a user's file to its text.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

use crate::base::error::{Error, Result};
use crate::base::limits;

const GZIP: [u8; 2] = [0x1f, 0x8b];

/// Reads UTF-8, or UTF-16 with a byte-order mark, which may be in a gzip file. Any other byte becomes
/// U+FFFD. Messages call the file by `name`.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    let refusal = |message| Error::in_file(name, None, message);
    let inflated = bytes.starts_with(&GZIP).then(|| inflate(bytes)).transpose().map_err(refusal)?;
    Ok(encoding_rs::UTF_8.decode(inflated.as_deref().unwrap_or(bytes)).0.into_owned())
}

pub(crate) fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// The file is measured first, so that one past the limit takes no memory.
fn inflate(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let damaged = |_| "this gzip file is damaged or cut short. Copy it again.".to_owned();
    let contents = || MultiGzDecoder::new(bytes).take(limits::INFLATED_BYTES + 1);
    let size = io::copy(&mut contents(), &mut io::sink()).map_err(damaged)?;
    if size > limits::INFLATED_BYTES {
        let most = limits::INFLATED_BYTES >> 20;
        return Err(format!(
            "this gzip file holds over {most} MiB, which is the limit. Use fewer rows or columns."
        ));
    }
    let mut inflated = Vec::with_capacity(size as usize);
    contents().read_to_end(&mut inflated).map_err(damaged)?;
    Ok(inflated)
}
