//! Cuts source into tokens, so that a bracket in a string or a comment is not taken for code.

#[derive(Clone, Copy, PartialEq)]
pub enum LanguageSyntax {
    Rust,
    JavaScript,
}

#[derive(Clone, Copy)]
pub struct SourceToken<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl SourceToken<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    fn is_comment(&self) -> bool {
        self.text.starts_with("//") || self.text.starts_with("/*")
    }
}

pub fn code(source: &str, syntax: LanguageSyntax) -> Vec<SourceToken<'_>> {
    let mut tokens = Vec::new();
    let mut rest = source.trim_start();
    while !rest.is_empty() {
        let (text, after) = rest.split_at(token_length(rest, syntax));
        let start = source.len() - rest.len();
        tokens.push(SourceToken { text, start });
        rest = after.trim_start();
    }
    tokens.retain(|token| !token.is_comment());
    tokens
}

/// The index after the bracket that closes the one at `open`, or the end if none does.
pub fn group_end(tokens: &[SourceToken], open: usize) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return index + 1;
        }
    }
    tokens.len()
}

/// The text of the token at this index, or nothing beyond the end.
pub fn text_at<'a>(tokens: &[SourceToken<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

/// The same for two pieces of code that differ only as a formatter would make them.
pub fn fingerprint(tokens: &[SourceToken]) -> String {
    let mut kept = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let is_last = matches!(text_at(tokens, index + 1), ")" | "]" | "}");
        if token.text != "," || !is_last {
            kept.push(token.text);
        }
    }
    kept.join(" ")
}

fn token_length(rest: &str, syntax: LanguageSyntax) -> usize {
    if rest.starts_with("//") {
        return rest.find('\n').unwrap_or(rest.len());
    }
    if rest.starts_with("/*") {
        return block_comment_length(rest, syntax);
    }
    if syntax == LanguageSyntax::Rust
        && let Some(length) = raw_string_length(rest)
    {
        return length;
    }
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    match rest.chars().next().unwrap_or_default() {
        '"' => quoted_length(rest),
        '\'' | '`' if syntax == LanguageSyntax::JavaScript => quoted_length(rest),
        '\'' if is_character(rest) => quoted_length(rest),
        first if is_word(first) => rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()),
        first => first.len_utf8(),
    }
}

/// A lifetime starts with the same mark.
fn is_character(rest: &str) -> bool {
    rest.starts_with("'\\") || rest.chars().nth(2) == Some('\'')
}

/// The length of a string that starts with its quote, and may hold escapes.
fn quoted_length(rest: &str) -> usize {
    let bytes = rest.as_bytes();
    let mut index = 1;
    while index < bytes.len() {
        if bytes[index] == bytes[0] {
            return index + 1;
        }
        index += if bytes[index] == b'\\' { 2 } else { 1 };
    }
    rest.len()
}

fn raw_string_length(rest: &str) -> Option<usize> {
    let marked = rest
        .strip_prefix(['b', 'c'])
        .unwrap_or(rest)
        .strip_prefix('r')?;
    let quoted = marked.trim_start_matches('#');
    let body = quoted.strip_prefix('"')?;
    let closer = format!("\"{}", "#".repeat(marked.len() - quoted.len()));
    let after = body.split_once(&closer).map_or("", |(_, after)| after);
    Some(rest.len() - after.len())
}

fn block_comment_length(rest: &str, syntax: LanguageSyntax) -> usize {
    let mut depth = 1;
    let mut index = 2;
    while index < rest.len() && depth > 0 {
        match rest.as_bytes()[index..] {
            [b'/', b'*', ..] if syntax == LanguageSyntax::Rust => {
                depth += 1;
                index += 2;
            }
            [b'*', b'/', ..] => {
                depth -= 1;
                index += 2;
            }
            _ => index += 1,
        }
    }
    index
}
