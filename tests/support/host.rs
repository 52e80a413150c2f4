//! The pinned Claude Code. A `claude` that is already on the machine is never used.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const PINNED: &str = "2.1.358";

/// The folder into which cargo builds: `target/debug`, `target/release`.
pub fn profile_dir() -> PathBuf {
    let exe = std::env::current_exe().unwrap();
    exe.parent().and_then(Path::parent).unwrap().into()
}

/// Installed from npm under the target folder on first use. `RALPH_TEST_HOST` names another version.
pub static CLAUDE: LazyLock<PathBuf> = LazyLock::new(|| {
    let version = std::env::var("RALPH_TEST_HOST").unwrap_or_else(|_| PINNED.into());
    let modules = super::agents::install("claude-code", "@anthropic-ai/claude-code", &version);
    let packages = fs::read_dir(modules.join("@anthropic-ai")).unwrap();
    let programs = packages.map(|package| {
        package
            .unwrap()
            .path()
            .join(format!("claude{}", std::env::consts::EXE_SUFFIX))
    });
    programs
        .filter(|program| program.is_file())
        .min_by_key(|program| program.as_os_str().len())
        .expect("the package has no program for this system")
});
