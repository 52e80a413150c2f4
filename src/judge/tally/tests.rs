use std::path::Path;

use super::{Tally, read};
use crate::text;

fn capture(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/runners");
    text::plain(&std::fs::read_to_string(folder.join(format!("{name}.txt"))).unwrap())
}

fn tally(passed: u32, failed: u32, skipped: u32) -> Tally {
    Tally {
        passed,
        failed,
        skipped,
        exact: true,
        ..Tally::default()
    }
}

impl Tally {
    fn passing(mut self, names: &[&str]) -> Self {
        self.passed_names = names.iter().map(ToString::to_string).collect();
        self
    }

    fn failing(mut self, names: &[&str]) -> Self {
        self.failed_names = names.iter().map(ToString::to_string).collect();
        self
    }
}

#[track_caller]
fn assert_reads(captures: &[&str], expected: &Tally) {
    for name in captures {
        assert_eq!(read(&capture(name)).as_ref(), Some(expected), "{name}");
    }
}

#[test]
fn cargo_adds_up_its_binaries_but_not_a_summary_that_a_test_printed() {
    let quiet = tally(3, 1, 1).failing(&["divides"]);
    assert_reads(&["cargo/quiet"], &quiet);
    let listed = quiet.passing(&["adds", "subtracts", "src/lib.rs - one"]);
    assert_reads(&["cargo/default", "cargo/colour"], &listed);
}

#[test]
fn nextest_counts_a_test_once_however_often_it_is_tried() {
    let quiet = tally(2, 1, 1).failing(&["calc divides"]);
    assert_reads(&["nextest/quiet"], &quiet);
    let listed = quiet.passing(&["calc adds", "calc subtracts"]);
    assert_reads(
        &["nextest/default", "nextest/colour", "nextest/retries"],
        &listed,
    );
}

#[test]
fn nextest_passes_a_flaky_test_and_fails_one_that_aborts() {
    let expected = tally(1, 1, 0)
        .passing(&["calc flaky"])
        .failing(&["calc aborts"]);
    assert_reads(&["nextest/flaky"], &expected);
}

#[test]
fn pytest_is_read_without_the_summary_that_a_test_printed() {
    let quiet = tally(2, 1, 2).failing(&["test_calc.py::test_divides"]);
    assert_reads(&["pytest/default", "pytest/quiet"], &quiet);
    let listed = quiet.passing(&[
        "test_calc.py::test_adds",
        "test_calc.py::test_subtracts[2 - 1]",
    ]);
    assert_reads(
        &["pytest/verbose", "pytest/colour", "pytest/report-all"],
        &listed,
    );
}

#[test]
fn pytest_counts_a_test_once_despite_teardown_errors_and_subtests() {
    let quiet = tally(1, 3, 0).failing(&[
        "test_twice.py::test_passes",
        "test_twice.py::test_fails",
        "test_twice.py::test_parts",
    ]);
    assert_reads(&["pytest/twice"], &quiet);
    assert_reads(
        &["pytest/twice-verbose"],
        &quiet.passing(&["test_twice.py::test_adds"]),
    );
}

#[test]
fn pytest_fails_a_unittest_case_whose_subtests_failed() {
    let quiet = tally(2, 1, 2).failing(&["test_unit.py::Calc::test_divides"]);
    assert_reads(&["pytest/unittest"], &quiet);
    let listed = quiet.passing(&[
        "test_unit.py::Calc::test_adds",
        "test_unit.py::Calc::test_subtracts",
    ]);
    assert_reads(&["pytest/unittest-verbose"], &listed);
}

#[test]
fn unittest_counts_a_test_once_however_many_subtests_fail() {
    let quiet = tally(2, 1, 2).failing(&["test_unit.Calc.test_divides"]);
    assert_reads(&["unittest/default", "unittest/quiet"], &quiet);
    let listed = quiet.passing(&["test_unit.Calc.test_adds", "test_unit.Calc.test_subtracts"]);
    assert_reads(&["unittest/verbose"], &listed);
}

#[test]
fn a_class_that_cannot_be_set_up_takes_nothing_from_the_passes() {
    assert_reads(&["unittest/class"], &tally(1, 1, 0));
}

#[test]
fn javascript_runners_agree_on_the_same_suite() {
    let quiet = tally(2, 1, 2).failing(&["divides"]);
    assert_reads(&["jest/quiet", "mocha/quiet"], &quiet);
    let listed = [
        "node/spec",
        "node/colour",
        "node/tap",
        "jest/default",
        "jest/verbose",
        "jest/colour",
        "mocha/default",
        "mocha/colour",
    ];
    assert_reads(&listed, &quiet.passing(&["adds", "subtracts"]));
}

#[test]
fn vitest_names_a_test_with_its_file_and_suites() {
    let quiet = tally(2, 1, 2).failing(&["calc.test.mjs > calc > divides"]);
    assert_reads(&["vitest/default", "vitest/quiet"], &quiet);
    let listed = quiet.passing(&[
        "calc.test.mjs > calc > adds",
        "calc.test.mjs > calc > subtracts",
    ]);
    assert_reads(&["vitest/verbose", "vitest/colour"], &listed);
}

#[test]
fn a_file_that_does_not_load_adds_to_the_failures_of_the_others() {
    assert_reads(&["jest/load"], &tally(2, 2, 2).failing(&["divides"]));
    assert_reads(
        &["vitest/load"],
        &tally(3, 2, 2).failing(&["calc.test.mjs > calc > divides"]),
    );
}

#[test]
fn tap_is_counted_by_its_points() {
    let tape = tally(2, 1, 1)
        .passing(&["adds", "subtracts"])
        .failing(&["divides"]);
    assert_reads(&["tap/tape"], &tape);
    let mocha = tally(2, 1, 2)
        .passing(&["calc adds", "calc subtracts"])
        .failing(&["calc divides"]);
    assert_reads(&["tap/mocha"], &mocha);
}

const GO_FAILURES: &[&str] = &[
    "example.com/m/calc TestDivides",
    "example.com/m/calc TestDivides/by_zero",
];

#[test]
fn verbose_go_counts_tests_and_subtests_once_each() {
    let expected = tally(3, 2, 1).failing(GO_FAILURES).passing(&[
        "example.com/m/calc TestAdds",
        "example.com/m/calc TestDivides/by_one",
        "example.com/m/other TestAdds",
    ]);
    assert_reads(&["go/verbose", "go/twice"], &expected);
}

#[test]
fn plain_go_has_no_true_totals() {
    let expected = Tally {
        exact: false,
        ..tally(1, 2, 0).failing(GO_FAILURES)
    };
    assert_reads(&["go/default"], &expected);
}

#[test]
fn a_go_package_that_does_not_build_is_one_nameless_failure() {
    let expected = Tally {
        exact: false,
        ..tally(0, 1, 0)
    };
    assert_reads(&["go/load"], &expected);
}

#[test]
fn rspec_names_only_its_failures() {
    let expected = tally(2, 1, 1).failing(&["calc divides"]);
    assert_reads(
        &["rspec/default", "rspec/verbose", "rspec/colour"],
        &expected,
    );
}

#[test]
fn maven_adds_up_modules_and_leaves_out_classes_and_flakes() {
    let expected = tally(3, 1, 1).failing(&["calc.CalcTest.divides"]);
    assert_reads(&["maven/default", "maven/colour", "maven/flaky"], &expected);
}

#[test]
fn dotnet_has_a_short_summary_and_a_long_one() {
    let quiet = tally(2, 1, 1).failing(&["Calc.Divides"]);
    assert_reads(&["dotnet/imitated-default"], &quiet);
    let listed = quiet.passing(&["Calc.Adds", "Calc.Subtracts(n: 1)"]);
    assert_reads(&["dotnet/imitated-verbose"], &listed);
}

#[test]
fn runners_that_report_filtered_tests_as_skipped_are_taken_at_their_word() {
    assert_reads(&["nextest/none"], &tally(0, 0, 4));
    assert_reads(&["jest/pass"], &tally(1, 0, 4).passing(&["adds"]));
}

#[test]
fn quiet_maven_says_nothing_of_a_module_that_passed() {
    assert_reads(
        &["maven/quiet"],
        &tally(2, 1, 1).failing(&["calc.CalcTest.divides"]),
    );
}

#[test]
fn a_failure_outside_any_test_has_no_name() {
    let captures = [
        "pytest/load",
        "unittest/load",
        "node/load",
        "node/tap-load",
        "mocha/hook",
        "rspec/load",
    ];
    assert_reads(&captures, &tally(0, 1, 0));
}

#[test]
fn tests_that_a_filter_left_out_are_not_counted() {
    assert_reads(
        &["pytest/pass", "unittest/pass", "vitest/pass", "rspec/pass"],
        &tally(1, 0, 0),
    );
    assert_reads(
        &["cargo/pass", "mocha/pass"],
        &tally(1, 0, 0).passing(&["adds"]),
    );
}

#[test]
fn a_run_of_no_tests_is_still_a_run() {
    for runner in [
        "cargo", "pytest", "unittest", "jest", "vitest", "mocha", "go", "rspec",
    ] {
        assert_reads(&[&format!("{runner}/none")], &tally(0, 0, 0));
    }
}

#[test]
fn a_runner_that_never_reached_its_summary_has_no_tally() {
    for name in ["cargo/load", "cargo/crash", "mocha/load"] {
        assert_eq!(read(&capture(name)), None, "{name}");
    }
}

#[test]
fn runs_in_one_command_add_up() {
    let captures = [
        "cargo/default",
        "nextest/default",
        "pytest/default",
        "pytest/quiet",
        "unittest/verbose",
        "node/spec",
        "node/tap",
        "jest/verbose",
        "vitest/verbose",
        "mocha/default",
        "go/verbose",
        "rspec/default",
        "maven/default",
        "tap/tape",
    ];
    let mut output = String::new();
    let mut expected = tally(0, 0, 0);
    for text in captures.map(capture) {
        let alone = read(&text).unwrap();
        output += &text.repeat(2);
        expected.passed += 2 * alone.passed;
        expected.failed += 2 * alone.failed;
        expected.skipped += 2 * alone.skipped;
        expected.failed_names.extend(alone.failed_names);
    }
    assert_eq!(read(&output), Some(expected));
}

#[test]
fn a_megabyte_of_runs_is_read_to_its_end() {
    let run = capture("pytest/verbose");
    let times = 1_000_000 / run.len();
    let read = read(&run.repeat(times)).unwrap();
    assert_eq!(read.failed as usize, times);
    assert_eq!(read.passed as usize, 2 * times);
}

#[test]
fn passes_are_not_named_if_one_runner_keeps_its_own_quiet() {
    let output = capture("cargo/pass") + &capture("pytest/pass");
    assert_eq!(read(&output), Some(tally(2, 0, 0)));
}

#[test]
fn one_runner_does_not_name_the_ticks_of_another() {
    let output = capture("node/spec") + &capture("mocha/pass");
    assert_eq!(read(&output), Some(tally(3, 1, 2).failing(&["divides"])));
}

#[test]
fn prose_and_linters_have_no_tally() {
    let outputs = [
        "",
        "All 3 passed in the end, and 1 failed in 2019. It is ok 1 time in 3.",
        "Found 2 errors in 1 file (checked 3 source files)",
        "✖ 2 problems (2 errors, 0 warnings)",
        "3 files inspected, 2 examples, 1 offense detected",
        "warning: `calc` (lib) generated 1 warning in 0.20s",
    ];
    for output in outputs {
        assert_eq!(read(output), None, "{output}");
    }
}

#[test]
fn huge_counts_do_not_overflow() {
    let output = "4294967295 passed in 0.10s\n".repeat(2);
    assert_eq!(read(&output), Some(tally(u32::MAX, 0, 0)));
}
