//! A path as a key of `goals.json`, which can hold only UTF-8.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::sys::platform;

/// No path has this character. After it, each character of a key stands for one byte.
const BYTES: char = '\0';

pub fn of(path: &Path) -> String {
    if let Some(text) = path.to_str() {
        return text.replace(MAIN_SEPARATOR, "/");
    }
    let bytes = path.as_os_str().as_encoded_bytes();
    let mut key = String::from(BYTES);
    key.extend(bytes.iter().copied().map(char::from));
    key
}

pub fn path(key: &str) -> PathBuf {
    match bytes(key) {
        Some(bytes) => platform::path_from_bytes(&bytes),
        None => key.into(),
    }
}

/// With escapes such as `\xe9` for what could not be shown, so that the file can be found.
pub fn shown(key: &str) -> String {
    match bytes(key) {
        Some(bytes) => bytes.escape_ascii().to_string(),
        None if key.contains(char::is_control) => key.escape_debug().to_string(),
        None => key.into(),
    }
}

fn bytes(key: &str) -> Option<Vec<u8>> {
    let characters = key.strip_prefix(BYTES)?.chars();
    characters.map(|c| u8::try_from(c).ok()).collect()
}
