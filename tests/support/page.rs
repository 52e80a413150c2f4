//! A page of the manual, and its blocks of code.

use std::fs;
use std::ops::Range;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{SOURCE, source};

/// Whether to write what is captured into the manual, instead of comparing it.
pub fn is_updating() -> bool {
    std::env::var_os("RALPH_UPDATE_DOCS").is_some()
}

pub struct Page {
    /// The path from the top of the repository.
    pub name: String,
    pub text: String,
}

pub struct Block {
    pub page: String,
    /// The nearest heading above it.
    pub heading: String,
    pub language: String,
    pub code: String,
    /// Its place among the page's blocks, which holds when an earlier one is rewritten.
    index: usize,
    range: Range<usize>,
}

impl Page {
    pub fn read(name: &str) -> Self {
        Self {
            name: name.into(),
            text: source(name),
        }
    }

    /// The README and all of `docs/`, by name.
    pub fn all() -> Vec<Self> {
        let mut names = vec!["README.md".to_owned()];
        for entry in fs::read_dir(Path::new(SOURCE).join("docs")).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|ending| ending == "md") {
                names.push(format!("docs/{}", path.file_name().unwrap().display()));
            }
        }
        names.sort();
        names.iter().map(|name| Self::read(name)).collect()
    }

    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut heading = "";
        let mut events = Parser::new(&self.text).into_offset_iter();
        while let Some((event, range)) = events.next() {
            match event {
                Event::Start(Tag::Heading { .. }) => {
                    heading = self.text[range].trim_start_matches('#').trim();
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                    let Some((Event::Text(code), range)) = events.next() else {
                        continue;
                    };
                    blocks.push(Block {
                        page: self.name.clone(),
                        heading: heading.into(),
                        language: language.to_string(),
                        code: code.to_string(),
                        index: blocks.len(),
                        range,
                    });
                }
                _ => {}
            }
        }
        blocks
    }

    /// The text of each block in this language.
    pub fn code(&self, language: &str) -> Vec<String> {
        let blocks = self.blocks().into_iter();
        blocks
            .filter(|block| block.language == language)
            .map(|block| block.code)
            .collect()
    }
}

impl Block {
    pub fn rewrite(&self, code: &str) {
        let mut page = Page::read(&self.page);
        let range = page.blocks().remove(self.index).range;
        page.text.replace_range(range, code);
        fs::write(Path::new(SOURCE).join(page.name), page.text).unwrap();
    }
}
