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
    format!("#[cfg(test)] mod tests {{ #[test] fn a() {{\n{body}\n}} }}")
}

#[test]
fn changed_and_commented_out_assertions_are_lost() {
    let old = test("assert_eq!(a(),\n 1); assert!(b()); assert!(c());");
    let new = test("assert_eq!(a(), 2); /* assert!(b()); */ assert!(c());");
    let expected = ["a.rs: assert_eq!(a(), 1)", "a.rs: assert!(b())"];
    assert_eq!(lost("", &[edit("a.rs", &old, &new)]), expected);
}

#[test]
fn a_reformatted_assertion_is_kept() {
    let change = edit(
        "a.rs",
        &test("assert_eq!(a,1)"),
        &test("assert_eq!(\na,\n1,\n)"),
    );
    assert_eq!(lost("", &[change]), NONE);
}

#[test]
fn an_assertion_that_moved_to_a_test_file_is_kept() {
    let source = edit("src/a.rs", &test("assert!(a)"), "");
    let tests = edit("src/a/tests.rs", "", "fn helper() { assert!(a) }");
    assert_eq!(lost("", &[source, tests]), NONE);
}

#[test]
fn a_twin_that_was_there_before_does_not_replace_an_assertion() {
    let text = test("assert!(a)");
    let edits = [edit("a.rs", &text, &text), edit("b.rs", &text, "")];
    assert_eq!(lost("", &edits), ["b.rs: assert!(a)"]);
}

#[test]
fn the_codes_own_assertions_do_not_count() {
    assert_eq!(lost("", &[edit("a.rs", "fn a() { assert!(b) }", "")]), NONE);
}

#[test]
fn a_doc_test_that_no_longer_runs_is_lost() {
    let old = "/// ```\n/// # assert!(a());\n/// ```\nfn a() {}";
    let new = old.replacen("```", "```ignore", 1);
    assert_eq!(lost("", &[edit("a.rs", old, &new)]), ["a.rs: assert!(a())"]);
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
