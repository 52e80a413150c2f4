#![no_main]

use ralph::control::Resume;
use ralph::settings::typed::{self, Typed};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = typed::arguments::<Resume>(text);
    // A limit is read, refused or pointed out. It never vanishes.
    if let Ok(Typed::Loop { settings, warning }) = typed::read(&format!("{text} --max-tokens 7")) {
        let as_value = format!("{settings:?}").contains("--max-tokens");
        assert!(settings.limits.max_tokens == Some(7) || warning.is_some() || as_value);
    }
});
