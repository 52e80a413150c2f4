//! Claude Code's side of the wire: hook events, transcripts, stream-json, its command line and its
//! plugins.

mod bill;
pub mod command;
mod denials;
pub mod environment;
pub mod event;
mod failure;
mod headless;
mod line;
pub mod message;
mod overlay;
mod permissions;
pub mod plugin;
mod probe;
mod rate_limit;
pub mod reply;
pub mod rules;
pub mod sandbox;
pub mod stream;
mod tasks;
#[cfg(test)]
mod tests;
mod tools;
pub mod transcript;
mod usage;
pub mod version;

pub use self::headless::ClaudeCode;

/// The folder of the person's settings, transcripts and memory.
pub fn config_folder() -> Option<std::path::PathBuf> {
    let moved = std::env::var_os("CLAUDE_CONFIG_DIR").map(Into::into);
    moved.or_else(|| Some(std::env::home_dir()?.join(".claude")))
}

/// Where an organisation puts its settings.
pub fn managed_settings() -> &'static std::path::Path {
    let path = match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode/managed-settings.json",
        "windows" => r"C:\Program Files\ClaudeCode\managed-settings.json",
        _ => "/etc/claude-code/managed-settings.json",
    };
    path.as_ref()
}
