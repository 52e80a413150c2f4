//! The system's table of processes.

use serde::{Deserialize, Serialize};

/// A process, told apart from a later one with the same id.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    born: u64,
}

impl Process {
    pub fn alive(self) -> bool {
        find(self.pid) == Some(self)
    }
}

#[cfg(not(target_os = "linux"))]
pub use self::portable::{environment, find, parents};
#[cfg(target_os = "linux")]
pub use self::procfs::{environment, find, parents};

#[cfg(target_os = "linux")]
mod procfs {
    use std::ffi::{OsStr, OsString};
    use std::os::unix::ffi::OsStrExt;

    use super::Process;

    /// The parent and the start time of a process that has not exited.
    fn stat(pid: u32) -> Option<(u32, u64)> {
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        if fields[0] == "Z" {
            return None;
        }
        let parent = fields.get(1)?.parse().ok()?;
        let born = fields.get(19)?.parse().ok()?;
        Some((parent, born))
    }

    pub fn find(pid: u32) -> Option<Process> {
        stat(pid).map(|(_, born)| Process { pid, born })
    }

    /// Every process, with its parent.
    pub fn parents() -> Vec<(u32, u32)> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter_map(|pid| Some((pid, stat(pid)?.0))).collect()
    }

    /// Each `NAME=VALUE` that the process was started with.
    pub fn environment(pid: u32) -> Vec<OsString> {
        let environment = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        let variables = environment.split(|&byte| byte == 0);
        variables.map(|it| OsStr::from_bytes(it).into()).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod portable {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

    use super::Process;

    fn list<T>(which: ProcessesToUpdate, read: impl Fn(&sysinfo::Process) -> Option<T>) -> Vec<T> {
        list_with(ProcessRefreshKind::nothing(), which, read)
    }

    fn list_with<T>(
        details: ProcessRefreshKind,
        which: ProcessesToUpdate,
        read: impl Fn(&sysinfo::Process) -> Option<T>,
    ) -> Vec<T> {
        let Ok(mut system) = System::new() else {
            return Vec::new();
        };
        system.refresh_processes_specifics(which, true, details);
        system
            .processes()
            .values()
            .filter(|process| process.status() != ProcessStatus::Zombie)
            .filter_map(read)
            .collect()
    }

    pub fn find(pid: u32) -> Option<Process> {
        list(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), |found| {
            Some(Process {
                pid,
                born: found.start_time(),
            })
        })
        .pop()
    }

    /// Every process, with its parent.
    pub fn parents() -> Vec<(u32, u32)> {
        list(ProcessesToUpdate::All, |process| {
            Some((process.pid().as_u32(), process.parent()?.as_u32()))
        })
    }

    /// Each `NAME=VALUE` that the process was started with.
    pub fn environment(pid: u32) -> Vec<std::ffi::OsString> {
        let details = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
        let which = ProcessesToUpdate::Some(&[Pid::from_u32(pid)]);
        list_with(details, which, |process| Some(process.environ().to_vec())).concat()
    }
}
