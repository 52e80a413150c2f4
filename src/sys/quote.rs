//! A program's path for a shell that is not known in advance.

use std::path::{MAIN_SEPARATOR, Path};

/// Spells an absolute path so that a POSIX shell and PowerShell both run it.
///
/// PowerShell takes a line that starts with a quote for a string, and needs a `&` before it, which
/// no other shell accepts. A quote that opens after the root, as in `C:/"My tools/ralph.exe"`,
/// means the same to all of them.
pub fn in_any_shell(program: &Path) -> String {
    let path = program.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./:".contains(letter);
    if path.chars().all(is_plain) {
        return path;
    }
    let root_length = path.find('/').map_or(0, |slash| slash + 1);
    let (root, rest) = path.split_at(root_length);
    let mut spelt = format!("{root}\"");
    for letter in rest.chars() {
        // The shells escape these in different ways, but all know single quotes.
        if "$`\\\"“”„".contains(letter) {
            spelt.extend(['"', '\'', letter, '\'', '"']);
        } else {
            spelt.push(letter);
        }
    }
    spelt + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_open_after_the_root_and_only_if_needed() {
        for (path, expected) in [
            ("C:/tools/ralph.exe", "C:/tools/ralph.exe"),
            (
                "C:/O'Brien & co/ralph.exe",
                r#"C:/"O'Brien & co/ralph.exe""#,
            ),
            ("/a$b/ralph", r#"/"a"'$'"b/ralph""#),
        ] {
            assert_eq!(in_any_shell(Path::new(path)), expected);
        }
    }
}
