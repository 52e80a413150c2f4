use super::conventions;
use crate::judge::test_files::FileEdit;

const NONE: [&str; 0] = [];

pub fn edit(path: &str, old: &str, new: &str) -> FileEdit {
    FileEdit {
        path: path.into(),
        old: old.into(),
        new: new.into(),
    }
}

fn lost(check: &str, edits: &[FileEdit]) -> Vec<String> {
    let lost = conventions(&[], &[check], "").lost_assertions(edits);
    lost.iter()
        .map(|(path, text)| format!("{}: {text}", path.display()))
        .collect()
}

fn test(body: &str) -> String {
    format!("if (import.meta.vitest) {{\n{body}\n}}")
}

#[test]
fn an_assertion_that_moved_to_a_test_file_is_kept() {
    let source = edit("a.ts", &test("assert(a)"), "");
    let tests = edit("a.test.ts", "", "function helper() { assert(a) }");
    assert_eq!(lost("", &[source, tests]), NONE);
}

#[test]
fn a_twin_that_was_there_before_does_not_replace_an_assertion() {
    let text = test("assert(a)");
    let edits = [edit("a.ts", &text, &text), edit("b.ts", &text, "")];
    assert_eq!(lost("", &edits), ["b.ts: assert(a)"]);
}

#[test]
fn a_weakened_vitest_expectation_is_lost() {
    let old = "if (import.meta.vitest) { expect(a('x')).toBe(1); expect(b).not.toBe(2) }";
    let new = "if (import.meta.vitest) { expect(a(\"x\")).toBe(1); expect(b).toBeDefined() }";
    assert_eq!(
        lost("", &[edit("a.ts", old, new)]),
        ["a.ts: expect(b).not.toBe(2)"]
    );
}

#[test]
fn a_doctest_counts_only_if_a_check_runs_doctests() {
    let edits = [edit("a.py", "'''\n>>> a()\n1\n'''", "'''\n>>> a()\n2\n'''")];
    assert_eq!(
        lost("pytest --doctest-modules", &edits),
        ["a.py: >>> a() 1"]
    );
    assert_eq!(lost("pytest", &edits), NONE);
}
