//! A `console` block is one command after `$ `, and what a terminal shows of it.

use std::sync::LazyLock;

use regex::Regex;

use crate::support::page::{Block, is_updating};
use crate::support::*;

pub const HOW_TO_UPDATE: &str = "run this test with RALPH_UPDATE_DOCS=1 to capture it anew";

/// What differs between two runs, or between two machines.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        // A conversation's id, then a loop's or a commit's.
        r"\b[0-9a-f]{8}(-[0-9a-f]+){4}\b",
        r"\b[0-9a-f]{7,}\b",
        // A date, a time of day, a duration and a cost.
        r"\b\d{4}-\d\d-\d\d\b",
        r"\b\d\d:\d\d(:\d\d)?\b",
        r"\b(\d+m ?)?[\d.]+[ms]\b",
        r"\$0\.\d+",
        // What `ralph init` finds out about a permission mode.
        r"(?m)^  (sandbox|auto|all)  .*$",
    ];
    Regex::new(&kinds.join("|")).unwrap()
});

/// The lines without what varies, and without the padding that depends on it.
pub fn steady(text: &str) -> Vec<String> {
    let masked = VARYING.replace_all(text, "_");
    masked.lines().map(ralph::text::squeeze).collect()
}

pub fn command(block: &Block) -> &str {
    let first = block.code.lines().next().unwrap();
    first.strip_prefix("$ ").expect(first)
}

/// Runs the block's command, and compares its output with the block's.
pub fn replay(world: &mut World, block: &Block) {
    let command = command(block);
    // Which hosts these are depends on the machine.
    let hosts = Regex::new("(?m)(The sandbox reaches:) .*$").unwrap();
    let printed = type_in(world, command);
    let printed = hosts.replace_all(&printed, "$1 (your registries)");
    let captured = format!("$ {command}\n{printed}");
    if is_updating() {
        return block.rewrite(&captured);
    }
    assert!(
        steady(&captured) == steady(&block.code),
        "{} shows:\n{}\nbut the terminal showed:\n{captured}\nhint: {HOW_TO_UPDATE}",
        block.page,
        block.code
    );
}

/// Runs commands that must succeed on a terminal, and gives what it shows, with `~` for the home
/// folder. The world stays in the folder to which they change.
pub fn type_in(world: &mut World, commands: &str) -> String {
    let script = format!("set -e; trap 'echo \"[exit $? in $PWD] The end.\"' EXIT\n{commands}");
    let mut terminal = Terminal::open(world, "/bin/sh", &["-c", &script]);
    terminal.shows("] The end.");
    let screen = terminal.screen();
    assert_eq!(terminal.exit_code(), 0, "{commands}\n{screen}");
    let (printed, ending) = screen.rsplit_once("[exit 0 in ").unwrap();
    world.project = ending.rsplit_once(']').unwrap().0.into();
    let printed = printed.replace(&world.env["HOME"], "~");
    let lines = printed.lines().map(|line| [line.trim_end(), "\n"].concat());
    lines.collect()
}
