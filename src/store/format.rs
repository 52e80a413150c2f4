//! JSON files that carry a format version.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::fail;
use crate::sys::file;

pub const FORMAT: u32 = 4;

/// The error for what cannot be parsed, as opposed to what cannot be read or is too new.
#[derive(Debug)]
pub struct Damaged(String);

impl fmt::Display for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Damaged {}

#[derive(Serialize)]
struct Stamped<'a, T> {
    format: u32,
    #[serde(flatten)]
    content: &'a T,
}

#[derive(Deserialize)]
struct Stamp {
    format: u32,
}

pub fn encode<T: Serialize>(content: &T) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec(&Stamped {
        format: FORMAT,
        content,
    })?;
    bytes.push(b'\n');
    Ok(bytes)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    let damaged = |error| Damaged(format!("{} is damaged: {error}", path.display()));
    // What this version wrote need not be parsed twice.
    let is_ours = bytes.starts_with(format!("{{\"format\":{FORMAT},").as_bytes());
    let format = if is_ours {
        FORMAT
    } else {
        let stamp: Stamp = serde_json::from_slice(bytes).map_err(damaged)?;
        stamp.format
    };
    if format > FORMAT {
        fail!(
            format!(
                "{} was written by a newer ralph (format {format})",
                path.display()
            ),
            hint = "upgrade ralph, then run `ralph install`"
        );
    }
    Ok(serde_json::from_slice(bytes).map_err(damaged)?)
}

/// None if there is no such file.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Ok(bytes) => decode(&bytes, path).map(Some),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn write<T: Serialize>(path: &Path, content: &T) -> Result<()> {
    file::replace(path, &encode(content)?)
}

/// Renames a damaged file, so that it is out of the way and not lost. Gives its new path.
pub fn set_aside(path: &Path) -> Result<PathBuf> {
    let now = jiff::Timestamp::now().as_millisecond();
    let aside = path.with_added_extension(format!("damaged-{now}"));
    fs::rename(path, &aside)
        .with_context(|| format!("{} is damaged, and cannot be moved aside", path.display()))?;
    Ok(aside)
}
