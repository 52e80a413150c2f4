//! Splits shell text into its commands and their words. It expands nothing, and runs nothing.

/// Words of the shell's own that may stand before a command.
const OPENERS: [&str; 9] = [
    "if", "then", "elif", "else", "while", "until", "do", "!", "{",
];
const CLOSERS: [&str; 3] = ["fi", "done", "}"];
/// How agents pass a commit message of several lines.
const QUOTED_TEXT: &str = "\"$(cat ";

#[derive(Debug, Default, PartialEq)]
pub struct ShellLine<'a> {
    pub commands: Vec<SimpleCommand<'a>>,
    /// It has a loop, a substitution or the like, so its commands do not tell all that it does.
    pub intricate: bool,
    /// It has commands in `( )` or `{ }`, which no pattern allows.
    pub grouped: bool,
}

#[derive(Debug, PartialEq)]
pub struct SimpleCommand<'a> {
    pub text: &'a str,
    /// With their quotes, up to the first redirection.
    pub words: Vec<&'a str>,
    /// The words from there on.
    pub redirections: Vec<&'a str>,
}

impl<'a> ShellLine<'a> {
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
                let word = first_word(rest, is_separator);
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
        let mut words: Vec<_> = spans.iter().map(word).collect();
        let redirection = words.iter().position(|word| is_redirection(word));
        let redirections = words.split_off(redirection.unwrap_or(words.len()));
        self.commands.push(SimpleCommand {
            text: text[first.0..last.1].trim_end(),
            words,
            redirections,
        });
    }
}

/// The words of a list of arguments, without their quotes. `;`, `|` and the like part nothing
/// here. None if a quote is left open.
pub fn arguments(text: &str) -> Option<Vec<String>> {
    let mut arguments = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let word = first_word(rest, |_, _| false);
        // A backslash that only continues the line is no argument.
        if word != "\\\n" {
            arguments.push(unquoted(word)?);
        }
        rest = rest[word.len()..].trim_start();
    }
    Some(arguments)
}

/// A word as its program gets it. None if a quote is left open.
///
/// A backslash before a letter, a digit, `.` or `_` stays, since it is one of a Windows path.
pub fn unquoted(word: &str) -> Option<String> {
    let mut plain = String::new();
    let mut quote = None;
    let mut letters = word.chars().peekable();
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            (letter, Some(open)) if letter == open => quote = None,
            ('"' | '\'', None) => quote = Some(letter),
            ('\\', None | Some('"')) => match letters.next_if(|&next| is_escapable(next, quote)) {
                Some('\n') => {}
                escaped => plain.push(escaped.unwrap_or(letter)),
            },
            _ => plain.push(letter),
        }
    }
    quote.is_none().then_some(plain)
}

fn is_escapable(letter: char, quote: Option<char>) -> bool {
    match quote {
        Some(_) => "$`\"\\\n".contains(letter),
        None => !letter.is_alphanumeric() && !"._".contains(letter),
    }
}

fn is_separator(rest: &str, before: char) -> bool {
    let redirects = before == '>' || rest.starts_with("&>");
    rest.starts_with([';', '|', '\n', '(', ')']) || rest.starts_with('&') && !redirects
}

/// It ends at white space, or where `is_separator` says so of the rest and the letter before it.
fn first_word(text: &str, is_separator: fn(&str, char) -> bool) -> &str {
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_command_has_its_words_and_its_redirections_as_they_were_typed() {
        let line = ShellLine::read("cd web&&./app 'a;b' < in.txt 2>&1");
        let expected = SimpleCommand {
            text: "./app 'a;b' < in.txt 2>&1",
            words: vec!["./app", "'a;b'"],
            redirections: vec!["<", "in.txt", "2>&1"],
        };
        assert_eq!(line.commands[1..], [expected]);
    }

    #[test]
    fn arguments_lose_their_quotes_and_keep_their_punctuation() {
        let text = "--allow Bash(ls:*) \\\n a\\ b '' \"c \\\"d\\\" \\e\" tests\\a.py";
        let expected = [
            "--allow",
            "Bash(ls:*)",
            "a b",
            "",
            r#"c "d" \e"#,
            r"tests\a.py",
        ];
        assert_eq!(arguments(text).unwrap(), expected);
    }

    #[test]
    fn an_open_quote_gives_no_arguments() {
        assert_eq!(arguments("a 'b c"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn quoted_arguments_read_back(words in prop::collection::vec(r#"[a é'"\\$`()<;#\n]{0,8}"#, 0..4)) {
            let by_shlex = shlex::try_join(words.iter().map(String::as_str)).unwrap();
            prop_assert_eq!(&arguments(&by_shlex).unwrap(), &words);
            let ours: Vec<_> = words.iter().map(|word| crate::text::shell_word(word)).collect();
            prop_assert_eq!(&arguments(&ours.join(" ")).unwrap(), &words);
        }
    }
}
