//! Runs a command under a keeper: a second `ralph` process that sees to it that nothing the command
//! started outlives it, even if this process is killed.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::git;
use super::platform::{self, Leash, Pull};
use crate::text;

/// The first argument of a keeper.
pub const KEEP: &str = "__keep";
const TICK: Duration = Duration::from_millis(40);
/// How long pipes may stay open after the keeper has gone.
const DRAIN: Duration = Duration::from_millis(200);
/// The same, if output keeps coming.
const LONGEST_DRAIN: Duration = Duration::from_secs(5);
/// How long git may run before anything but [`Order::Kill`] ends it. Even SIGTERM can make it leave
/// a lock file behind, which fails every later commit. After this long it is waiting for a hook,
/// and cleans up.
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

pub struct Execution<'a> {
    pub program: Program,
    pub dir: PathBuf,
    pub env: &'a [(String, String)],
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

/// A piece of output, and whether it is from stderr.
type Chunk = (Vec<u8>, bool);

/// A keeper at work.
struct Kept {
    keeper: Child,
    leash: Leash,
    output: Receiver<Chunk>,
    /// How long the command may run before an order to stop holds.
    spared: Duration,
}

/// The exit status, or None if the watcher ended the job.
pub fn run<W: Watcher>(job: Execution, watcher: &mut W) -> io::Result<Option<i32>> {
    tracing::debug!("running {:?} in {}", job.program, job.dir.display());
    Kept::start(job, W::MERGED)?.follow(watcher)
}

impl Kept {
    fn start(job: Execution, merged: bool) -> io::Result<Self> {
        let (kind, words) = for_keeper(job.program);
        let mut command = Command::new(super::own_program::path()?);
        command.args([KEEP, &std::process::id().to_string(), kind]);
        command.args(words).current_dir(&job.dir);
        git::forget_repository(&mut command).envs(job.env.iter().cloned());

        let (sender, output) = mpsc::sync_channel(4);
        let (stdout, stdout_end) = io::pipe()?;
        if merged {
            command.stderr(stdout_end.try_clone()?);
        } else {
            let (stderr, stderr_end) = io::pipe()?;
            command.stderr(stderr_end);
            forward(stderr, true, sender.clone());
        }
        command.stdout(stdout_end).stdin(Stdio::piped());
        forward(stdout, false, sender);

        let (mut keeper, leash) = Leash::spawn(&mut command)?;
        if let Some(mut stdin) = keeper.stdin.take()
            && !job.input.is_empty()
        {
            std::thread::spawn(move || stdin.write_all(job.input.as_bytes()));
        }
        Ok(Self {
            keeper,
            leash,
            output,
            spared: spared(kind.as_ref()),
        })
    }

    fn follow(mut self, watcher: &mut impl Watcher) -> io::Result<Option<i32>> {
        let started = Instant::now();
        let mut given = Order::GoOn;
        let mut asked = started;
        let mut exited = None::<Instant>;
        loop {
            match self.output.recv_timeout(TICK) {
                Ok((bytes, stderr)) => watcher.output(&bytes, stderr),
                // The keeper holds the pipes until it exits, so the wait below is short.
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {
                    if exited.is_some_and(|at| at.elapsed() > DRAIN) {
                        break;
                    }
                }
            }
            // A process that outlives its keeper may never fall silent.
            if exited.is_some_and(|at| at.elapsed() > LONGEST_DRAIN) {
                break;
            }
            if exited.is_some() || asked.elapsed() < TICK {
                continue;
            }
            asked = Instant::now();
            if self.keeper.try_wait()?.is_some() {
                exited = Some(asked);
            }
            let order = watcher.order();
            let holds = order == Order::Kill || started.elapsed() >= self.spared;
            if order > given && holds && exited.is_none() {
                given = order;
                self.leash.pull(pull_for(order, watcher.stop_signal()));
            }
        }
        let code = self.keeper.wait()?.code().unwrap_or(137);
        Ok((given == Order::GoOn).then_some(code))
    }
}

/// The kind of program and its words, as [`keep`] reads them.
fn for_keeper(program: Program) -> (&'static str, Vec<OsString>) {
    match program {
        Program::Shell(line) => ("shell", vec![line.into()]),
        Program::Direct(words) => ("direct", words),
        Program::Git(arguments) => {
            let mut words = vec![OsString::from("git")];
            words.extend(git::QUIET.map(OsString::from));
            words.extend(arguments);
            ("git", words)
        }
    }
}

fn pull_for(order: Order, signal: StopSignal) -> Pull {
    match (order, signal) {
        (Order::Kill, _) => Pull::Kill,
        (_, StopSignal::Interrupt) => Pull::Interrupt,
        (_, StopSignal::Terminate) => Pull::Terminate,
    }
}

fn spared(kind: &OsStr) -> Duration {
    if kind == "git" {
        GIT_SPARED
    } else {
        Duration::ZERO
    }
}

fn forward(mut pipe: io::PipeReader, stderr: bool, sender: SyncSender<Chunk>) {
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

/// The keeper's side of [`run`]. Gives the exit code, which is a shell's if the command cannot be
/// started.
pub fn keep(arguments: &[OsString]) -> i32 {
    let [parent, kind, program, rest @ ..] = arguments else {
        return 2;
    };
    let run = || {
        let mut command = if kind == "shell" {
            platform::shell(&program.to_string_lossy())?
        } else {
            platform::program(program.as_ref())
        };
        command.args(rest);
        let parent = parent.to_string_lossy().parse().unwrap_or(0);
        platform::keep(parent, command, spared(kind))
    };
    run().unwrap_or_else(|error| {
        eprintln!("cannot start {}: {error}", program.display());
        if error.kind() == io::ErrorKind::NotFound {
            127
        } else {
            126
        }
    })
}
