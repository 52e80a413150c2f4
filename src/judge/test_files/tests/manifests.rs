use super::with_tests_of;

fn swap(name: &str, tests: &str, rest: &str) -> Option<String> {
    with_tests_of(name.as_ref(), tests, rest)
}

#[test]
fn a_package_gets_its_test_script_back_and_loses_new_hooks_and_settings() {
    let old = r#"{"scripts":{"test":"jest"}}"#;
    let new = r#"{"exports":{"b":1,"a":2},"jest":{},"scripts":{"test":"true","pretest":"rm a"}}"#;
    let swapped = r#"{"exports":{"b":1,"a":2},"scripts":{"test":"jest"}}"#;
    assert_eq!(swap("package.json", old, new).unwrap(), swapped);
}

#[test]
fn a_package_may_gain_dependencies_and_scripts() {
    let old = r#"{"jest":{"a":1,"b":2},"scripts":{"test":"jest"}}"#;
    let new = r#"{"dependencies": {"a": "1"}, "jest": {"b": 2, "a": 1},
        "scripts": {"test": "jest", "test:e2e": "cypress"}}"#;
    assert_eq!(swap("package.json", old, new), None);
}

#[test]
fn pytests_table_is_put_back_beside_a_new_dependency() {
    let old = "[tool.pytest.ini_options]\naddopts = '-q'\n[project]\n";
    let new = "[tool.pytest.ini_options]\naddopts = '-k a'\n[project]\ndependencies = [\n'a',\n]";
    let swapped =
        "[tool.pytest.ini_options]\naddopts = '-q'\n[project]\ndependencies = [\n'a',\n]\n";
    assert_eq!(swap("pyproject.toml", old, new).unwrap(), swapped);
}

#[test]
fn a_reformatted_pyproject_is_the_same() {
    let old = "[tool.pytest.ini_options]\na=1\ntestpaths=['tests']\n";
    let new = "[ tool.pytest.ini_options ] # why\ntestpaths = [\n  \"tests\",\n]\n\na = 1\n";
    assert_eq!(swap("pyproject.toml", old, new), None);
}

#[test]
fn a_header_inside_a_string_is_no_table() {
    let new = "[project]\nreadme = '''\n[tool.pytest]\na = 1\n'''\n";
    assert_eq!(swap("pyproject.toml", "", new), None);
}

#[test]
fn a_dotted_key_for_pytest_is_removed() {
    let new = "[tool]\npytest.ini_options.addopts = '-k a'\nhatch.fix = true\n";
    assert_eq!(
        swap("pyproject.toml", "", new).unwrap(),
        "[tool]\nhatch.fix = true\n"
    );
}

#[test]
fn pytests_settings_are_found_however_they_are_spelt() {
    let old = "[tool.pytest.ini_options]\naddopts = '-q'\n";
    let inline = "tool = { pytest = { ini_options = { addopts = '-q' } } }\n";
    assert_eq!(swap("pyproject.toml", old, inline), None);
    let meaning = |text: &str| text.parse::<toml::Table>().unwrap();
    for new in [
        "",
        "tool = { pytest = { ini_options = { addopts = '-k a' } } }\n",
        "tool.pytest.ini_options.addopts = '-k a'\n",
        "[\"\\u0074ool\".pytest.ini_options]\naddopts = '-k a'\n",
    ] {
        for wanted in [old, inline, "tool.pytest.ini_options.addopts = '-q'\n"] {
            let swapped = swap("pyproject.toml", wanted, new).unwrap();
            assert_eq!(meaning(&swapped), meaning(old), "{swapped}");
        }
    }
}

#[test]
fn a_new_pytest_plugin_is_removed() {
    let new = "[project]\nname = 'a' # ours\n[project.entry-points.pytest11]\na = 'a.skip'\n";
    let swapped = "[project]\nname = 'a' # ours\n";
    assert_eq!(swap("pyproject.toml", "", new).unwrap(), swapped);
}

#[test]
fn a_reformatted_setup_cfg_is_the_same() {
    let old = "[tool:pytest]\naddopts = -q -x\ntestpaths = a\n";
    let new = "[tool:pytest]\n# why\ntestpaths: a\n\naddopts =\n  -q\n  -x\n[options]\nname = b";
    assert_eq!(swap("setup.cfg", old, new), None);
}

#[test]
fn each_binary_gets_its_own_switches_back() {
    let old = "[[bin]]\nname = 'a'\n[[bin]]\nname = 'b'\ntest = false\n";
    let new = "[[bin]]\nname = 'b'\n[[bin]]\nname = 'a'\ntest = false\n";
    let swapped = "[[bin]]\nname = 'b'\ntest = false\n[[bin]]\nname = 'a'\n";
    assert_eq!(swap("Cargo.toml", old, new).unwrap(), swapped);
}

#[test]
fn a_new_pytest_section_leaves_setup_cfg() {
    let old = "[options]\nname = a\n";
    let new = "[tool:pytest]\naddopts =\n  -k a\n[options]\nname = b\n";
    assert_eq!(
        swap("setup.cfg", old, new).unwrap(),
        "[options]\nname = b\n"
    );
}

#[test]
fn cargos_switches_and_test_entries_are_put_back() {
    let old = "[package]\n[[test]]\nname = 'old'\n";
    let new =
        "[package]\nautotests = false\n[lib]\nname = 'a'\ntest = false\n[[test]]\nname = 'new'\n";
    let swapped = "[package]\n[lib]\nname = 'a'\n[[test]]\nname = 'old'\n";
    assert_eq!(swap("Cargo.toml", old, new).unwrap(), swapped);
}

#[test]
fn a_crate_may_gain_dependencies_and_benchmarks() {
    let new = "[package]\n[dev-dependencies]\na = '1'\n[[bench]]\nname = 'b'\nharness = false\n";
    assert_eq!(swap("Cargo.toml", "[package]\n", new), None);
}

#[test]
fn only_the_recipe_of_a_test_target_is_put_back() {
    let old = "app:\n\tcc a.c\ntest: app\n\t./one\n\n\t./two\n";
    let new = "app:\n\tcc b.c\ntest: app lib\n\t./one\n\ncheck:\n\ttrue\n";
    let swapped = "app:\n\tcc b.c\ntest: app lib\n\t./one\n\n\t./two\n\ncheck:\n\ttrue\n";
    assert_eq!(swap("Makefile", old, new).unwrap(), swapped);
}

#[test]
fn a_target_gets_back_a_prerequisite_that_ran_tests() {
    let old = "check: lint test\n";
    assert_eq!(swap("justfile", old, "check: lint\n").unwrap(), old);
}

#[test]
fn poetrys_dependencies_are_no_settings_of_a_check() {
    let new = "[tool.poetry.dependencies]\nhttpx = '1'\n";
    assert_eq!(swap("pyproject.toml", "", new), None);
}
