//! What differs between systems. `unix/` and `windows.rs` each supply all of it.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use super::native;

/// The signals that ask ralph to stop.
pub fn stop_signals() -> Vec<i32> {
    native::stop_signals()
}

/// The system's shell, set to run this line.
pub fn shell(line: &str) -> io::Result<Command> {
    native::shell(line)
}

/// A command that starts this program, and hands it every argument as it is.
pub fn program(path: &Path) -> Command {
    native::program(path)
}

/// Whether ralph may use what only Linux has. In a debug build, `RALPH_TEST_AS_MACOS` makes it do
/// without, so that the ways of macOS can be tested on Linux.
pub fn has_linux_ways() -> bool {
    let plays_macos = cfg!(debug_assertions) && std::env::var_os("RALPH_TEST_AS_MACOS").is_some();
    cfg!(target_os = "linux") && !plays_macos
}

/// A path as git prints it under `-z`.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    native::path_from_bytes(bytes)
}

/// Always false where files have no such bit.
pub fn is_executable(about: &std::fs::Metadata) -> bool {
    native::is_executable(about)
}

/// Does nothing where files have no such bit.
pub fn make_executable(path: &Path) -> io::Result<()> {
    native::make_executable(path)
}

/// Renames a file or folder, though a reader may have it open, or the file that it replaces.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    native::rename(from, to)
}

/// Renames a program over another, which may be running.
pub fn rename_program(from: &Path, to: &Path) -> io::Result<()> {
    native::rename_program(from, to)
}

/// Makes `link` lead to the folder `original`.
pub fn symlink_dir(original: &Path, link: &Path) -> io::Result<()> {
    native::symlink_dir(original, link)
}

/// Makes `link` lead to `target`, as a link to a file or to a folder, whichever `model` is.
pub fn symlink_like(model: &Path, target: &Path, link: &Path) -> io::Result<()> {
    native::symlink_like(model, target, link)
}

/// Opens a file, which may be read-only, so that its times can be set.
pub fn open_to_set_times(path: &Path) -> io::Result<File> {
    native::open_to_set_times(path)
}

/// Lets the owner of a folder remove what is in it.
pub fn make_writable(folder: &Path) -> io::Result<()> {
    native::make_executable(folder)
}

/// Creates a folder, and any above it, that other users cannot read.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    native::create_private_dir(path)
}

/// Keeps a Ctrl-C at the terminal from cutting the command in half.
pub fn shield(command: &mut Command) {
    native::shield(command);
}

/// Takes a lock in which no child process has a share.
pub fn occupy(file: &File) -> io::Result<()> {
    native::occupy(file)
}

/// Whether another process has called [`occupy`] on this file, and lives.
pub fn is_occupied(file: &File) -> bool {
    native::is_occupied(file)
}

/// Keeps this file's lock held for as long as a child process outlives ralph.
pub fn bequeath(file: &File) -> io::Result<()> {
    native::bequeath(file)
}

/// Runs the command, and ends all that it started once it exits, the leash is pulled, or `parent`
/// is lost. That loss counts only once the command has run for `spared`.
pub fn keep(parent: u32, command: Command, spared: Duration) -> io::Result<i32> {
    native::keep(parent, command, spared)
}

/// Where a keeper begins in ending its command. It goes on down the list, with a grace period
/// between steps. Windows has only the last.
#[derive(Clone, Copy)]
pub enum Pull {
    Interrupt,
    Terminate,
    Kill,
}

/// ralph's hold on a process that runs [`keep`].
pub struct Leash(native::NativeLeash);

impl Leash {
    /// Starts a keeper, which only the leash can stop: a Ctrl-C at the terminal does not reach it.
    pub fn spawn(keeper: &mut Command) -> io::Result<(Child, Self)> {
        let (keeper, leash) = native::NativeLeash::spawn(keeper)?;
        Ok((keeper, Self(leash)))
    }

    pub fn pull(&mut self, pull: Pull) {
        self.0.pull(pull);
    }
}

/// A program's path as a person would type it into their terminal.
pub fn as_typed(program: &Path) -> String {
    native::as_typed(program)
}

/// Readies a command to outlive this process and its terminal. It must call [`leave_caller`].
pub fn detach(command: &mut Command) {
    native::detach(command);
}

/// Gives up the terminal, and every inherited file but the standard three. No other may be open yet.
pub fn leave_caller() -> io::Result<()> {
    native::leave_caller()
}

/// From now on stdout and stderr are this file.
pub fn redirect_output(file: File) -> io::Result<()> {
    native::redirect_output(file)
}

/// Keeps the machine from sleeping until it is dropped or this process dies.
pub struct Awake {
    _hold: native::NativeAwake,
}

impl Awake {
    pub fn new() -> io::Result<Self> {
        native::NativeAwake::new().map(|hold| Self { _hold: hold })
    }
}
