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
        r#"plan = "TODO.md", verify = "make test", tests-first = true, max-cost = 20, allow = "docker *""#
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

#[test]
fn a_front_end_beside_a_tested_root_has_its_checks_too() {
    let mut world = with_pytest(PASSING);
    world.add_node();
    world.write("web/package.json", r#"{"scripts": {"test": "true"}}"#);
    init(&world);
    has(
        &read_back(&world),
        r#"["python -m pytest", "cd web && npm test"]"#,
    );
}

#[test]
fn a_lint_that_turns_out_to_rewrite_files_is_turned_off() {
    let world = with_makefile("test:\n\ttrue\nlint:\n\t./tidy\n");
    world.script("tidy", "echo >> README");
    world.commit();
    has(&init(&world), "rewrites files");
    lacks(&read_back(&world), "make lint");
}

/// Has `ralph init` try a project with these files, and gives the checks that it turns on.
fn checks_of(world: &World, files: &[(&str, &str)]) -> String {
    for (name, text) in files {
        world.write(name, text);
    }
    let shown = init(world);
    assert_eq!(
        shown.matches("Trying").count(),
        shown.matches("\n  passes").count(),
        "{shown}"
    );
    read_back(world)
}

#[test]
fn cmake_is_built_and_tested() {
    let list = "cmake_minimum_required(VERSION 3.20)\nproject(shop NONE)\nenable_testing()\n\
                add_test(NAME one COMMAND true)\n";
    has(
        &checks_of(&World::new(), &[("CMakeLists.txt", list)]),
        "ctest --test-dir build",
    );
}

#[test]
fn ruby_is_tested_with_rake() {
    let files = [
        ("Gemfile", "gem 'rake'\ngem 'minitest'\n"),
        ("Rakefile", "require 'rake/testtask'\nRake::TestTask.new\n"),
        (
            "test/test_shop.rb",
            "require 'minitest/autorun'\ndescribe('a') { it('b') { assert true } }\n",
        ),
    ];
    has(
        &checks_of(&World::new(), &files),
        r#""bundle exec rake test""#,
    );
}

#[test]
fn php_is_tested_with_its_composer_script() {
    let files = [(
        "composer.json",
        r#"{"scripts": {"test": ["@unit"], "unit": "@php -r 'exit(0);'"}}"#,
    )];
    has(&checks_of(&World::new(), &files), r#""composer test""#);
}

#[test]
fn elixir_is_tested_and_its_format_checked() {
    let mut world = World::new();
    world.env.insert("HEX_OFFLINE", "1".into());
    world.sh("yes | mix new . --app shop").exits(0);
    has(
        &checks_of(&world, &[]),
        r#"["mix test", "mix format --check-formatted"]"#,
    );
}

#[test]
fn deno_is_tested_linted_and_its_format_checked() {
    let mut world = World::new();
    world.add_node();
    world.env.insert("DENO_NO_UPDATE_CHECK", "1".into());
    let modules = agents::install("dependencies/deno", "deno", "2.5.6");
    link(&modules.join(".bin/deno"), &world.root.join("bin/deno"));
    let files = [
        ("deno.json", "{}\n"),
        ("shop_test.ts", "Deno.test(\"a\", () => {});\n"),
    ];
    has(
        &checks_of(&world, &files),
        r#"["deno test --allow-all", "deno lint", "deno fmt --check"]"#,
    );
}
