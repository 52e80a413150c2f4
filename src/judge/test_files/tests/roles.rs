use super::conventions;
use crate::judge::test_files::{Conventions, FileRole, NoFiles};

#[track_caller]
fn assert_roles(conventions: &Conventions, role: FileRole, paths: &str) {
    for path in paths.split_whitespace() {
        assert_eq!(conventions.role(path.as_ref()), role, "{path}");
    }
}

#[test]
fn tests_are_found_by_folder_and_by_name() {
    let paths = "tests/data/a.json test_cart.py shop/tests.py src/cart.test.tsx test.js \
        src/__mocks__/fs.js src/snapshots/a.snap src/judge/tests.rs cart_test.go \
        pkg/testdata/go.mod spec/support/db.rb spec/fixtures/a.yml src/test/java/A.java \
        Shop.UnitTests/Helper.cs run-tests.sh cli.bats tests/fixtures/app/package.json";
    assert_roles(&conventions(&[], &[], ""), FileRole::Test, paths);
}

#[test]
fn code_and_prose_with_similar_names_are_code() {
    let paths = "specs/cart.md spec/openapi.yaml latest.py contest.js latest.sh tests/README.md \
        src/commands/test.ts src/cmd/test.rs src/main/java/ABTest.java app/plugins/pytest.py \
        src/fixtures/loader.py numpy/testing/utils.py models/net.pth";
    assert_roles(&conventions(&[], &[], ""), FileRole::Code, paths);
}

#[test]
fn files_that_decide_how_tests_run_are_settings() {
    let paths = "tests/conftest.py pytest.ini web/jest.config.ts .mocharc.yml .rspec a.pth \
        .config/nextest.toml .cargo/config.toml .mvn/maven.config pytest.py unittest/__init__.py";
    assert_roles(&conventions(&[], &[], ""), FileRole::Settings, paths);
}

#[test]
fn a_list_of_dependencies_is_a_manifest_even_among_tests() {
    let paths = "package.json Cargo.lock Makefile tests/requirements.txt A.Tests/A.Tests.csproj";
    assert_roles(&conventions(&[], &[], ""), FileRole::Manifest, paths);
}

#[test]
fn folders_above_the_loop_do_not_count() {
    assert_roles(
        &conventions(&[], &[], "tests/app"),
        FileRole::Code,
        "tests/app/main.py",
    );
}

#[test]
fn globs_add_tests_from_the_loops_folder() {
    let conventions = conventions(&["./qa/", "*.want", "../shared"], &[], "apps/[id]");
    let added = "apps/[id]/qa/a/b.py apps/[id]/deep/a.want apps/shared/a.py";
    assert_roles(&conventions, FileRole::Test, added);
    assert_roles(
        &conventions,
        FileRole::Code,
        "qa/b.py a.want apps/[id]/qa2/b.py",
    );
}

#[test]
fn a_broken_glob_is_refused() {
    let error = Conventions::new(&["a[".into()], &[], "".as_ref(), &NoFiles)
        .err()
        .unwrap();
    assert!(
        error.to_string().starts_with("--test-files a[: "),
        "{error}"
    );
}

#[test]
fn a_script_that_a_check_runs_is_its_own_if_its_name_says_so() {
    let checks = [
        "./ci.sh && sh main.sh",
        "cd tools; python3 verify.py",
        "ruff check check.py",
    ];
    let conventions = conventions(&[], &checks, "app");
    assert_roles(
        &conventions,
        FileRole::Settings,
        "app/ci.sh app/tools/verify.py",
    );
    assert_roles(
        &conventions,
        FileRole::Code,
        "app/main.sh app/check.py ci.sh",
    );
}
