//! Splits a shell line into its commands, and keeps every word as it was typed.

/// Words of the shell's own that may stand before a command.
const OPENERS: [&str; 9] = [
    "if", "then", "elif", "else", "while", "until", "do", "!", "{",
];
const CLOSERS: [&str; 3] = ["fi", "done", "}"];
/// How agents pass a commit message of several lines.
const QUOTED_TEXT: &str = "\"$(cat ";

#[derive(Debug, Default, PartialEq)]
pub struct Line<'a> {
    pub commands: Vec<Command<'a>>,
    /// It has a loop, a substitution or the like, so its commands do not tell all that it does.
    pub intricate: bool,
    /// It has commands in `( )` or `{ }`, which no pattern allows.
    pub grouped: bool,
}

#[derive(Debug, PartialEq)]
pub struct Command<'a> {
    pub text: &'a str,
    /// With their quotes, up to the first redirection.
    pub words: Vec<&'a str>,
}

impl<'a> Line<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut line = Self::default();
        let mut spans = Vec::new();
        let mut at = 0;
        while let Some(next) = text[at..].chars().next() {
            let rest = &text[at..];
            if rest.starts_with("\\\n") {
                at += 2;
            } else if next == '#' {
                at += rest.find('\n').unwrap_or(rest.len());
            } else if is_separator(rest, ' ') {
                line.grouped |= next == '(';
                line.add(text, &spans);
                spans.clear();
                at += 1;
            } else if next.is_whitespace() {
                at += next.len_utf8();
            } else {
                let word = first_word(rest);
                // What follows is text or patterns, which must not be taken for commands.
                if spans.is_empty() && word == "case" || opens_here_document(word) {
                    line.intricate |= !word.starts_with(QUOTED_TEXT);
                    spans.push((at, text.len()));
                    break;
                }
                line.intricate |= substitutes(word);
                spans.push((at, at + word.len()));
                at += word.len();
            }
        }
        line.add(text, &spans);
        line
    }

    fn add(&mut self, text: &'a str, spans: &[(usize, usize)]) {
        let word = |&(start, end): &(usize, usize)| &text[start..end];
        let openers = spans
            .iter()
            .take_while(|span| OPENERS.contains(&word(span)))
            .count();
        self.grouped |= spans[..openers].iter().any(|span| word(span) == "{");
        let spans = &spans[openers..];
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else {
            return;
        };
        let program = word(first).split_whitespace().next().unwrap_or_default();
        self.intricate |= ["for", "done", ".", "source"].contains(&program);
        if CLOSERS.contains(&program) || ["for", "case"].contains(&program) {
            return;
        }
        let words = spans.iter().map(word);
        self.commands.push(Command {
            text: text[first.0..last.1].trim_end(),
            words: words.take_while(|word| !is_redirection(word)).collect(),
        });
    }
}

fn is_separator(rest: &str, before: char) -> bool {
    let redirects = before == '>' || rest.starts_with("&>");
    rest.starts_with([';', '|', '\n', '(', ')']) || rest.starts_with('&') && !redirects
}

fn first_word(text: &str) -> &str {
    let mut quote = None;
    let mut depth = 0_usize;
    let mut escaped = false;
    let mut before = ' ';
    for (at, letter) in text.char_indices() {
        match (letter, quote) {
            _ if escaped => escaped = false,
            (letter, Some(open)) if letter == open => quote = None,
            (_, Some('\'')) => {}
            ('\\', _) => escaped = true,
            (_, Some(_)) => {}
            ('"' | '\'' | '`', None) => quote = Some(letter),
            ('(', None) if depth > 0 || "$<>".contains(before) => depth += 1,
            (')', None) if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            _ if letter.is_whitespace() || is_separator(&text[at..], before) => return &text[..at],
            _ => {}
        }
        before = letter;
    }
    text
}

fn opens_here_document(word: &str) -> bool {
    let unquoted = word.strip_prefix(QUOTED_TEXT).unwrap_or(word);
    let before_quotes = unquoted.split(['"', '\'']).next().unwrap_or_default();
    before_quotes.contains("<<")
}

fn substitutes(word: &str) -> bool {
    let literal = word.starts_with('\'') && word.ends_with('\'');
    !literal && ["$(", "<(", "`"].iter().any(|mark| word.contains(mark))
}

fn is_redirection(word: &str) -> bool {
    word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '&')
        .starts_with(['<', '>'])
}
