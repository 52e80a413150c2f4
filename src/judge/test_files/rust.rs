//! Finds and swaps the tests inside a Rust source file.

use std::ops::Range;

use super::lexer::{self, LanguageSyntax, SourceToken, group_end, text_at};
use super::names::is_rust_test_module;
use crate::text::is_among;

const TEST_ATTRIBUTES: &str = "test rstest test_case quickcheck proptest wasm_bindgen_test";

/// How far modules inside modules are followed.
const DEEPEST: usize = 16;

/// The file `rest` with the test modules and test functions of `tests`, if they differ.
pub fn with_tests_of(tests: &str, rest: &str) -> Option<String> {
    swap(tests, rest, 0)
}

pub fn has_tests(source: &str) -> bool {
    !test_code(source).is_empty()
}

/// The file `rest`, with those of the modules that `declaring` declares and it lacks.
pub fn with_modules_of(declaring: &str, rest: &str, is_wanted: &dyn Fn(&str) -> bool) -> String {
    let wanted_tokens = lexer::code(declaring, LanguageSyntax::Rust);
    let present_tokens = lexer::code(rest, LanguageSyntax::Rust);
    let (wanted, present) = (items(&wanted_tokens), items(&present_tokens));
    let mut parts = vec![rest];
    for item in &wanted {
        let is_declaration = item.is_module && item.module_block().is_none();
        if is_declaration && is_wanted(item.name) && item.counterpart(&wanted, &present).is_none() {
            parts.push(&declaring[item.span()]);
        }
    }
    parts.join("\n")
}

/// The tokens of all test modules and test functions.
fn test_code(source: &str) -> Vec<SourceToken<'_>> {
    let mut found = Vec::new();
    let tokens = lexer::code(source, LanguageSyntax::Rust);
    let mut modules = vec![tokens.as_slice()];
    while let Some(module) = modules.pop() {
        for item in items(module) {
            if item.is_test() {
                found.extend(item.tokens);
            } else if let Some(block) = item.module_block() {
                modules.push(&block[1..block.len() - 1]);
            }
        }
    }
    found
}

fn swap(tests: &str, rest: &str, depth: usize) -> Option<String> {
    let wanted_tokens = lexer::code(tests, LanguageSyntax::Rust);
    let present_tokens = lexer::code(rest, LanguageSyntax::Rust);
    let wanted = items(&wanted_tokens);
    let present = items(&present_tokens);
    let mut replacements = Vec::new();
    for item in &present {
        match item.counterpart(&present, &wanted) {
            None if item.can_come_and_go() => replacements.push((item.span(), String::new())),
            Some(other) if item.is_swapped_with(other) => {
                if lexer::fingerprint(item.tokens) != lexer::fingerprint(other.tokens) {
                    replacements.push((item.span(), tests[other.span()].to_owned()));
                }
            }
            other => {
                let other_body = other.and_then(RustItem::module_body).unwrap_or_default();
                if depth < DEEPEST
                    && let Some(body) = item.module_body()
                    && let Some(text) = swap(&tests[other_body], &rest[body.clone()], depth + 1)
                {
                    replacements.push((body, text));
                }
            }
        }
    }
    for item in &wanted {
        if item.can_come_and_go() && item.counterpart(&wanted, &present).is_none() {
            let text = format!("\n{}\n", &tests[item.span()]);
            replacements.push((rest.len()..rest.len(), text));
        }
    }
    if replacements.is_empty() {
        return None;
    }
    let mut swapped = rest.to_owned();
    for (span, text) in replacements.into_iter().rev() {
        swapped.replace_range(span, &text);
    }
    Some(swapped)
}

/// A module or a function, with its attributes.
struct RustItem<'a, 's> {
    tokens: &'a [SourceToken<'s>],
    /// What is between the brackets of each attribute.
    attributes: Vec<Vec<&'s str>>,
    is_module: bool,
    name: &'s str,
}

fn items<'a, 's>(mut tokens: &'a [SourceToken<'s>]) -> Vec<RustItem<'a, 's>> {
    let mut items = Vec::new();
    while !tokens.is_empty() {
        let (item, rest) = tokens.split_at(item_length(tokens));
        items.extend(RustItem::read(item));
        tokens = rest;
    }
    items
}

fn item_length(tokens: &[SourceToken]) -> usize {
    // An inner attribute belongs to the module, and not to the item after it.
    if text_at(tokens, 0) == "#" && text_at(tokens, 1) == "!" {
        return group_end(tokens, 2);
    }
    let mut index = 0;
    while index < tokens.len() {
        let is_last = matches!(tokens[index].text, ";" | "{");
        index = group_end(tokens, index);
        if is_last {
            break;
        }
    }
    index
}

impl<'a, 's> RustItem<'a, 's> {
    fn read(tokens: &'a [SourceToken<'s>]) -> Option<Self> {
        let mut attributes = Vec::new();
        let mut index = 0;
        while text_at(tokens, index) == "#" {
            let end = group_end(tokens, index + 1);
            let inner = tokens.get(index + 2..end - 1)?;
            attributes.push(inner.iter().map(|token| token.text).collect());
            index = end;
        }
        while is_among(text_at(tokens, index), "pub ( async unsafe const") {
            index = group_end(tokens, index);
        }
        let keyword = text_at(tokens, index);
        is_among(keyword, "mod fn").then(|| Self {
            tokens,
            attributes,
            is_module: keyword == "mod",
            name: text_at(tokens, index + 1),
        })
    }

    fn span(&self) -> Range<usize> {
        self.tokens[0].start..self.tokens[self.tokens.len() - 1].end()
    }

    /// An inline module's tokens from brace to brace.
    fn module_block(&self) -> Option<&'a [SourceToken<'s>]> {
        if !self.is_module || self.tokens.last()?.text != "}" {
            return None;
        }
        let open = self.tokens.iter().position(|token| token.text == "{")?;
        Some(&self.tokens[open..])
    }

    fn module_body(&self) -> Option<Range<usize>> {
        let block = self.module_block()?;
        Some(block.first()?.end()..block.last()?.start)
    }

    fn conditions(&self) -> impl Iterator<Item = &Vec<&'s str>> {
        self.attributes
            .iter()
            .filter(|words| words.first() == Some(&"cfg"))
    }

    fn is_test(&self) -> bool {
        if self.is_module {
            return self.name == "tests" || self.conditions().any(|words| needs_test(words));
        }
        self.attributes.iter().any(|words| {
            let path = words.iter().take_while(|word| **word != "(");
            path.last()
                .is_some_and(|name| is_among(name, TEST_ATTRIBUTES))
        })
    }

    /// A declared module needs its file, which is put back or removed only if it has a test's name.
    fn can_come_and_go(&self) -> bool {
        let is_declaration = self.is_module && self.module_block().is_none();
        self.is_test() && (!is_declaration || is_rust_test_module(self.name))
    }

    fn is_swapped_with(&self, other: &Self) -> bool {
        // The code may use a module of helpers that has stopped being for tests alone.
        let is_shared =
            |item: &Self| item.is_module && !item.is_test() && item.conditions().next().is_none();
        (self.is_test() || other.is_test()) && !is_shared(self) && !is_shared(other)
    }

    /// The same item among `others`. Namesakes, which differ in their `cfg`, pair up in order.
    fn counterpart<'o>(&self, siblings: &[Self], others: &'o [Self]) -> Option<&'o Self> {
        let is_namesake = |item: &&Self| item.name == self.name && item.is_module == self.is_module;
        let mut namesakes = siblings.iter().filter(is_namesake);
        let rank = namesakes.position(|item| item.span() == self.span())?;
        others.iter().filter(is_namesake).nth(rank)
    }
}

/// Whether a `cfg` attribute holds in test builds only.
fn needs_test(words: &[&str]) -> bool {
    match words {
        ["cfg", "(", "test", ..] => true,
        ["cfg", "(", "all", "(", rest @ ..] => {
            let mut depth = 0;
            for word in rest {
                match *word {
                    "(" => depth += 1,
                    ")" => depth -= 1,
                    "test" if depth == 0 => return true,
                    _ => {}
                }
            }
            false
        }
        _ => false,
    }
}
