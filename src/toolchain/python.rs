//! Python, with uv, Poetry, Pipenv or pip.

use std::path::Path;

use toml::{Table, Value};

use super::FolderKind::{Cache, Dependencies};
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};
use crate::text;
use crate::text::is_among;

const REQUIREMENT_FILES: &str = "requirements.txt requirements-dev.txt requirements-test.txt \
    requirements_dev.txt dev-requirements.txt test-requirements.txt";

/// An index keeps its files on another host, which shows only in the answer about some package.
const UV_REGISTRIES: &str = "for form in --emit-index-url --format=pylock.toml; do
    echo pip | uv pip compile - --no-deps $form
done";

/// What pip is set to use, and its own two defaults. A Python without pip has one for `venv`.
/// In the project's folder, Python would import the project's files.
const PIP_REGISTRIES: &str = r#"cd /
python3 -m pip config list | grep -e index-url -e find-links
python3 -c '
import glob, os, sys, sysconfig
bundled = os.path.join(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
sys.path += glob.glob((sysconfig.get_config_var("WHEEL_PKG_DIR") or bundled) + "/pip-*.whl")
from pip._internal.models.index import PyPI
print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)'"#;

pub const PYTHON: Toolchain = Toolchain {
    name: "Python",
    manifests: "pyproject.toml setup.py setup.cfg Pipfile",
    sources: "py",
    managers: &[
        Manager {
            relock: Some("uv lock"),
            installs: &["add", "sync", "lock", "pip install"],
            subcommands: &["remove", "run", "venv", "init", "tree"],
            cache: Some("uv cache dir"),
            registry: Some(UV_REGISTRIES),
            ..Manager::new("uv", "uv.lock")
        },
        Manager {
            // Before version 2 it upgrades unless it is told not to.
            relock: Some("poetry lock --no-update || poetry lock"),
            installs: &["add", "install", "lock"],
            subcommands: &["remove", "run", "show"],
            // The folder above these has the environments of all projects.
            cache: Some(
                r#"all=$(poetry config cache-dir) && echo "$all/cache" && echo "$all/artifacts""#,
            ),
            environment: Some("poetry env info --path"),
            ..Manager::new("poetry", "poetry.lock")
        },
        Manager {
            installs: &["install", "sync", "lock"],
            subcommands: &["uninstall", "run"],
            cache: Some(r#"echo "$CACHES/pipenv""#),
            environment: Some("pipenv --venv"),
            ..Manager::new("pipenv", "Pipfile.lock")
        },
        Manager {
            installs: &["install"],
            launchers: &[
                "",
                "python -m ",
                "python3 -m ",
                ".venv/bin/",
                ".venv/bin/python -m ",
            ],
            cache: Some("cd / && python3 -m pip cache dir"),
            registry: Some(PIP_REGISTRIES),
            ..Manager::new("pip", REQUIREMENT_FILES)
        },
    ],
    tools: "pytest ruff black isort flake8 mypy pyright",
    settings: ".config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml uv.toml",
    folders: &[
        ToolFolder::new("", Sign::Holds("pyvenv.cfg conda-meta"), Dependencies),
        ToolFolder::new(".venv __pypackages__ *.egg-info", Sign::Name, Dependencies),
        ToolFolder::new(
            "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox htmlcov",
            Sign::Name,
            Cache,
        ),
    ],
    installed_files: "version.py version__.py .so .pyd",
    variables: "VIRTUAL_ENV UV_PROJECT_ENVIRONMENT",
    requirements: |name, text| match name {
        "pyproject.toml" => requirement_tables(text),
        _ => String::new(),
    },
    commands,
};

/// Every part of a `pyproject.toml` that names packages.
fn requirement_tables(pyproject: &str) -> String {
    const KEYS: &str = "project.dependencies project.optional-dependencies dependency-groups \
        tool.uv tool.poetry.dependencies tool.poetry.dev-dependencies tool.poetry.group";
    let document = Value::Table(pyproject.parse::<Table>().unwrap_or_default());
    let at = |path: &str| {
        path.split('.')
            .try_fold(&document, |value, key| value.get(key))
    };
    format!("{:?}", KEYS.split_whitespace().map(at).collect::<Vec<_>>())
}

/// What a `pyproject.toml` asks for to run the project and its tests.
fn declared_packages(pyproject: &str) -> Vec<String> {
    let document = Value::Table(pyproject.parse::<Table>().unwrap_or_default());
    let at = |keys: &[&str]| keys.iter().try_fold(&document, |value, key| value.get(key));
    let mut lists = vec![at(&["project", "dependencies"])];
    for group in ["dev", "test", "tests", "testing"] {
        lists.push(at(&["project", "optional-dependencies", group]));
        lists.push(at(&["dependency-groups", group]));
    }
    let lists = lists.into_iter().flatten().filter_map(Value::as_array);
    let packages = lists.flatten().filter_map(Value::as_str);
    packages.map(Into::into).collect()
}

fn commands(folder: &Folder) -> Option<Commands> {
    const SIGNS: &str = "pyproject.toml setup.py setup.cfg tox.ini pytest.ini conftest.py \
        requirements.txt requirements-dev.txt";
    let is_python = |name| Path::new(name).extension().is_some_and(|it| it == "py");
    let has_tests_here = folder
        .entries
        .keys()
        .any(|name| name.starts_with("test_") && is_python(name));
    if !folder.has(SIGNS) && !has_tests_here {
        return None;
    }
    let (launcher, mut commands) = environment(folder);
    let interpreter = match launcher {
        Some(launcher) => format!("{launcher} python"),
        None => interpreter(folder),
    };
    let tool = |line: &str| match launcher {
        Some(launcher) => format!("{launcher} {line}"),
        None => format!("{interpreter} -m {line}"),
    };

    let has_tests = has_tests_here || folder.has("tests test");
    let names_pytest = folder.has("pytest.ini conftest.py") || folder.mentions(SIGNS, "pytest");
    if names_pytest || has_tests && folder.programs.contains("pytest") {
        commands.tests.push(tool("pytest"));
    } else if has_tests {
        commands.tests.push(format!("{interpreter} -m unittest"));
    }
    commands.lints = lints(folder).into_iter().map(tool).collect();
    Some(commands)
}

/// The linters, formatters and type checkers that the project has settings for.
fn lints(folder: &Folder) -> Vec<&'static str> {
    const SETTINGS: &str = "pyproject.toml setup.cfg tox.ini mypy.ini .mypy.ini";
    let has_table = |start: &str| folder.mentions(SETTINGS, start);
    let has_hook = |words: &str| folder.mentions(".pre-commit-config.yaml", words);
    let mypy = if names_mypys_files(folder, SETTINGS) {
        "mypy"
    } else if folder.has("src") {
        "mypy src"
    } else {
        "mypy ."
    };
    let lints = [
        (
            "ruff check --no-fix",
            folder.has("ruff.toml .ruff.toml") || has_table("[tool.ruff"),
        ),
        ("flake8", folder.has(".flake8") || has_table("[flake8]")),
        (
            "ruff format --check",
            has_table("[tool.ruff.format") || has_hook("ruff-format") || has_hook("ruff format"),
        ),
        (
            "black --check .",
            has_table("[tool.black") || has_hook("id: black"),
        ),
        (mypy, has_table("[tool.mypy") || has_table("[mypy")),
        (
            "pyright",
            folder.has("pyrightconfig.json") || has_table("[tool.pyright"),
        ),
    ];
    let configured = lints
        .into_iter()
        .filter(|&(_, is_configured)| is_configured);
    configured.map(|(command, _)| command).collect()
}

fn names_mypys_files(folder: &Folder, files: &str) -> bool {
    let mut texts = files.split(' ').filter_map(|name| folder.text(name));
    texts.any(|text| {
        let table = text
            .lines()
            .skip_while(|line| !is_among(line.trim(), "[tool.mypy] [mypy]"));
        let lines = table.skip(1).take_while(|line| !line.starts_with('['));
        let mut keys = lines.filter_map(|line| Some(line.split_once('=')?.0.trim()));
        keys.any(|key| is_among(key, "files packages modules"))
    })
}

fn interpreter(folder: &Folder) -> String {
    match &folder.venv {
        Some(venv) if cfg!(windows) => format!(r"{venv}\Scripts\python"),
        Some(venv) => text::shell_word(&format!("{venv}/bin/python")),
        None if folder.programs.contains("python") => "python".into(),
        None => "python3".into(),
    }
}

/// What runs a command in the project's environment, and the commands that look after that.
fn environment(folder: &Folder) -> (Option<&'static str>, Commands) {
    let managed = |setup: &str, update: &str| Commands {
        setup: Some(setup.into()),
        update: Some(update.into()),
        ..Commands::default()
    };
    if folder.has("uv.lock") || folder.mentions("pyproject.toml", "[tool.uv") {
        (Some("uv run"), managed("uv sync", "uv sync --inexact"))
    } else if folder.has("poetry.lock") {
        (
            Some("poetry run"),
            managed("poetry install", "poetry install"),
        )
    } else {
        let by_pip = Commands {
            update: pip_install(folder),
            ..Commands::default()
        };
        (None, by_pip)
    }
}

/// Leaves the project itself out: not every one can be installed.
fn pip_install(folder: &Folder) -> Option<String> {
    let files = REQUIREMENT_FILES.split_whitespace();
    let files = files.filter(|file| folder.has(file));
    let mut wanted: Vec<_> = files.map(|file| format!("-r {file}")).collect();
    let mut packages = declared_packages(folder.text("pyproject.toml").unwrap_or_default());
    packages.retain(|package| !package.starts_with('-'));
    wanted.extend(packages.iter().map(|package| text::shell_word(package)));
    if wanted.is_empty() {
        return None;
    }
    let python = interpreter(folder);
    let installer = if folder.programs.contains("uv") && !folder.programs.contains("pip") {
        format!("uv pip install --python {python}")
    } else {
        format!("{python} -m pip install")
    };
    Some(format!("{installer} {}", wanted.join(" ")))
}
