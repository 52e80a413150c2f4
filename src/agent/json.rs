//! Fields of an agent's JSON, any of which may be missing.

use serde_json::Value;
use serde_json::value::RawValue;

/// A field's text, or nothing.
pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A field's number, or zero.
pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// A field as it was written, or nothing.
pub fn raw(value: Option<&RawValue>) -> &str {
    value.map_or("", RawValue::get)
}
