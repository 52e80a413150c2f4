//! What the sandbox is made of on Linux.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::checkout;
use crate::settings::reach::Reach;
use crate::sys::git::Git;
use crate::sys::process::Program;
use crate::text;

/// The packages that it needs, and this machine lacks.
pub fn missing_packages() -> Vec<&'static str> {
    let needed = [("bwrap", "bubblewrap"), ("socat", "socat")].into_iter();
    let missing = needed.filter(|(it, _)| cfg!(target_os = "linux") && which::which(it).is_err());
    missing.map(|(_, package)| package).collect()
}

/// A shell line within the bounds that Claude Code sets a command, less the way to the registries.
/// `scratch` is an empty folder.
pub fn confined(
    line: &str,
    (dir, env): (&Path, &[(String, String)]),
    reach: &Reach,
    scratch: &Path,
) -> Result<Program> {
    let word = |path: &Path| text::shell_word(&path.to_string_lossy());
    let filter = scratch.join("filter");
    fs::write(&filter, without_unix_sockets())?;
    let mut writable = checkout::own_places(dir, env);
    writable.extend([dir.into(), scratch.into()]);
    writable.extend(Git(dir).repository().map(|it| it.common));
    writable.extend_from_slice(&reach.caches);

    let mut words = vec![format!(
        "exec bwrap --die-with-parent --unshare-net --ro-bind / / --dev /dev --seccomp 3 \
         --setenv TMPDIR {}",
        word(scratch)
    )];
    for path in writable.iter().filter(|it| it.exists()) {
        words.push(format!("--bind {0} {0}", word(path)));
    }
    for path in reach.secrets.iter().filter(|it| it.exists()) {
        let cover = if path.is_dir() {
            "--tmpfs"
        } else {
            "--ro-bind /dev/null"
        };
        words.push(format!("{cover} {}", word(path)));
    }
    words.push(format!(
        "sh -c {} 3<{}",
        text::shell_word(line),
        word(&filter)
    ));
    Ok(Program::Shell(words.join(" ")))
}

/// A seccomp filter under which `socket(AF_UNIX, ...)` fails with `EPERM`.
fn without_unix_sockets() -> Vec<u8> {
    const LOAD: u16 = 0x20;
    const JUMP_IF_EQUAL: u16 = 0x15;
    const RETURN: u16 = 0x06;
    const CALL_NUMBER: u32 = 0;
    const FIRST_ARGUMENT: u32 = 16;
    const SOCKET: u32 = if cfg!(target_arch = "x86_64") {
        41
    } else {
        198
    };
    const AF_UNIX: u32 = 1;
    const EPERM: u32 = 0x0005_0001;
    const ALLOW: u32 = 0x7fff_0000;
    // Each has its operation, how many to skip if a comparison fails, and its operand.
    let instructions: [(u16, u8, u32); 6] = [
        (LOAD, 0, CALL_NUMBER),
        (JUMP_IF_EQUAL, 3, SOCKET),
        (LOAD, 0, FIRST_ARGUMENT),
        (JUMP_IF_EQUAL, 1, AF_UNIX),
        (RETURN, 0, EPERM),
        (RETURN, 0, ALLOW),
    ];
    let mut bytes = Vec::new();
    for (operation, skip, operand) in instructions {
        bytes.extend(operation.to_ne_bytes());
        bytes.extend([0, skip]);
        bytes.extend(operand.to_ne_bytes());
    }
    bytes
}
