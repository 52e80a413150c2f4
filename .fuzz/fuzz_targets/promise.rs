#![no_main]

use ralph::judge::lessons;
use ralph::judge::promise::{self, Said};
use ralph::text;

libfuzzer_sys::fuzz_target!(|message: &str| {
    let read = |message: &str| promise::read(message, &["DONE".into()], Some("BLOCKED"));
    assert!(
        read(message) != Said::Done
            || message
                .replace(char::is_whitespace, "")
                .contains("<promise>DONE</promise>")
    );
    // What ralph quotes in a prompt never counts, however it is echoed.
    assert!(matches!(
        read(&text::quoted(message)),
        Said::Nothing | Said::NearMiss
    ));
    promise::without_echo(message, message);
    lessons::add(message, &lessons::stated(message));
});
