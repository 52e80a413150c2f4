//! A file's role by the naming conventions of test runners.

use std::ffi::OsStr;
use std::path::Path;

use super::FileRole;
use super::manifest::ManifestFormat;
use crate::text::is_among;

const TEST_FOLDERS: &str = "test tests Test Tests __tests__ __test__ __mocks__ mocks e2e cypress \
    unittests unit_tests unit-tests integration_tests integration-tests integrationTest \
    androidTest testFixtures testsuite";

/// Folders of data for tests, in which even a manifest is data.
const FIXTURE_FOLDERS: &str = "testdata test_data test-data test_fixtures test-fixtures \
    __fixtures__ __snapshots__ __image_snapshots__";

const SETTINGS: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini \
    tox.toml noxfile.py .coveragerc sitecustomize.py usercustomize.py .rspec .rspec-local \
    .simplecov nextest.toml .npmrc mocha.opts jasmine.json .taprc node.config.json \
    junit-platform.properties testng.xml xunit.runner.json phpunit.xml phpunit.xml.dist \
    ruff.toml .ruff.toml .flake8 mypy.ini .mypy.ini pyrightconfig.json ty.toml pylintrc .pylintrc \
    .isort.cfg .bandit .eslintignore .prettierignore biome.json biome.jsonc clippy.toml \
    .clippy.toml rustfmt.toml .rustfmt.toml staticcheck.conf .shellcheckrc .standard.yml \
    .swiftlint.yml .credo.exs .formatter.exs .clang-tidy .clang-format .pre-commit-config.yaml";

/// How the names of settings start, where they come in several formats.
const SETTINGS_STARTS: &str = "jest.config. jest.setup. jest-setup. jest.preset. vitest.config. \
    vitest.setup. vitest-setup. vitest.workspace. setupTests. test-setup. .mocharc ava.config. \
    karma.conf. playwright.config. cypress.config. .nycrc .c8rc eslint.config. .eslintrc tsconfig. \
    .prettierrc prettier.config. .oxlintrc .stylelintrc .markdownlint .yamllint .golangci. \
    .rubocop phpstan. phpstan-baseline psalm. phpcs.xml";

/// Python imports a module with one of these names from the project, in place of the runner.
pub(super) const RUNNERS: &str = "pytest _pytest unittest doctest pluggy nose2";

/// Manifests in which nothing about tests is looked for.
const MANIFESTS: &str = "pom.xml go.mod go.sum go.work Gemfile Pipfile setup.py .gitignore .ignore \
    package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json build.gradle \
    build.gradle.kts Directory.Packages.props";

const JAVASCRIPT: &str = "js jsx mjs cjs ts tsx mts cts";
const OTHER_SOURCE: &str = "py rs go rb java kt cs c cc cpp h php swift vue svelte";

/// Whether a name such as `run-tests.sh` or `test:unit` has one of the list's words.
pub fn says(name: &str, list: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let mut words = name.split(|letter: char| !letter.is_ascii_alphabetic());
    words.any(|word| is_among(word, list))
}

pub fn is_javascript(extension: &str) -> bool {
    is_among(extension, JAVASCRIPT)
}

pub fn role(path: &Path) -> FileRole {
    let file = PathParts::at(path);
    if file.is_in(FIXTURE_FOLDERS) {
        return FileRole::Test;
    }
    if file.is_settings() {
        return FileRole::Settings;
    }
    // A test project's own manifest takes new dependencies, as any other does.
    if file.is_manifest() && !file.is_in("fixtures") {
        return FileRole::Manifest;
    }
    if file.is_shipped_by_maven() || file.stem == "README" {
        return FileRole::Code;
    }
    if file.is_in_test_folder() || file.has_test_name() {
        return FileRole::Test;
    }
    FileRole::Code
}

/// Whether the file holds tests, unlike the helpers and the data beside it.
pub fn has_test_name(path: &Path) -> bool {
    PathParts::at(path).has_test_name()
}

struct PathParts<'a> {
    folders: Vec<&'a str>,
    name: &'a str,
    stem: &'a str,
    extension: &'a str,
}

impl<'a> PathParts<'a> {
    fn at(path: &'a Path) -> Self {
        let text = |part: &'a OsStr| part.to_str().unwrap_or_default();
        let mut folders: Vec<_> = path.iter().map(text).collect();
        let name = folders.pop().unwrap_or_default();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        Self {
            folders,
            name,
            stem,
            extension,
        }
    }

    fn is_in(&self, list: &str) -> bool {
        self.folders.iter().any(|folder| is_among(folder, list))
    }

    fn parent(&self) -> &str {
        self.folders.last().unwrap_or(&"")
    }

    fn is_settings(&self) -> bool {
        let mut starts = SETTINGS_STARTS.split_ascii_whitespace();
        is_among(self.name, SETTINGS)
            || starts.any(|start| self.name.starts_with(start))
            || self.extension == "runsettings"
            || self.is_python_path_file()
            || self.shadows_runner()
            || (self.parent() == ".cargo" && is_among(self.name, "config config.toml"))
            || self.parent() == ".mvn"
    }

    /// The weights of `PyTorch` models have the same extension, and folders of their own.
    fn is_python_path_file(&self) -> bool {
        self.extension == "pth" && !self.is_in("models weights checkpoints")
    }

    /// Inside a package, as in `app/plugins/pytest.py`, the name hides nothing.
    fn shadows_runner(&self) -> bool {
        if self.extension != "py" {
            return false;
        }
        match self.folders.as_slice() {
            [] | ["src"] => is_among(self.stem, RUNNERS),
            ["src", package, ..] | [package, ..] => is_among(package, RUNNERS),
        }
    }

    fn is_manifest(&self) -> bool {
        ManifestFormat::of(self.name.as_ref()).is_some()
            || is_among(self.name, MANIFESTS)
            || is_among(self.extension, "lock lockb csproj fsproj sln gemspec")
            || (self.stem.starts_with("requirements") && self.extension == "txt")
    }

    fn is_shipped_by_maven(&self) -> bool {
        let is_main =
            |three: &[&str]| matches!(three, ["src", "main", "java" | "kotlin" | "scala"]);
        self.folders.windows(3).any(is_main)
    }

    fn is_in_test_folder(&self) -> bool {
        let is_dotnet_project = |folder: &&str| {
            let last = folder.rsplit_once('.').map(|(_, last)| last);
            last.is_some_and(|last| last.ends_with("Tests") || last == "Test")
        };
        if self.is_in(TEST_FOLDERS) || self.folders.iter().any(is_dotnet_project) {
            return true;
        }
        // These two words also name specifications, and code that loads data.
        let is_script = is_javascript(self.extension);
        if self.is_in("spec specs") && (is_script || self.extension == "rb") {
            return true;
        }
        self.is_in("fixtures") && !is_script && !is_among(self.extension, OTHER_SOURCE)
    }

    fn has_test_name(&self) -> bool {
        let starts = |list: &[&str]| list.iter().any(|start| self.stem.starts_with(start));
        let ends = |list: &[&str]| list.iter().any(|end| self.stem.ends_with(end));
        // A tool's `test` subcommand is code.
        let is_bare =
            is_among(self.stem, "test tests") && !is_among(self.parent(), "commands cmd cli bin");
        match self.extension {
            "bats" | "snap" | "ambr" | "golden" | "feature" => true,
            "py" => is_bare || starts(&["test_"]) || ends(&["_test", "_tests"]),
            "rs" => is_rust_test_module(self.stem),
            "go" => ends(&["_test"]),
            "rb" => starts(&["test_"]) || ends(&["_test", "_spec"]),
            "exs" | "dart" | "c" | "cc" | "cpp" => ends(&["_test", "_unittest"]),
            "java" | "kt" | "scala" | "cs" | "fs" | "php" | "swift" => ends(&["Test", "Tests"]),
            "sh" | "bash" | "ps1" => says(self.stem, "test tests runtests"),
            extension if is_javascript(extension) => {
                let endings = [
                    ".test",
                    ".spec",
                    "_test",
                    "-test",
                    ".test-d",
                    ".e2e-spec",
                    ".cy",
                ];
                is_bare || starts(&["test-", "test_"]) || ends(&endings)
            }
            _ => false,
        }
    }
}

/// Whether the file of a Rust module with this name counts as a test.
pub fn is_rust_test_module(name: &str) -> bool {
    name == "tests" || name.ends_with("_tests") || name.ends_with("_test")
}
