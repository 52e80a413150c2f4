//! What a [`World`](super::World) gets of this machine: programs, and a place for its files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::{link, profile_dir};

const SYSTEM_FOLDERS: [&str; 2] = ["/usr/bin", "/bin"];

/// All that the tests of plain `cargo test` can run. One that needs more belongs in another tier.
const BASIC: &str = "git sh bash [ awk basename cat chmod cksum cmp comm cp cut date dd diff dirname \
    du echo env expr false find grep head id kill ln ls mkdir mkfifo mktemp mv nice nohup od paste \
    printf ps pwd readlink realpath rm rmdir sed seq sleep sort stat stty tail tee test touch tr true \
    tty uname uniq wc xargs yes";

/// A test that wants one of these brings its own.
const WITHHELD: [&str; 7] = [
    "claude", "codex", "opencode", "gemini", "copilot", "cargo", "ralph",
];

fn is_plain_tier() -> bool {
    env!("CARGO_CRATE_NAME") == "suite"
}

/// A folder of links to the programs that this tier may use.
pub static TOOLS: LazyLock<PathBuf> = LazyLock::new(|| {
    if cfg!(windows) {
        return which::which("git").unwrap().parent().unwrap().into();
    }
    if is_plain_tier() {
        folder_of_links("basic-tools", &basic_programs())
    } else {
        folder_of_links("test-tools", &system_programs())
    }
});

fn basic_programs() -> Vec<PathBuf> {
    let path = std::env::var("PATH").unwrap();
    let path = format!("{}:{path}", SYSTEM_FOLDERS.join(":"));
    BASIC
        .split_whitespace()
        .filter_map(|name| which::which_in(name, Some(&path), "/").ok())
        .collect()
}

fn system_programs() -> Vec<PathBuf> {
    SYSTEM_FOLDERS
        .into_iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|program| !WITHHELD.iter().any(|name| program.ends_with(name)))
        .collect()
}

fn folder_of_links(name: &str, programs: &[PathBuf]) -> PathBuf {
    let folder = profile_dir().with_file_name(name);
    fs::create_dir_all(&folder).unwrap();
    let _turn = ralph::sys::file::lock(&folder.join(".lock")).unwrap();
    for program in programs {
        let place = folder.join(program.file_name().unwrap());
        if fs::symlink_metadata(&place).is_err() {
            link(program, &place);
        }
    }
    folder
}

/// The plain tier is a fifth faster in memory than on a disk. The other tiers write large files, and
/// their agents' sandboxes hide `/dev/shm`.
pub fn scratch_parent() -> PathBuf {
    let memory = Path::new("/dev/shm");
    let is_chosen = std::env::var_os("TMPDIR").is_some();
    if is_plain_tier() && !is_chosen && can_hold_worlds(memory) {
        memory.into()
    } else {
        std::env::temp_dir()
    }
}

/// A container's `/dev/shm` is often small, and lets no script run.
#[cfg(target_os = "linux")]
fn can_hold_worlds(folder: &Path) -> bool {
    use rustix::fs::{StatVfsMountFlags, statvfs};

    const GIGABYTE: u64 = 1 << 30;
    let Ok(mount) = statvfs(folder) else {
        return false;
    };
    let limits = StatVfsMountFlags::NOEXEC | StatVfsMountFlags::RDONLY;
    !mount.f_flag.intersects(limits) && mount.f_bavail * mount.f_frsize > GIGABYTE
}

#[cfg(not(target_os = "linux"))]
fn can_hold_worlds(_folder: &Path) -> bool {
    false
}
