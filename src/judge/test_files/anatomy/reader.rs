//! Follows a check's command into the recipes and scripts that it runs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::words::{self, resolve};
use super::{Anatomy, Step, Versions};
use crate::judge::test_files::command::{self, Part};
use crate::judge::test_files::names::{self};
use crate::judge::test_files::{FileRole, linter};
use crate::text::is_among;
use crate::toolchain::Scripts;

/// Programs that run a script by its name, each with the files that may define it.
const RUNNERS: [(&str, &str); 5] = [
    ("npm pnpm yarn bun", "package.json"),
    ("composer", "composer.json"),
    ("deno", "deno.json"),
    ("make", "GNUmakefile makefile Makefile"),
    ("just", "justfile Justfile .justfile"),
];
/// Those whose whole file is taken for the recipe.
const OTHER_RUNNERS: [(&str, &str); 2] = [("rake", "Rakefile"), ("task", "Taskfile.yml")];
const FOLDER_OPTIONS: &str = "-C --prefix --dir --cwd";

pub struct Reader<'a> {
    versions: &'a dyn Versions,
    found: Anatomy,
    /// The files and recipes that have been read, which may well run each other.
    seen: BTreeSet<(PathBuf, String)>,
}

impl<'a> Reader<'a> {
    pub fn new(versions: &'a dyn Versions) -> Self {
        Self {
            versions,
            found: Anatomy::default(),
            seen: BTreeSet::new(),
        }
    }

    pub fn read(mut self, command: &str, inside: &Path) -> Anatomy {
        self.found.steps = self.read_lines([command], inside);
        let Anatomy {
            own,
            unclear,
            subjects,
            ..
        } = &mut self.found;
        subjects.retain(|path| !own.contains(path));
        unclear.retain(|path| !own.contains(path) && !subjects.contains(path));
        self.found
    }

    fn read_lines<'t>(
        &mut self,
        lines: impl IntoIterator<Item = &'t str>,
        folder: &Path,
    ) -> Vec<Step> {
        let mut folder = folder.to_owned();
        let mut steps = Vec::new();
        let parts: Vec<_> = lines.into_iter().flat_map(command::parts).collect();
        for (at, part) in parts.iter().enumerate() {
            if let [cd, target] = part.words.as_slice()
                && cd == "cd"
            {
                folder = resolve(&folder, target);
                continue;
            }
            self.found.can_be_silenced |= linter::can_be_silenced(&part.words);
            let follows_output = parts[..at].iter().any(|it| it.is_read);
            self.read_operands(&part.words, &folder, follows_output);
            let mut step = Step {
                tests: self.read_names(&part.words, &folder),
                has_new_recipe: self.read_recipes(&part.words, &folder),
            };
            step.tests
                .extend(self.read_script(part, &folder).map(|it| vec![it]));
            if !linter::is_utility(&part.words) {
                steps.push(step);
            }
        }
        steps
    }

    /// Notes every word as a path, and gives the files for each one that names tests.
    fn read_names(&mut self, words: &[String], folder: &Path) -> Vec<Vec<PathBuf>> {
        let mut tests = Vec::new();
        for word in words {
            // What follows a colon picks a test in the file.
            let word = word.trim_start_matches(['<', '>']);
            let file = word.split(':').next().unwrap_or(word);
            let modules = words::module_files(file);
            let mut files: Vec<_> = modules.iter().map(|it| resolve(folder, it)).collect();
            files.push(resolve(folder, file));
            let is_test = |it: &PathBuf| {
                names::role(it) == FileRole::Test || names::role(&it.join("a")) == FileRole::Test
            };
            if (file.contains(['/', '.']) || file == "tests") && files.iter().any(is_test) {
                tests.push(files.clone());
            }
            self.found.named.extend(files);
        }
        let words: Vec<_> = words.iter().flat_map(|word| word.split('=')).collect();
        for pair in words
            .windows(2)
            .filter(|_| command::program(words[0]) == "cargo")
        {
            if let ["--test", name] = pair {
                let files = [format!("tests/{name}.rs"), format!("tests/{name}/main.rs")];
                let files = files.map(PathBuf::from);
                self.found.cargo_targets.extend_from_slice(&files);
                tests.push(files.into());
            }
        }
        tests
    }

    /// Sorts the files that a comparison or a search is given. `follows_output` is whether an
    /// earlier command's output is there to be compared.
    fn read_operands(&mut self, words: &[String], folder: &Path, follows_output: bool) {
        let [program, arguments @ ..] = words else {
            return;
        };
        let operands = arguments.iter().filter(|word| !word.starts_with('-'));
        let files = operands.map(|word| resolve(folder, word.trim_start_matches('<')));
        let is_input = |pair: &&[String]| pair[0] == "<" || pair[0] == "-f" && program == "grep";
        let inputs = words.windows(2).filter(is_input);
        let inputs: Vec<_> = inputs.map(|pair| resolve(folder, &pair[1])).collect();
        if is_among(program, "diff cmp") {
            let files: Vec<_> = files.collect();
            let has_output = follows_output || files.len() == 1;
            let names_one = files.iter().any(|it| words::holds_expectations(it));
            for file in files {
                if words::holds_expectations(&file) || has_output && !names_one {
                    self.found.own.insert(file);
                } else if !names_one {
                    self.found.unclear.insert(file);
                }
            }
        } else if is_among(program, "test [ [[ grep egrep rg ls") {
            self.found.subjects.extend(files);
            self.found
                .own
                .extend(inputs.into_iter().filter(|_| words.contains(&"-f".into())));
        } else if !linter::is_utility(words) {
            self.found.unclear.extend(inputs);
        }
    }

    /// Reads the recipes that a command runs, and says whether the work has made them all.
    fn read_recipes(&mut self, words: &[String], folder: &Path) -> bool {
        let [program, arguments @ ..] = words else {
            return false;
        };
        if let Some((_, file)) = OTHER_RUNNERS.iter().find(|(it, _)| it == program) {
            self.found.own.insert(folder.join(file));
        }
        let Some((_, files)) = RUNNERS
            .iter()
            .find(|(programs, _)| is_among(program, programs))
        else {
            return false;
        };
        let moved = arguments
            .windows(2)
            .find(|pair| is_among(&pair[0], FOLDER_OPTIONS));
        let folder = moved.map_or(folder.into(), |pair| resolve(folder, &pair[1]));
        let read = |text_of: &dyn Fn(&Path) -> Option<String>| {
            let of_file = |name| Some(Scripts::read(name, &text_of(&folder.join(name))?));
            files.split(' ').find_map(of_file).unwrap_or_default()
        };
        let names: Vec<_> = arguments.iter().take_while(|word| *word != "--").collect();
        let mut scripts = read(&|path| self.versions.before(path));
        let mut is_new = false;
        if !names.iter().any(|name| scripts.has(name)) {
            scripts = read(&|path| self.versions.after(path));
            is_new = names.iter().any(|name| scripts.has(name));
        }
        for name in names.into_iter().filter(|name| scripts.has(name)) {
            self.found.recipes.insert(name.clone());
            // What a makefile's target depends on builds the code, and has to follow it.
            if Path::new(files).extension().is_some_and(|it| it == "json") {
                self.found
                    .recipes
                    .extend(scripts.run_by(name).into_iter().map(Into::into));
            }
            if self.seen.insert((folder.join(files), name.clone())) {
                let text = scripts
                    .whole_text(name)
                    .replace("$$", "$")
                    .replace("$(MAKE)", "make");
                let lines = text
                    .lines()
                    .map(|it| it.trim_start_matches(['\t', ' ', '@', '-']));
                for line in lines.filter(|line| !line.starts_with("make ")) {
                    self.read_lines([line], &folder);
                }
            }
        }
        is_new
    }

    /// Sorts the file that a command runs, and gives it if it is the check's own.
    fn read_script(&mut self, part: &Part, folder: &Path) -> Option<PathBuf> {
        let script = resolve(folder, &words::script(&part.words)?);
        let home = script
            .parent()
            .filter(|it| words::says_check(it) && *it != folder);
        if !words::says_check(&script) && home.is_none() {
            // Where only its exit status counts, it may as well be a check that has no such name.
            if !part.is_read && !is_among(&part.words[0], ". source") {
                self.found.unclear.insert(script);
            }
            return None;
        }
        self.found.own.insert(script.clone());
        let arguments = part.words.iter().map(|word| resolve(folder, word));
        let mut data: Vec<_> = arguments
            .filter(|it| it.extension().is_some_and(|it| it != "txt"))
            .collect();
        if self.seen.insert((script.clone(), String::new())) {
            let text = self.versions.before(&script);
            let text = text
                .or_else(|| self.versions.after(&script))
                .unwrap_or_default();
            if words::is_shell_script(&script, &text) {
                self.read_lines(text.lines(), folder);
            } else {
                let quoted = text
                    .lines()
                    .flat_map(|line| line.split(['"', '\'']).skip(1).step_by(2));
                let beside = script.parent().unwrap_or(folder);
                data.extend(quoted.flat_map(|it| [resolve(folder, it), resolve(beside, it)]));
            }
        }
        data.retain(|path| words::may_hold_cases(path));
        self.found.unclear.extend(data);
        self.found.own.extend(
            home.filter(|it| names::role(&it.join("a")) == FileRole::Code)
                .map(Into::into),
        );
        Some(script)
    }
}
