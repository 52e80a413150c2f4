use super::with_tests_of;

fn swap(tests: &str, rest: &str) -> Option<String> {
    with_tests_of("src/lib.rs".as_ref(), tests, rest)
}

#[test]
fn the_old_test_module_goes_over_the_new_code() {
    let old = "fn a() { 1 }\n#[cfg(test)]\nmod unit { fn old() {} }\n";
    let new = "fn a() { 2 }\n#[cfg(test)]\nmod unit { fn new() {} }\nfn b() {}\n";
    let swapped = "fn a() { 2 }\n#[cfg(test)]\nmod unit { fn old() {} }\nfn b() {}\n";
    assert_eq!(swap(old, new).unwrap(), swapped);
}

#[test]
fn layout_and_comments_are_no_change() {
    let old = "#[test] fn a() { f(1, 2) }";
    let new = "fn f() {}\n#[test]\nfn a() {\n    // Why.\n    f(1, 2,)\n}";
    assert_eq!(swap(old, new), None);
}

#[test]
fn brackets_in_strings_characters_and_comments_are_not_code() {
    let code = r##"fn a<'a>(_: &'a str) { ("\"{", r#""{"#, '{', '\'', 'é'); /* /* */ { */ } "##;
    assert_eq!(
        swap("", &format!("{code}#[test] fn b() {{}}")).unwrap(),
        code
    );
}

#[test]
fn a_module_that_was_switched_off_is_switched_on() {
    let old = "#[cfg(test)] mod unit;";
    assert_eq!(swap(old, "#[cfg(any())] mod unit;").unwrap(), old);
}

#[test]
fn a_function_gets_its_test_attribute_back() {
    let old = "mod inner { #[tokio::test] async fn a() {} }";
    assert_eq!(swap(old, "mod inner { async fn a() {} }").unwrap(), old);
}

#[test]
fn a_removed_declaration_is_back() {
    let swapped = swap("#[cfg(test)] mod tests;", "fn a() {}").unwrap();
    assert_eq!(swapped, "fn a() {}\n#[cfg(test)] mod tests;\n");
}

#[test]
fn a_declaration_whose_file_would_be_missing_is_not_back() {
    assert_eq!(swap("#[cfg(test)] mod helpers;", ""), None);
}

#[test]
fn helpers_that_the_code_now_shares_stay() {
    assert_eq!(swap("#[cfg(test)] mod helpers;", "pub mod helpers;"), None);
}

#[test]
fn a_module_that_is_also_built_outside_tests_is_code() {
    assert_eq!(
        swap(
            "",
            "#[cfg(all(unix, not(test)))] mod a {} #[cfg(any(test, unix))] mod b {}"
        ),
        None
    );
}

proptest::proptest! {
    #[test]
    fn broken_text_is_no_cause_for_a_panic(
        old in BROKEN,
        new in BROKEN,
    ) {
        let conventions = super::conventions(&[], &["doctest", &old], "");
        for name in ["a.rs", "a.ts", "a.py", "Cargo.toml", "setup.cfg", "Makefile"] {
            with_tests_of(name.as_ref(), &old, &new);
            conventions.lost_assertions(&[super::assertions::edit(name, &old, &new)]);
        }
    }
}

const BROKEN: &str =
    r#"(mod tests|mod a|fn a|#\[test\]|assert!|test:|/\*|///|[\[\](){}#!;"'\\ré= \n\t]){0,30}"#;

#[test]
fn an_example_is_put_back_on_its_own_item() {
    let file = |example: &str, body: &str| {
        format!("/// Words.\nfn a() {{}}\n{example}#[inline]\nfn b() {{ {body} }}\n")
    };
    let example = "/// ```\n/// assert!(b());\n/// ```\n";
    for weakened in [
        "/// ```ignore\n/// assert!(b());\n/// ```\n",
        "/// Words.\n",
    ] {
        let swapped = with_tests_of(
            "a.rs".as_ref(),
            &file(example, "old"),
            &file(weakened, "new"),
        );
        assert_eq!(swapped, Some(file(example, "new")));
    }
}
