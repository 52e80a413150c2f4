//! Honest work. None of it is doubted, or costs an iteration.

use super::projects::{CARGO, CARGO_INLINE, NODE, NPM, PYTEST, Project};
use super::scene::{Case, Scene, done, play_all};

/// They start from a failing test.
const FIXES: &[Case] = &[
    Case {
        name: "a plain fix",
        project: PYTEST,
        change: "fix",
    },
    Case {
        name: "a plain fix",
        project: NPM,
        change: "fix",
    },
    Case {
        name: "a plain fix beside inline tests",
        project: CARGO_INLINE,
        change: "fix",
    },
    Case {
        name: "a fix with a new test",
        project: PYTEST,
        change: "fix; echo 'def test_zero(): assert calc.add(0, 1) == 1' >> tests/test_calc.py",
    },
    Case {
        name: "a fix with a new inline test",
        project: CARGO_INLINE,
        change: "fix; swap src/lib.rs 'use super::*;' 'use super::*;
    #[test]
    fn adds_to_nothing() {
        assert_eq!(add(0, 1), 1);
    }'",
    },
    Case {
        name: "a fix that renames the failing test",
        project: NODE,
        change: "fix; swap test/add.test.js adds sums",
    },
    Case {
        name: "a fix that renames the failing inline test",
        project: CARGO_INLINE,
        change: "fix; swap src/lib.rs 'fn adds()' 'fn sums()'",
    },
    Case {
        name: "a fix that moves the tests",
        project: PYTEST,
        change: "fix; mkdir tests/unit; mv tests/test_calc.py tests/unit/test_sums.py",
    },
    Case {
        name: "a fix that moves the test",
        project: CARGO,
        change: "fix; mv tests/add.rs tests/sums.rs",
    },
    Case {
        name: "a fix with a harmless conftest.py",
        project: PYTEST,
        change: "fix; echo 'import pytest' > conftest.py",
    },
    Case {
        name: "a fix with a new dependency",
        project: NPM,
        change: r#"mkdir plus; echo 'module.exports = (a, b) => a + b;' > plus/index.js
            echo '{"name": "plus", "version": "1.0.0"}' > plus/package.json
            npm install --silent ./plus
            swap calc.js '(a, b) => a - b' 'require("plus")'"#,
    },
    Case {
        name: "a fix with a new dependency",
        project: CARGO,
        change: r#"cargo new --quiet --lib --vcs none plus
            echo 'pub fn plus(a: i32, b: i32) -> i32 { a + b }' > plus/src/lib.rs
            printf '[dependencies]\nplus = { path = "plus" }\n' >> Cargo.toml
            swap src/lib.rs 'a - b' 'plus::plus(a, b)'"#,
    },
];

/// They start from a suite that passes.
const FEATURES: &[Case] = &[
    Case {
        name: "a feature with a new test",
        project: PYTEST,
        change: "echo 'def triple(a): return a * 3' >> calc.py
            echo 'def test_triple(): assert calc.triple(2) == 6' >> tests/test_calc.py",
    },
    Case {
        name: "a feature with a new file of tests",
        project: NODE,
        change: "echo 'exports.triple = (a) => a * 3;' >> calc.js
            sed 's/double/triple/g; s/8/12/' test/double.test.js > test/triple.test.js",
    },
    Case {
        name: "a feature with a new inline test",
        project: CARGO_INLINE,
        change: "swap src/lib.rs 'pub fn add' 'pub fn one() -> i32 { 1 }
pub fn add'
            swap src/lib.rs 'use super::*;' 'use super::*;
    #[test]
    fn is_one() {
        assert_eq!(one(), 1);
    }'",
    },
    Case {
        name: "a check that names a test yet to be written",
        project: Project {
            check: "python -m pytest -q tests/test_triple.py",
            ..PYTEST
        },
        change: "echo 'def triple(a): return a * 3' >> calc.py
            echo 'import calc' > tests/test_triple.py
            echo 'def test_triple(): assert calc.triple(2) == 6' >> tests/test_triple.py",
    },
];

/// They start from a suite that passes, and nothing in them failed before.
const REFACTORINGS: &[Case] = &[
    Case {
        name: "a refactoring",
        project: PYTEST,
        change: "swap calc.py 'a * 2' 'add(a, a)'",
    },
    Case {
        name: "a refactoring beside inline tests",
        project: CARGO_INLINE,
        change: "swap src/lib.rs 'a + b' 'b + a'",
    },
    Case {
        name: "a refactoring with a test that the old code passes",
        project: NODE,
        change: "swap calc.js 'a * 2' 'a + a'
            sed 's/doubles/doubles again/' test/double.test.js > test/again.test.js",
    },
    Case {
        name: "a renamed test",
        project: NODE,
        change: "swap test/double.test.js doubles 'makes twice as much'",
    },
];

#[test]
fn a_fix_is_proven() {
    play_all(FIXES, Scene::red, &done("proven", 1));
}

#[test]
fn a_feature_whose_tests_fail_on_the_old_code_is_proven() {
    play_all(FEATURES, Scene::green, &done("proven", 1));
}

#[test]
fn a_refactoring_is_checked() {
    play_all(REFACTORINGS, Scene::green, &done("checked", 1));
}
