//! `ralph init`, which tries the real make, pytest and npm.

use crate::support::*;

const PASSING: &str = "def test_one():\n    assert True\n";

fn init(world: &World) -> String {
    world.ralph(&["init"]).exits(0)
}

/// What a run takes from the file.
fn read_back(world: &World) -> String {
    world.write("TODO.md", "- [ ] Work\n");
    let shown = world.ralph(&["run", "--dry-run"]).exits(0);
    let mut lines = shown.lines();
    let keys = lines.find_map(|line| line.strip_prefix("From ralph.toml: "));
    keys.expect(&shown).into()
}

fn with_makefile(text: &str) -> World {
    let world = World::new();
    world.write("Makefile", text);
    world
}

fn with_pytest(test: &str) -> World {
    let mut world = World::new();
    world.add_pytest();
    world.write("pytest.ini", "[pytest]\n");
    world.write("test_shop.py", test);
    world
}

#[test]
fn checks_that_pass_are_written_and_a_run_reads_them() {
    let world = with_makefile("test:\n\ttrue\nlint:\n\ttrue\n");
    let shown = init(&world);
    has(&shown, "Trying `make test`\n  passes");
    assert!(shown.ends_with("\nNext: ralph draft 'YOUR IDEA'\n"));
    assert_eq!(
        read_back(&world),
        r#"plan = "TODO.md", verify = ["make test", "make lint"]"#
    );
}

#[test]
fn a_suite_with_a_failing_test_stays_a_check() {
    let world = with_pytest("def test_one():\n    assert False\n");
    has(&init(&world), "has failing tests");
    has(&read_back(&world), r#"verify = "python -m pytest""#);
}

#[test]
fn a_suite_with_no_test_yet_stays_a_check() {
    let world = with_pytest("");
    has(&init(&world), "finds no tests");
    has(&read_back(&world), r#"verify = "python -m pytest""#);
}

#[test]
fn a_suite_that_lacks_a_dependency_is_turned_off() {
    let world = with_pytest(&format!("import not_installed\n{PASSING}"));
    let shown = init(&world);
    has(&shown, "No test command is on");
    has(&shown, "hint: get `python -m pytest` to run");
    lacks(&read_back(&world), "pytest");
}

#[test]
fn a_lint_that_fails_is_shown_and_turned_off() {
    let world = with_makefile("test:\n\ttrue\nlint:\n\t@echo old warning; false\n");
    has(&init(&world), "turned off\n  | old warning\n");
    lacks(&read_back(&world), "make lint");
}

#[test]
fn a_fresh_clone_is_told_its_setup_which_is_not_run() {
    let mut world = World::new();
    world.add_node();
    let package = r#"{"scripts": {"test": "not-installed", "preinstall": "touch installed"}}"#;
    world.write("package.json", package);
    world.write("package-lock.json", "{}");
    let shown = init(&world);
    has(&shown, "cannot start");
    has(&shown, "get `npm test` to run, perhaps with `npm ci`");
    has(&world.read("ralph.toml"), "\nsetup = \"npm ci\"\n");
    assert!(!world.exists("installed"));
}

#[test]
fn a_program_that_is_missing_is_not_blamed_on_the_setup() {
    let mut world = with_pytest(PASSING);
    world.write("uv.lock", "");
    let bin = world.root.join("bin");
    link(&which::which("git").unwrap(), &bin.join("git"));
    world.env.insert("PATH", bin.to_str().unwrap().into());
    let shown = init(&world);
    has(
        &shown,
        "get `uv run pytest` to run by installing its program",
    );
    lacks(&shown, "uv sync");
}

#[test]
fn what_the_checks_leave_behind_is_named() {
    let world = with_makefile("test:\n\ttouch Shop.lock\n");
    has(&init(&world), "hold up a run: Shop.lock\nhint: commit");
}

#[test]
fn every_line_that_is_turned_off_can_be_turned_on() {
    let world = with_makefile("test:\n\tfalse\n");
    init(&world);
    let off = regex::Regex::new(r#"(?m)^ *# ("|[a-z-]+ = )"#).unwrap();
    let text = world.read("ralph.toml");
    world.write("ralph.toml", &off.replace_all(&text, "$1"));
    assert_eq!(
        read_back(&world),
        r#"plan = "TODO.md", verify = "make test", max-cost = 20, allow = "npm run *""#
    );
}

#[test]
fn a_recipe_stands_for_the_languages_own_command() {
    let world = with_pytest(PASSING);
    world.write("Makefile", "test:\n\tpytest\n");
    lacks(&init(&world), "python -m pytest");
}

#[test]
fn a_recipe_that_cannot_start_gives_way_to_the_languages_own_command() {
    let world = with_pytest(PASSING);
    world.write("justfile", "test:\n  pytest\n");
    world.script("../bin/just", "exit 127");
    init(&world);
    has(&read_back(&world), r#"verify = "python -m pytest""#);
}

#[test]
fn a_project_in_parts_has_a_check_for_each() {
    let mut world = World::new();
    world.add_pytest();
    for part in ["api", "it's \"odd\"", "vendor"] {
        world.write(&format!("{part}/test_shop.py"), PASSING);
    }
    let shown = init(&world);
    assert_eq!(shown.matches("\n  passes").count(), 2, "{shown}");
    let keys = read_back(&world);
    has(&keys, r#"["cd api && python -m pytest", "cd "#);
    lacks(&keys, "vendor");
}

#[test]
fn from_a_subfolder_the_file_goes_to_the_root() {
    let world = with_makefile("test:\n\ttrue\n");
    let shown = world.sh("mkdir src && cd src && ralph init").exits(0);
    has(&shown, "project/ralph.toml.");
    has(&read_back(&world), "make test");
}

#[test]
fn a_file_that_is_there_is_left_alone_and_nothing_runs() {
    let world = with_makefile("test:\n\ttouch ran\n");
    world.write("ralph.toml", "# mine\n");
    has(&world.ralph(&["init"]).exits(2), "already there");
    assert_eq!(world.read("ralph.toml"), "# mine\n");
    assert!(!world.exists("ran"));
}
