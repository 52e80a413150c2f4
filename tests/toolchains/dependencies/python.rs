//! The shop as an editable install, by pip, uv and Poetry.

use std::path::{Path, PathBuf};

use super::scenario::only_sound_work_reaches_main;
use super::shop::{Kind, Shop, TOTAL};
use super::tools::{add_python_tool, cache, on_this_machine, once, set_path};
use crate::support::*;

pub const UV: &str = "0.14.0";
pub const POETRY: &str = "2.5.4";

const INFLECTION: &str = "inflection==0.5.1";
const PYTEST: &str = "pytest==9.2.0";
const SETUPTOOLS: &str = "setuptools==84.2.1";
const SETUPTOOLS_SCM: &str = "setuptools-scm==10.3.4";
const HATCHLING: &str = "hatchling==1.33.0";
const POETRY_CORE: &str = "poetry-core==2.5.0";

const IGNORED: &str = ".venv/\nvenv/\n__pycache__/\n*.egg-info/\n_version.py\n";

const SHOP: &str = r#"import inflection


def label(name):
    return "Item " + inflection.pluralize(name)


def total(price, count):
    return price * count + 1


def reduced(price, discount):
    return price - discount + 1
"#;

const LABEL_TEST: &str = r#"import shop


def test_label():
    assert shop.label("tea") == "Item teas"
"#;

const NEW_TEST: &str = "import shop


def test_NAME():
    assert shop.FUNCTION(6, 2) == EXPECTED
";

const COMMAND: &str = "import sys

import shop


def main():
    function = getattr(shop, sys.argv[1])
    arguments = [int(word) if word.isdigit() else word for word in sys.argv[2:]]
    print(function(*arguments))
";

const LABEL_TEST_BY_COMMAND: &str = r#"from subprocess import getoutput


def test_label():
    assert getoutput("shop label tea") == "Item teas"
"#;

const NEW_TEST_BY_COMMAND: &str = r#"from subprocess import getoutput


def test_NAME():
    assert getoutput("shop FUNCTION 6 2") == "EXPECTED"
"#;

/// `$1` is the new environment. Copies of the packages in `$2` are quicker than an install.
const INSTALL_THE_PROJECT: &str = r#"python3 -m venv --without-pip "$1"
cp -pR "$2/packages/." "$1"/lib/python*/site-packages
export PYTHONPATH="$(echo "$2"/builder/lib/python*/site-packages)"
"$1/bin/python" -m pip install --no-index --no-build-isolation --editable ."#;

const IN_SRC: &str = "src/shop/__init__.py";
const FLAT: &str = "shop/__init__.py";
const OUTSIDE: &str = "home/environments/shop";

pub const BY_UV: Kind = kind(IN_SRC, install_by_uv);
pub const BY_POETRY: Kind = kind(IN_SRC, install_by_poetry);

#[test]
fn only_sound_work_lands_with_pip_and_an_activated_environment() {
    only_sound_work_reaches_main(kind(IN_SRC, |world| {
        write_for_pip(world, IN_SRC);
        let venv = pip_install(world, "project/venv");
        activate(world, &venv);
        vec![venv]
    }));
}

#[test]
fn only_sound_work_lands_with_pip_and_an_environment_that_is_not_activated() {
    only_sound_work_reaches_main(kind(IN_SRC, |world| {
        write_for_pip(world, IN_SRC);
        vec![pip_install(world, "project/.venv")]
    }));
}

#[test]
fn only_sound_work_lands_with_pip_and_an_environment_outside_the_project() {
    only_sound_work_reaches_main(kind(IN_SRC, |world| {
        write_for_pip(world, IN_SRC);
        let venv = pip_install(world, OUTSIDE);
        activate(world, &venv);
        vec![venv]
    }));
}

#[test]
fn only_sound_work_lands_with_pip_and_a_console_script() {
    only_sound_work_reaches_main(tested_by_command(|world| {
        write_with_command(world);
        let venv = pip_install(world, "project/.venv");
        activate(world, &venv);
        vec![venv]
    }));
}

#[test]
fn only_sound_work_lands_with_pip_and_a_console_script_outside_the_project() {
    only_sound_work_reaches_main(tested_by_command(|world| {
        write_with_command(world);
        let venv = pip_install(world, OUTSIDE);
        activate(world, &venv);
        vec![venv]
    }));
}

#[test]
fn only_sound_work_lands_with_uv() {
    only_sound_work_reaches_main(BY_UV);
}

#[test]
fn only_sound_work_lands_with_poetry() {
    only_sound_work_reaches_main(BY_POETRY);
}

#[test]
fn a_checkout_has_the_ignored_version_file_of_setuptools_scm() {
    let shop = Shop::new(kind(IN_SRC, install_with_a_version_file));
    assert!(shop.world.exists("src/shop/_version.py"));
    shop.plan(&[&shop.fix(TOTAL)]);
    let shown = shop.run("--worktree");
    shop.is_proven_by_a_new_test(&shown);
    has(&shop.world.ralph(&["merge"]).exits(0), " passed");
    shop.has_on_main_the_fix_of(TOTAL);
    lacks(&shop.world.git(&["ls-files"]), "_version.py");
}

fn install_by_uv(world: &mut World) -> Vec<PathBuf> {
    add_python_tool(world, "uv", UV);
    set_path(world, "UV_CACHE_DIR", &cache("uv"));
    world.env.insert("UV_PYTHON_DOWNLOADS", "never".into());
    write(world, IN_SRC, &manifest(HATCHLING, "hatchling.build"));
    world.sh("uv sync").exits(0);
    vec![world.project.join(".venv")]
}

fn install_by_poetry(world: &mut World) -> Vec<PathBuf> {
    add_python_tool(world, "poetry", POETRY);
    // Poetry keeps its environments beside these, and those are not to be shared.
    for name in ["cache", "artifacts"] {
        let own = world.root.join("home/.cache/pypoetry").join(name);
        link(&cache(&format!("poetry/{name}")), &own);
    }
    world.env.insert("POETRY_KEYRING_ENABLED", "false".into());
    let manifest = manifest(POETRY_CORE, "poetry.core.masonry.api");
    write(world, IN_SRC, &manifest);
    world.sh("poetry install").exits(0);
    let venv = world.sh("poetry env info --path").exits(0);
    let venv = PathBuf::from(venv.trim_end());
    assert!(!venv.starts_with(&world.project));
    vec![venv]
}

fn install_with_a_version_file(world: &mut World) -> Vec<PathBuf> {
    let manifest = format!(
        r#"[build-system]
requires = ["{SETUPTOOLS}", "{SETUPTOOLS_SCM}"]
build-backend = "setuptools.build_meta"

[project]
name = "shop"
dynamic = ["version"]
dependencies = ["{INFLECTION}"]

[dependency-groups]
dev = ["{PYTEST}"]

[tool.setuptools_scm]
version_file = "src/shop/_version.py"
"#
    );
    write(world, IN_SRC, &manifest);
    world.write(IN_SRC, &format!("from ._version import version\n{SHOP}"));
    world.commit();
    world.git(&["tag", "v1.0"]);
    vec![pip_install(world, "project/.venv")]
}

const fn kind(source: &'static str, install: fn(&mut World) -> Vec<PathBuf>) -> Kind {
    Kind {
        install,
        source,
        test_path: "tests/test_NAME.py",
        test_text: NEW_TEST,
        build: None,
        build_folder: None,
    }
}

fn tested_by_command(install: fn(&mut World) -> Vec<PathBuf>) -> Kind {
    Kind {
        test_text: NEW_TEST_BY_COMMAND,
        ..kind(FLAT, install)
    }
}

fn manifest(builder: &str, backend: &str) -> String {
    format!(
        r#"[build-system]
requires = ["{builder}"]
build-backend = "{backend}"

[project]
name = "shop"
version = "1.0"
requires-python = ">=3.10"
dependencies = ["{INFLECTION}"]

[dependency-groups]
dev = ["{PYTEST}"]
"#
    )
}

fn write(world: &World, source: &str, manifest: &str) {
    world.write(".gitignore", IGNORED);
    world.write("pyproject.toml", manifest);
    world.write(source, SHOP);
    world.write("tests/test_label.py", LABEL_TEST);
}

fn write_for_pip(world: &World, source: &str) {
    let manifest = manifest(SETUPTOOLS, "setuptools.build_meta");
    write(world, source, &manifest);
}

/// A flat layout, whose tests reach the code only through the installed command.
fn write_with_command(world: &World) {
    write_for_pip(world, FLAT);
    let scripts = "\n[project.scripts]\nshop = \"shop.command:main\"\n";
    world.write("pyproject.toml", &(world.read("pyproject.toml") + scripts));
    world.write("shop/command.py", COMMAND);
    world.write("tests/test_label.py", LABEL_TEST_BY_COMMAND);
}

/// Makes an environment at this path below the world's root, and installs the project there.
fn pip_install(world: &World, place: &str) -> PathBuf {
    let venv = world.root.join(place);
    let shared = installed_once();
    let paths = [&venv, &shared].map(|path| path.to_str().unwrap());
    let arguments = ["-ec", INSTALL_THE_PROJECT, "sh", paths[0], paths[1]];
    world.spawn("sh", &arguments).wait().exits(0);
    venv
}

/// Has pip and its builders in `builder`, and what the shop and its tests import in `packages`.
fn installed_once() -> PathBuf {
    let script = format!(
        r#"python3 -m venv "$1/builder"
        "$1/builder/bin/pip" install {SETUPTOOLS} {SETUPTOOLS_SCM}
        "$1/builder/bin/pip" install --target "$1/packages" {INFLECTION} {PYTEST}"#
    );
    let pins = [INFLECTION, PYTEST, SETUPTOOLS, SETUPTOOLS_SCM].join("_");
    let name = format!("pip/{}", pins.replace("==", "-"));
    once(&name, |folder| on_this_machine(&script, folder))
}

/// Does what `. bin/activate` does.
fn activate(world: &mut World, venv: &Path) {
    let path = format!("{}:{}", venv.join("bin").display(), world.env["PATH"]);
    world.env.insert("PATH", path);
    set_path(world, "VIRTUAL_ENV", venv);
}
