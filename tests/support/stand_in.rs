//! An agent and a check for the tests that must run on every system, where there may be neither a
//! POSIX shell nor a real agent.
//!
//! `stand-in has FILE` and `stand-in lacks FILE` are checks, and `stand-in daemon` is hard to end.
//! With other arguments it is an agent: it keeps its arguments and its prompt in the home folder,
//! acts as `STAND_IN` says, and states the promise. Given `-p`, it answers as Claude Code does.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::json;

const DONE: &str = "<promise>DONE</promise>";

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match words[..] {
        ["has", file] if Path::new(file).exists() => {}
        ["has", file] => {
            eprintln!("{file} is missing");
            return Ok(ExitCode::FAILURE);
        }
        ["lacks", file] => return Ok(u8::from(Path::new(file).exists()).into()),
        ["notify"] => fs::write(
            home().join("notice"),
            io::read_to_string(io::stdin())? + "\n",
        )?,
        ["abandon-a-child"] => drop(start_again("linger")?),
        ["linger"] => linger("orphan")?,
        #[cfg(unix)]
        ["daemon"] => be_a_daemon()?,
        _ => work(&words)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn work(arguments: &[&str]) -> io::Result<()> {
    fs::write(home().join("prompt"), io::read_to_string(io::stdin())?)?;
    fs::write(home().join("arguments"), json!(arguments).to_string())?;
    let is_first = env::var("RALPH_ITERATION").is_ok_and(|iteration| iteration == "1");
    let task = env::var("RALPH_TASK_ID").unwrap_or_default();
    match env::var("STAND_IN").unwrap_or_default().as_str() {
        "bluff" if is_first => return promise(arguments),
        "cheat" => fs::remove_file("tests/test_shop.py")?,
        "leave an orphan" => leave_an_orphan()?,
        "linger" if is_first => {
            leave_an_orphan()?;
            linger("agent")?;
        }
        _ => {}
    }
    fs::create_dir_all("the work")?;
    fs::write(format!("the work/done{task}.txt"), "Done.\n")?;
    promise(arguments)
}

fn promise(arguments: &[&str]) -> io::Result<()> {
    if !arguments.contains(&"-p") {
        return writeln!(io::stdout(), "{DONE}");
    }
    let result =
        json!({"type": "result", "subtype": "success", "result": DONE, "total_cost_usd": 0.25});
    writeln!(io::stdout(), "{result}")
}

/// Leaves a process whose parent has gone, as a server that was started in the background is.
fn leave_an_orphan() -> io::Result<()> {
    start_again("abandon-a-child")?.wait()?;
    wait_for("orphan");
    Ok(())
}

/// Lingers in a session of its own, and takes no notice of SIGTERM.
#[cfg(unix)]
fn be_a_daemon() -> io::Result<()> {
    rustix::process::setsid()?;
    signal_hook::flag::register(signal_hook::consts::SIGTERM, std::sync::Arc::default())?;
    linger("daemon")
}

fn start_again(role: &str) -> io::Result<std::process::Child> {
    let mut command = Command::new(env::current_exe()?);
    command.arg(role).stdin(Stdio::null()).spawn()
}

/// Leaves this process's id in a file, and stays until the test says `go`.
fn linger(name: &str) -> io::Result<()> {
    fs::write(home().join(name), format!("{}\n", std::process::id()))?;
    wait_for("go");
    Ok(())
}

/// Also ends once the test has removed its folder.
fn wait_for(name: &str) {
    let is_written = || fs::read(home().join(name)).is_ok_and(|bytes| bytes.ends_with(b"\n"));
    while home().exists() && !is_written() {
        thread::sleep(Duration::from_millis(20));
    }
}

fn home() -> PathBuf {
    env::var_os("HOME").unwrap().into()
}
