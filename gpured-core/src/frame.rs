//! What surrounds stored bytes, so that a reader can tell whether they are whole, unchanged and of its version.

use crate::error::{Error, Result};
use gpured_lang::Value;

const MAGIC_BYTES: usize = 6;
const CHECKSUM_BYTES: usize = 4;

/// The magic, the version, the length of the whole, and their checksum. All versions start so.
const HEADER_BYTES: usize = MAGIC_BYTES + 2 + 8 + CHECKSUM_BYTES;

/// That of one kind of thing.
pub struct Frame {
    /// Names it in errors.
    pub what: &'static str,
    pub magic: &'static [u8; MAGIC_BYTES],
    pub version: u16,
}

impl Frame {
    pub fn around(&self, body: &[u8]) -> Vec<u8> {
        let length = (HEADER_BYTES + body.len() + CHECKSUM_BYTES) as u64;
        let header = [&self.magic[..], &self.version.to_le_bytes(), &length.to_le_bytes()].concat();
        [&header[..], &checksum(&header), body, &checksum(body)].concat()
    }

    /// Checks the frame, and gives the body.
    pub fn open<'b>(&self, bytes: &'b [u8]) -> Result<&'b [u8]> {
        let Self { what, magic, version: own } = *self;
        let at_least = |needed: usize| match bytes.len() {
            found if found < needed => Err(Error::Truncated { what, needed, found }),
            _ => Ok(()),
        };
        if !magic.starts_with(&bytes[..bytes.len().min(MAGIC_BYTES)]) {
            return Err(self.damaged(&format!("it does not start with `{}`", magic.escape_ascii())));
        }
        at_least(HEADER_BYTES)?;
        let (header, rest) = bytes.split_at(HEADER_BYTES);
        let fields = &verified(header).ok_or_else(|| self.damaged("its header has the wrong checksum"))?[MAGIC_BYTES..];
        let (version, length) = <(u16, usize)>::unpack_portable(&mut &*fields).expect("the header has room for both");
        if version != own {
            let reason = format!("the {what} is stored in version {version}, and this gpured reads {own}");
            return Err(Error::Unsupported { reason });
        }
        at_least(length)?;
        if bytes.len() > length {
            return Err(self.damaged(&format!("it has {} bytes, but ends after {length}", bytes.len())));
        }
        verified(rest).ok_or_else(|| self.damaged("its contents have the wrong checksum"))
    }

    /// The error for a body that makes no sense.
    pub fn invalid(&self) -> Error {
        self.damaged("its checksums are right, but its contents are not valid")
    }

    fn damaged(&self, reason: &str) -> Error {
        Error::Damaged { what: self.what, reason: reason.into() }
    }
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    crc32fast::hash(bytes).to_le_bytes()
}

/// The bytes before the checksum at the end, if it is right.
fn verified(bytes: &[u8]) -> Option<&[u8]> {
    bytes.split_last_chunk().filter(|(contents, sum)| checksum(contents) == **sum).map(|(contents, _)| contents)
}
