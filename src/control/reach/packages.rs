//! Asks a project's package managers where they download from, and to.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::project::{InUse, Project};
use crate::settings::reach::Reach;
use crate::sys::capture::capture_apart;
use crate::sys::process::{Execution, Order, Program};
use crate::toolchain::registry::{self, Hosts};

const PATIENCE: Duration = Duration::from_secs(20);

/// Adds the hosts and the caches, and the installs that a sandbox with its secrets would fail.
pub fn add(reach: &mut Reach, project: &Project) {
    let hidden = texts(reach.secrets.iter().cloned());
    let found: Vec<Reach> = std::thread::scope(|scope| {
        let hidden = &hidden;
        let start = |in_use| scope.spawn(move || of_toolchain(in_use, project, hidden));
        let threads: Vec<_> = project.toolchains.iter().map(start).collect();
        threads
            .into_iter()
            .flat_map(std::thread::ScopedJoinHandle::join)
            .collect()
    });
    for one in found {
        reach.hosts.extend(one.hosts);
        reach.caches.extend(one.caches);
        reach.variables.extend(one.variables);
        reach.installs.extend(one.installs);
    }
    reach.hosts.sort();
    reach.hosts.dedup();
}

fn of_toolchain(in_use: &InUse, project: &Project, hidden: &str) -> Reach {
    let mut reach = Reach::default();
    let home = std::env::home_dir().unwrap_or_default();
    for manager in &in_use.managers {
        let answer = ask(manager.cache, &in_use.dir);
        let folders = answer.lines().map(|line| PathBuf::from(line.trim()));
        let folders: Vec<_> = folders
            .filter(|it| it.is_absolute() && !home.starts_with(it))
            .collect();
        let has_lock = project.folders.iter().any(|(_, it)| it.has(manager.locks));
        if let Some(first) = folders.first().filter(|_| has_lock) {
            let variables = manager.cache_variables.split_whitespace();
            let value = first.display().to_string();
            reach
                .variables
                .extend(variables.map(|it| (it.into(), value.clone())));
        }
        reach.caches.extend(folders);
    }

    let asked = asked_hosts(in_use);
    let locks = files(project, in_use.toolchain.locks());
    let mut hosts = registry::hosts_of_lock(&locks);
    hosts.extend(asked.iter().cloned());
    let settings = files(project, in_use.toolchain.settings.split_whitespace());
    let is_beyond =
        |host: &String| registry::is_local(host) || registry::needs_hidden(host, hidden, &settings);
    let is_in_the_project = project
        .folders
        .iter()
        .any(|(_, it)| in_use.toolchain.is_used_in(it));
    let is_unknown = hosts.is_empty() && is_in_the_project;
    if is_unknown || hosts.iter().any(is_beyond) {
        let installs = in_use.managers.iter().flat_map(|it| it.install_commands());
        reach.installs = installs.collect();
    }
    if reach.installs.iter().any(|it| it == "pip install") {
        let interpreters = [
            "python -m ",
            "python3 -m ",
            ".venv/bin/python -m ",
            ".venv/bin/",
        ];
        reach
            .installs
            .extend(interpreters.map(|it| format!("{it}pip install")));
    }
    reach.hosts = hosts
        .into_iter()
        .filter(|it| !registry::is_local(it))
        .collect();
    reach
}

/// A manager that cannot be asked uses the registry of its toolchain's last.
fn asked_hosts(in_use: &InUse) -> Hosts {
    let usual = in_use.toolchain.managers.last().and_then(|it| it.registry);
    let mut questions: Vec<_> = in_use
        .managers
        .iter()
        .map(|it| it.registry.or(usual))
        .collect();
    questions.dedup();
    let answers = questions.into_iter().map(|it| ask(it, &in_use.dir));
    answers
        .flat_map(|answer| registry::hosts(&answer))
        .collect()
}

/// What a command printed. Nothing, if there is none or it cannot be run.
fn ask(command: Option<&str>, dir: &Path) -> String {
    let Some(command) = command.filter(|_| cfg!(unix)) else {
        return String::new();
    };
    let job = Execution {
        program: Program::Shell(command.into()),
        dir: dir.into(),
        env: &[("CACHES".into(), caches().display().to_string())],
        input: String::new(),
    };
    let answer = capture_apart(job, PATIENCE, &|| Order::GoOn);
    answer.map(|streams| streams.stdout).unwrap_or_default()
}

fn caches() -> PathBuf {
    use etcetera::BaseStrategy;

    let folders = etcetera::base_strategy::choose_native_strategy();
    folders.map(|it| it.cache_dir()).unwrap_or_default()
}

/// The text of all the project's files that have these names.
fn files<'n>(project: &Project, names: impl Iterator<Item = &'n str>) -> String {
    let in_each = |name| project.folders.iter().map(move |(path, _)| path.join(name));
    texts(names.flat_map(in_each))
}

fn texts(files: impl Iterator<Item = PathBuf>) -> String {
    let texts: Vec<_> = files.flat_map(fs::read_to_string).collect();
    texts.join("\n")
}
