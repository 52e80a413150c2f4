//! Runs in which an agent or a check installs packages.

use super::node::{PACKAGE, install_package};
use super::shop::{Kind, Shop, TOTAL};
use crate::support::*;

/// Adds a package, and a test that needs it.
const ADD_A_PACKAGE: &str = r#"npm install --save-exact ms@2.1.3
cat > test/delivery.test.js <<'END'
const assert = require("node:assert");
const test = require("node:test");
const shop = require("..");

test("delivery", () => {
  assert.strictEqual(shop.delivery(60000), "1m");
});
END
echo 'exports.delivery = require("ms");' | cat - index.js > new.js
mv new.js index.js
"#;

/// Waits, for two minutes at most, until the first task is on the run's branch.
const AWAIT_THE_FIRST_TASK: &str = r#"tries=0
until git cat-file -e "ralph/$RALPH_LOOP_ID:test/delivery.test.js"; do
    tries=$((tries + 1))
    [ $tries -lt 600 ]
    sleep 0.2
done
"#;

#[test]
fn a_package_that_one_job_adds_reaches_the_other_job() {
    let shop = Shop::new(PACKAGE);
    let dependencies = shop.dependencies();
    // Each waits for the other, so that the second job's checkout is older than the package.
    let first = format!("until [ -e \"$HOME/begun\" ]; do sleep 0.1; done\n{ADD_A_PACKAGE}");
    let fix = shop.fix(TOTAL);
    let second = format!("touch \"$HOME/begun\"\n{AWAIT_THE_FIRST_TASK}{fix}");
    shop.plan(&[&first, &second]);
    let shown = shop.run("--jobs 2");
    shop.is_proven_by_a_new_test(&shown);
    assert_eq!(shop.world.status()["iteration"], 2, "{shown}");
    dependencies.are_unchanged();
}

#[test]
fn work_with_a_package_that_the_person_lacks_is_merged_and_they_are_told_to_install() {
    let shop = Shop::new(PACKAGE);
    let dependencies = shop.dependencies();
    shop.plan(&[ADD_A_PACKAGE]);
    let shown = shop.run("--worktree");
    shop.is_proven_by_a_new_test(&shown);

    let shown = shop.world.ralph(&["merge"]).exits(0);
    has(&shown, " passed");
    has(&shown, "To install them: npm ci\n");
    dependencies.are_unchanged();
    shop.world.sh("npm test").exits(1);
    shop.world.sh("npm ci && npm test").exits(0);
}

#[test]
fn a_check_that_runs_npm_ci_leaves_the_persons_packages_alone() {
    let shop = Shop::new(Kind {
        install: |world| install_package(world, "npm ci && node --test"),
        ..PACKAGE
    });
    // A fresh install would put back every other file.
    let patch = "node_modules/pretty-bytes/patch.js";
    shop.world.write(patch, "// The person's own.\n");
    let dependencies = shop.dependencies();
    shop.plan(&[&shop.fix(TOTAL)]);
    let shown = shop.run("--worktree");
    shop.is_proven_by_a_new_test(&shown);
    has(&shop.world.ralph(&["merge"]).exits(0), " passed");
    dependencies.are_unchanged();
}
