//! `ralph.toml` and `ralph init`, with the real Claude Code.

use crate::support::*;

#[test]
fn the_real_host_takes_a_loops_check_and_limit_from_the_file() {
    let world = World::with_host();
    let keys = "verify = 'test -f made'\nmax-iterations = 7\nworktree = true\n";
    world.write("ralph.toml", keys);
    let replies = [say(DONE), bash("touch made"), say(DONE)];
    world.model.replies(replies);
    let shown = world.typed("/ralph-loop Make it");
    has(&shown, "From ralph.toml: verify = ");
    has(&shown, "iteration 2/7");
    world.is("done", 2);
}

#[test]
fn a_resume_takes_the_files_patterns_in_place_of_those_that_it_had() {
    let world = World::with_host();
    world.model.script(|_| say("More to do."));
    world.write("ralph.toml", "max-iterations = 1\nallow = 'make *'\n");
    world.sh("ralph run Go").exits(4);
    world.write("ralph.toml", "max-iterations = 2\nallow = 'just *'\n");
    world.sh("ralph resume --accept-changes").exits(4);
    let stored = std::fs::read_to_string(world.loop_dir().join("settings.json")).unwrap();
    has(&stored, "just *");
    lacks(&stored, "make *");
}

#[test]
fn the_host_says_which_modes_work_and_nothing_is_spent() {
    let world = World::with_host();
    let settings = r#"{"permissions": {"disableAutoMode": "disable"}}"#;
    world.write("../home/.claude/settings.json", settings);
    let shown = world.ralph(&["init"]).exits(0);
    has(&shown, "  edits    works");
    has(&shown, "  sandbox  works");
    has(&shown, "  auto     no ");
    has(&shown, "its settings have disableAutoMode");
    has(&world.read("ralph.toml"), "runs any command in a sandbox");
    assert_eq!(world.model.turns().len(), 0);
    assert_eq!(world.git(&["status", "--porcelain"]), "?? ralph.toml");
}
