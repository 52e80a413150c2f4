//! What `--protect` covers.

use crate::support::*;

const SUBMODULE: &str =
    "git init -q ../lib; echo 1 > ../lib/t; git -C ../lib add t; git -C ../lib commit -qm t
    git -c protocol.file.allow=always submodule -q add \"$PWD/../lib\" tests/lib";
const SPARSE: &str = "mkdir tests/far; echo 1 > tests/far/t; git add .; git commit -qm t
    git sparse-checkout set tests/near";

/// Runs one iteration in which the agent does `work`, and gives the files that ralph objects to.
fn objections(prepare: &str, glob: &str, work: &str) -> String {
    let world = World::new();
    world.write("tests/ok", "1");
    world.sh(&format!("set -e; {prepare}")).exits(0);
    world.script(
        "../bin/agent",
        &format!("set -e; cat > /dev/null; {work}; echo '{DONE}'"),
    );
    let run =
        format!("ralph run go --verify true --max-iterations 1 --agent agent --protect {glob}");
    let ran = world.sh(&format!("cd sub 2> /dev/null; {run}"));
    if ran.code == 0 {
        return String::new();
    }
    ran.exits(4);
    let reason = world.journal("ended")[0]["reason"].clone();
    let reason = reason.as_str().unwrap();
    let (_, files) = reason
        .split_once("protected files changed: ")
        .expect(reason);
    files.into()
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8() {
    let write = |text: &str| format!(r#"echo {text} > "$(printf 'tests/caf\351')""#);
    assert_eq!(
        objections(&write("1"), "'tests/**'", &write("2")),
        r"tests/caf\xe9"
    );
    assert_eq!(objections(&write("1"), "'tests/**'", &write("1")), "");
}

#[test]
fn a_name_with_a_line_break() {
    let prepare = "echo 1 > 'tests/a\nb'";
    assert_eq!(
        objections(prepare, "'tests/*'", "rm tests/a?b"),
        r"tests/a\nb"
    );
}

#[test]
fn a_folder_whose_name_looks_like_a_glob() {
    let prepare = "mkdir '[id]'; echo 1 > '[id]/t'";
    assert_eq!(objections(prepare, "'[id]'", "echo 2 > '[id]/t'"), "[id]/t");
}

#[test]
fn a_dangling_link() {
    assert_eq!(
        objections("ln -s a tests/l", "tests", "ln -sf b tests/l"),
        "tests/l"
    );
}

#[test]
fn the_files_behind_a_link_to_a_folder() {
    let prepare = "mkdir data; echo 1 > data/t; ln -s ../data tests/l; ln -s .. tests/up";
    assert_eq!(objections(prepare, "tests", "echo 2 > data/t"), "tests/l/t");
}

#[test]
fn a_file_swapped_for_a_link_to_its_copy() {
    let work = "mv tests/ok copy; ln -s ../copy tests/ok";
    assert_eq!(objections("true", "tests", work), "tests/ok");
}

#[test]
fn the_executable_bit_may_be_added_but_not_taken_away() {
    let prepare = "echo 1 > tests/x; chmod +x tests/x";
    let work = "chmod -x tests/x; chmod +x tests/ok";
    assert_eq!(objections(prepare, "tests", work), "tests/x");
}

#[test]
fn a_file_in_a_submodule() {
    assert_eq!(
        objections(SUBMODULE, "'tests/**'", "echo 2 > tests/lib/t"),
        "tests/lib/t"
    );
}

#[test]
fn a_file_in_a_nested_repository_and_not_its_history() {
    let prepare = "git init -q tests/in; echo 1 > tests/in/t";
    let work = "cd tests/in; echo 2 > t; git add t; git commit -qm t";
    assert_eq!(objections(prepare, "'tests/**'", work), "tests/in/t");
}

#[test]
fn a_sparse_checkout_may_stay_narrow_or_be_widened() {
    assert_eq!(objections(SPARSE, "'tests/far/**'", "true"), "");
    assert_eq!(
        objections(SPARSE, "tests", "git sparse-checkout disable"),
        ""
    );
}

#[test]
fn a_file_left_out_of_a_sparse_checkout_and_written_anew() {
    let work = "mkdir tests/far; echo 2 > tests/far/t";
    assert_eq!(objections(SPARSE, "tests", work), "tests/far/t");
}

#[test]
fn a_glob_that_reaches_above_the_loops_folder() {
    for glob in ["'../tests/**'", "\"${PWD%/sub}/tests\""] {
        assert_eq!(
            objections("mkdir sub", glob, "echo 2 > ../tests/ok"),
            "../tests/ok"
        );
    }
}

#[test]
fn an_absolute_glob_means_the_worktrees_copy() {
    let prepare = "git add .; git commit -qm t";
    let options = "\"$PWD/tests\" --worktree";
    assert_eq!(
        objections(prepare, options, "echo 2 > tests/ok"),
        "tests/ok"
    );
}

#[test]
fn hashes_that_0_1_0_stored_still_tell() {
    let world = World::new();
    world.script("same", "true");
    world.write("changed", "2");
    let stored = [
        ("same".to_owned(), ralph::text::hash(world.read("same"))),
        ("changed".to_owned(), ralph::text::hash("1")),
    ];
    let tampered = ralph::evidence::protect::tampered(&stored.into(), &world.project);
    assert_eq!(tampered, ["changed"]);
}

#[test]
fn a_protected_file_that_the_agents_code_rewrites_during_the_check_is_seen() {
    let work = "echo 'echo true > test.sh' > build.sh";
    let world = crate::backlog::backlog("- [ ] T1 One\n", work);
    world.write("test.sh", "false\n");
    world.commit();
    let options = "--attempts 1 --protect test.sh --verify 'sh build.sh; sh test.sh'";
    let shown = crate::backlog::run(&world, options).exits(3);
    has(&shown, "protected files changed: test.sh");
    assert_eq!(world.read("test.sh"), "false\n");
}
