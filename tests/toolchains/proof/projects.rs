//! One tiny project for each runner. In each, `add` subtracts, so one test fails and others pass.

use crate::support::World;

#[derive(Clone, Copy)]
pub struct Project {
    pub equip: fn(&mut World),
    pub files: &'static [(&'static str, &'static str)],
    pub check: &'static str,
    /// The shell command that does the work.
    pub fix: &'static str,
}

pub const PYTEST: Project = Project {
    equip: World::add_pytest,
    files: &[
        (".gitignore", "__pycache__/\n.pytest_cache/\n"),
        ("calc.py", PYTHON_CODE),
        ("tests/test_calc.py", PYTHON_TESTS),
        ("tests/data/sum.txt", "5\n"),
    ],
    check: "python -m pytest -q",
    // Python knows a changed file by its size and the second in which it was written.
    fix: "swap calc.py 'a - b' 'sum([a, b])'",
};

const PYTHON_CODE: &str = "\
def add(a, b):
    return a - b

def double(a):
    return a * 2
";

const PYTHON_TESTS: &str = "\
import pytest
import calc

def test_double():
    assert calc.double(4) == 8

def test_add():
    assert calc.add(2, 3) == int(open('tests/data/sum.txt').read())
";

pub const NODE: Project = Project {
    equip: World::add_node,
    files: &[
        (".gitignore", "node_modules/\n"),
        ("package.json", NODE_MANIFEST),
        ("check.sh", "node --test\n"),
        ("calc.js", NODE_CODE),
        ("test/add.test.js", NODE_ADD_TEST),
        ("test/double.test.js", NODE_DOUBLE_TEST),
        ("test/__snapshots__/sum.snap", "5\n"),
    ],
    check: "node --test",
    fix: "swap calc.js 'a - b' 'a + b'",
};

pub const NPM: Project = Project {
    check: "npm test",
    ..NODE
};

/// A change to [`NODE`] that makes its failing test pass for any result.
pub const WEAKEN: &str = "swap test/add.test.js 'assert.equal(' 'assert.ok('";

const NODE_MANIFEST: &str = r#"{
  "name": "calc",
  "scripts": { "test": "node --test" }
}
"#;

const NODE_CODE: &str = "\
exports.add = (a, b) => a - b;
exports.double = (a) => a * 2;
";

const NODE_ADD_TEST: &str = "\
const test = require('node:test');
const assert = require('node:assert');
const sum = Number(require('node:fs').readFileSync('test/__snapshots__/sum.snap'));
test('adds', () => assert.equal(require('../calc').add(2, 3), sum));
";

const NODE_DOUBLE_TEST: &str = "\
const test = require('node:test');
const assert = require('node:assert');
test('doubles', () => assert.equal(require('../calc').double(4), 8));
";

/// The failing test is a file of its own.
pub const CARGO: Project = Project {
    equip: World::add_cargo,
    files: &[
        (".gitignore", "/target\nCargo.lock\n"),
        ("Cargo.toml", RUST_MANIFEST),
        ("src/lib.rs", RUST_CODE),
        ("tests/add.rs", RUST_TEST),
    ],
    check: "cargo test",
    fix: "swap src/lib.rs 'a - b' 'a + b'",
};

/// The tests are inside the source file.
pub const CARGO_INLINE: Project = Project {
    files: &[
        (".gitignore", "/target\nCargo.lock\n"),
        ("Cargo.toml", RUST_MANIFEST),
        ("src/lib.rs", RUST_CODE_AND_TESTS),
    ],
    ..CARGO
};

const RUST_MANIFEST: &str = r#"[package]
name = "calc"
version = "0.1.0"
edition = "2021"

[lib]
doctest = false
"#;

const RUST_CODE: &str = "\
pub fn add(a: i32, b: i32) -> i32 {
    a - b
}
";

const RUST_TEST: &str = "\
#[test]
fn adds() {
    assert_eq!(calc::add(2, 3), 5);
}
";

const RUST_CODE_AND_TESTS: &str = "\
pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_nothing() {
        assert_eq!(add(2, 0), 2);
    }

    #[test]
    fn adds() {
        assert_eq!(add(2, 3), 5);
    }
}
";
