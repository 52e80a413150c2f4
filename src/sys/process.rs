//! Runs a command under a keeper: a second `ralph` process that sees to it that nothing the command started outlives
//! it, even if this process is killed.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::platform::{self, Leash, Pull};
use crate::text;

/// The first argument of a keeper.
pub const KEEP: &str = "__keep";
const TICK: Duration = Duration::from_millis(40);
/// How long pipes may stay open after the keeper has gone.
const DRAIN: Duration = Duration::from_millis(200);
/// How long git may run before anything but [`Order::Kill`] ends it. Even SIGTERM can make it leave a lock file behind,
/// which fails every later commit. After this long it is waiting for a hook, and cleans up.
const GIT_SPARED: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub enum Program {
    Shell(String),
    Direct(Vec<OsString>),
    /// The arguments of a git command that runs the project's hooks.
    Git(Vec<OsString>),
}

/// As a person would type it.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Shell(line) => f.write_str(line),
            Self::Direct(words) => f.write_str(&quoted(words)),
            Self::Git(words) => write!(f, "git {}", quoted(words)),
        }
    }
}

fn quoted(words: &[OsString]) -> String {
    words
        .iter()
        .map(|word| text::shell_word(&word.to_string_lossy()))
        .collect::<Vec<_>>()
        .join(" ")
}

pub struct Job<'a> {
    pub program: Program,
    pub dir: PathBuf,
    pub env: &'a [(&'static str, String)],
    pub input: String,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Order {
    GoOn,
    Stop,
    Kill,
}

/// How a command is first asked to stop. SIGTERM and then SIGKILL follow for whatever stays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StopSignal {
    Interrupt,
    Terminate,
}

pub trait Watcher {
    /// Whether stderr should arrive as stdout, in the order in which the two were written.
    const MERGED: bool;
    fn output(&mut self, bytes: &[u8], stderr: bool);
    /// Asked several times a second.
    fn order(&mut self) -> Order;

    fn stop_signal(&self) -> StopSignal {
        StopSignal::Terminate
    }
}

/// The exit status, or None if the watcher ended the job.
pub fn run<W: Watcher>(job: Job, watcher: &mut W) -> io::Result<Option<i32>> {
    tracing::debug!("running {:?} in {}", job.program, job.dir.display());
    let (out, out_end) = io::pipe()?;
    let (err, err_end) = io::pipe()?;
    let mut command = Command::new(platform::own_program()?);
    command.args([KEEP, &std::process::id().to_string()]);
    let (kind, words) = match job.program {
        Program::Shell(line) => ("shell", vec![line.into()]),
        Program::Direct(words) => ("direct", words),
        Program::Git(words) => (
            "git",
            ["git"]
                .into_iter()
                .chain(super::git::QUIET)
                .map(Into::into)
                .chain(words)
                .collect(),
        ),
    };
    command.arg(kind).args(words);
    super::git::forget_repository(&mut command)
        .current_dir(&job.dir)
        .envs(job.env.iter().cloned());
    let err_end = if W::MERGED {
        out_end.try_clone()?
    } else {
        err_end
    };
    command
        .stdin(Stdio::piped())
        .stdout(out_end)
        .stderr(err_end);
    let (mut keeper, mut leash) = Leash::spawn(&mut command)?;
    drop(command);
    if let Some(mut stdin) = keeper.stdin.take()
        && !job.input.is_empty()
    {
        std::thread::spawn(move || stdin.write_all(job.input.as_bytes()));
    }
    let (sender, chunks) = mpsc::sync_channel(4);
    if !W::MERGED {
        forward(err, true, sender.clone());
    }
    forward(out, false, sender);

    let started = Instant::now();
    let mut given = Order::GoOn;
    let mut asked = started;
    let mut gone = None::<Instant>;
    loop {
        let chunk = chunks.recv_timeout(TICK);
        if let Ok((bytes, stderr)) = &chunk {
            watcher.output(bytes, *stderr);
        }
        // The keeper holds the pipes until it exits, so closed pipes mean that the wait is short.
        if chunk == Err(RecvTimeoutError::Disconnected)
            || (chunk.is_err() && gone.is_some_and(|at| at.elapsed() > DRAIN))
        {
            let code = keeper.wait()?.code().unwrap_or(137);
            return Ok((given == Order::GoOn).then_some(code));
        }
        if asked.elapsed() >= TICK && gone.is_none() {
            asked = Instant::now();
            gone = keeper.try_wait()?.map(|_| asked);
            let order = watcher.order();
            if order > given
                && gone.is_none()
                && (order == Order::Kill || started.elapsed() >= spared(kind.as_ref()))
            {
                given = order;
                leash.pull(match (order, watcher.stop_signal()) {
                    (Order::Kill, _) => Pull::Kill,
                    (_, StopSignal::Interrupt) => Pull::Interrupt,
                    (_, StopSignal::Terminate) => Pull::Terminate,
                });
            }
        }
    }
}

fn spared(kind: &OsStr) -> Duration {
    if kind == "git" {
        GIT_SPARED
    } else {
        Duration::ZERO
    }
}

fn forward(mut pipe: io::PipeReader, stderr: bool, sender: SyncSender<(Vec<u8>, bool)>) {
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) if sender.send((buffer[..length].to_vec(), stderr)).is_ok() => {}
                _ => return,
            }
        }
    });
}

/// The keeper's side of [`run`]. Gives the exit code, which is a shell's if the command cannot be started.
pub fn keep(arguments: &[OsString]) -> i32 {
    let [parent, kind, program, rest @ ..] = arguments else {
        return 2;
    };
    let mut command = if kind == "shell" {
        platform::shell(&program.to_string_lossy())
    } else {
        platform::program(program.as_ref())
    };
    command.args(rest);
    platform::keep(
        parent.to_string_lossy().parse().unwrap_or(0),
        command,
        spared(kind),
    )
    .unwrap_or_else(|error| {
        eprintln!("cannot start {}: {error}", program.display());
        if error.kind() == io::ErrorKind::NotFound {
            127
        } else {
            126
        }
    })
}
