//! Finds the program behind a `.cmd` file that npm has written on Windows.
//!
//! The last line of such a file starts either an executable or a script, and passes on `%*`:
//!
//! ```text
//! "%dp0%\node_modules\agent\agent.exe"   %*
//! ... & "%_prog%" --flag "%dp0%\node_modules\agent\agent.js" %*
//! ```
//!
//! `%dp0%` is the file's own folder, and `%_prog%` the interpreter that the script names.

use std::fs;
use std::path::Path;
use std::process::Command;

/// None for any other file.
pub fn command(shim: &Path) -> Option<Command> {
    if !shim.extension()?.eq_ignore_ascii_case("cmd") {
        return None;
    }
    let folder = shim.parent()?;
    let text = fs::read_to_string(shim).ok()?;
    let call = text.trim_end().lines().last()?.strip_suffix("%*")?;
    let (before, target) = call.trim_end().rsplit_once(r#""%dp0%\"#)?;
    let target = target.strip_suffix('"')?;
    let mut program = folder.to_path_buf();
    program.extend(target.split('\\'));
    if before.is_empty() {
        return Some(Command::new(program));
    }
    let (_, flags) = before.rsplit_once(r#""%_prog%""#)?;
    if !text.contains(r#"SET "_prog=node""#) {
        return None;
    }
    let own_node = folder.join("node.exe");
    let mut command = if own_node.exists() {
        Command::new(own_node)
    } else {
        Command::new("node")
    };
    command.args(flags.split_whitespace()).arg(program);
    Some(command)
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;

    use super::*;

    fn words(command: &Command) -> Vec<&OsStr> {
        let mut words = vec![command.get_program()];
        words.extend(command.get_args());
        words
    }

    fn written(text: &str) -> (tempfile::TempDir, Option<Command>) {
        let folder = tempfile::tempdir().unwrap();
        let shim = folder.path().join("agent.CMD");
        fs::write(&shim, text.replace('\n', "\r\n")).unwrap();
        (folder, command(&shim))
    }

    #[test]
    fn an_executable_is_started_itself() {
        let (folder, command) = written(include_str!("../../tests/fixtures/npm/executable.cmd"));
        let program = folder.path().join("node_modules/agent/agent.exe");
        assert_eq!(words(&command.unwrap()), [&program]);
    }

    #[test]
    fn a_script_is_started_by_node_with_its_flags() {
        let (folder, command) = written(include_str!("../../tests/fixtures/npm/script.cmd"));
        let script = folder.path().join("node_modules/agent/agent.js");
        assert_eq!(
            words(&command.unwrap()),
            [Path::new("node"), Path::new("--no-warnings"), &script]
        );
    }

    #[test]
    fn a_batch_file_of_the_users_own_is_left_to_run() {
        let (_, command) = written("@set KEY=1\n@\"%~dp0\\agent.exe\" --fast %*\n");
        assert!(command.is_none());
    }
}
