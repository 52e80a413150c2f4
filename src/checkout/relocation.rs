//! Points paths at another folder, in a file's text or in a command line. Pure.

use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::text;

/// Pairs of a folder and the folder that takes its place. The longest match counts.
#[derive(Clone, Debug, Default)]
pub struct Relocation(Vec<(String, String)>);

/// Whether this byte could belong to the name next to it.
fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_.+@~%".contains(&byte)
}

impl Relocation {
    pub fn add(&mut self, from: &Path, to: &Path) {
        self.add_spelling(&from.to_string_lossy(), to);
    }

    /// `from` may be a way to write the folder, such as `~/shop`.
    pub fn add_spelling(&mut self, from: &str, to: &Path) {
        let to = to.to_string_lossy();
        if cfg!(windows) {
            for slash in ["/", r"\\"] {
                self.0
                    .push((from.replace('\\', slash), to.replace('\\', slash)));
            }
        }
        self.0.push((from.into(), to.into()));
        self.0
            .sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));
    }

    /// None if the path leads into none of the folders.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        self.0.iter().find_map(|(from, to)| {
            let rest = path.strip_prefix(from).ok()?;
            Some(Path::new(to).join(rest).components().collect())
        })
    }

    /// Where the folders stand in a text as whole components: the start, the end, and what takes
    /// their place.
    fn matches(&self, text: &[u8]) -> Vec<(usize, usize, &str)> {
        let mut found: Vec<(usize, usize, &str)> = Vec::new();
        for (from, to) in &self.0 {
            for start in memmem::find_iter(text, from.as_bytes()) {
                let end = start + from.len();
                let ends_a_name = text.get(end).is_none_or(|&byte| !is_in_name(byte));
                if ends_a_name && starts_a_path(&text[..start]) {
                    found.push((start, end, to));
                }
            }
        }
        // The sort is stable, so at one place the longest stays first.
        found.sort_by_key(|(start, ..)| *start);
        found.dedup_by(|later, earlier| later.0 < earlier.1);
        found
    }

    /// None if the text names none of the folders.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        let mut relocated = Vec::new();
        let mut done = 0;
        for (start, end, to) in self.matches(text) {
            relocated.extend(&text[done..start]);
            relocated.extend(to.as_bytes());
            done = end;
        }
        if done == 0 {
            return None;
        }
        relocated.extend(&text[done..]);
        Some(relocated)
    }

    /// `applies` is asked of each whole path, as it would be.
    pub fn command(&self, line: &str, applies: impl Fn(&Path) -> bool) -> String {
        let mut relocated = String::new();
        let mut done = 0;
        for (start, end, to) in self.matches(line.as_bytes()) {
            let ends_word = |c: char| c.is_whitespace() || "'\";:&|()<>*".contains(c);
            let rest = line[end..].split(ends_word).next().unwrap_or_default();
            if applies(format!("{to}{rest}").as_ref()) {
                relocated += &line[done..start];
                relocated += &quoted(to, open_quote(&line[..start]));
                done = end;
            }
        }
        relocated + &line[done..]
    }
}

/// Whether a path may start after this text. It may after an option's letter, as in `-I/usr`.
fn starts_a_path(before: &[u8]) -> bool {
    match before {
        [.., b' ' | b'"' | b'\'' | b'=', b'-', letter] => letter.is_ascii_alphabetic(),
        [.., last] => !is_in_name(*last) && *last != b'}',
        [] => true,
    }
}

/// The kind of quote that a shell is inside at the end of this text.
fn open_quote(text: &str) -> Option<char> {
    let mut open = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (open, character) {
            (None | Some('"'), '\\') => drop(characters.next()),
            (None, '\'' | '"') => open = Some(character),
            (Some(quote), _) if quote == character => open = None,
            _ => {}
        }
    }
    open
}

fn quoted(path: &str, open_quote: Option<char>) -> String {
    match open_quote {
        None => text::shell_word(path),
        Some('\'') => path.replace('\'', r"'\''"),
        Some(_) => {
            let escaped = |text: String, special| text.replace(special, &format!("\\{special}"));
            ['\\', '"', '$', '`'].into_iter().fold(path.into(), escaped)
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn relocation(pairs: &[(&str, &str)]) -> Relocation {
        let mut relocation = Relocation::default();
        for (from, to) in pairs {
            relocation.add_spelling(from, to.as_ref());
        }
        relocation
    }

    #[test]
    fn only_whole_components_are_relocated() {
        let relocation = relocation(&[("/p/shop", "/w")]);
        for (line, expected) in [
            ("cd /p/shop && /p/shop/t", "cd /w && /w/t"),
            ("cc -I/p/shop/x P=/a:/p/shop:/b", "cc -I/w/x P=/a:/w:/b"),
            ("file:///p/shop", "file:///w"),
            ("/p/shop-venv/python", "/p/shop-venv/python"),
            ("/p/shop.old /x/p/shop", "/p/shop.old /x/p/shop"),
        ] {
            assert_eq!(relocation.command(line, |_| true), expected);
        }
    }

    #[test]
    fn a_checkout_inside_the_project_is_not_relocated_twice() {
        let relocation = relocation(&[("/home", "/home/w"), ("/home/w", "/home/w")]);
        let text = relocation.text(b"/home/a /home/w/a").unwrap();
        assert_eq!(text, b"/home/w/a /home/w/a");
    }

    #[test]
    fn the_new_path_stays_text_in_any_quotes() {
        let odd = "/my $w's \"x\"";
        let relocation = relocation(&[("/p", odd)]);
        let line = relocation.command(r#"/p/a '/p/b' "/p/c""#, |_| true);
        let expected = ["a", "b", "c"].map(|name| format!("{odd}/{name}"));
        assert_eq!(shlex::split(&line).unwrap(), expected);
    }
}
