//! The pinned Claude Code. A `claude` that is already on the machine is never used.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use super::Running;

const PINNED: &str = "2.1.358";

/// The folder into which cargo builds: `target/debug`, `target/release`.
pub fn profile_dir() -> PathBuf {
    let exe = std::env::current_exe().unwrap();
    exe.parent().and_then(Path::parent).unwrap().into()
}

/// Installed from npm under the target folder on first use. `RALPH_TEST_HOST` names another version.
pub static CLAUDE: LazyLock<PathBuf> = LazyLock::new(|| {
    let version = std::env::var("RALPH_TEST_HOST").unwrap_or_else(|_| PINNED.into());
    let prefix = profile_dir().with_file_name("claude-code").join(&version);
    fs::create_dir_all(&prefix).unwrap();
    let _turn = ralph::sys::file::lock(&prefix.join("lock")).unwrap();
    if !prefix.join("installed").exists() {
        let npm = which::which("npm").expect("npm is needed to install the pinned Claude Code");
        let package = format!("@anthropic-ai/claude-code@{version}");
        let mut install = Command::new(npm);
        install
            .args(["install", "--silent", "--ignore-scripts", "--prefix"])
            .arg(&prefix)
            .arg(&package);
        let ran = Running::start(install, b"").wait_at_most(Duration::from_mins(10));
        assert_eq!(ran.code, 0, "npm could not install {package}: {}", ran.err);
        fs::write(prefix.join("installed"), "").unwrap();
    }
    let packages = fs::read_dir(prefix.join("node_modules/@anthropic-ai")).unwrap();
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
