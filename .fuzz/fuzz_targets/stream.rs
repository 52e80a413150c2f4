#![no_main]

use std::path::Path;

use ralph::agent::{self, Answer, Exit, Request, Role};
use ralph::choice::AgentName;
use ralph::settings::Settings;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for &name in AgentName::all() {
        let whole = answer(name, bytes, usize::MAX);
        // Where the pipe happens to split the bytes makes no difference.
        assert_eq!(whole, answer(name, bytes, 7), "{name}");
        assert!(whole.spend.charged() >= 0.0, "{name}");
    }
});

fn answer(name: AgentName, output: &[u8], piece_size: usize) -> Answer {
    let settings = Settings {
        promises: vec!["DONE".into()],
        ..Settings::default()
    };
    let nowhere = Path::new("/nonexistent");
    let request = Request {
        role: Role::worker(&[]),
        prompt: "",
        resume: None,
        model: None,
        budget: None,
        dir: nowhere,
        env: &[],
        output_stem: nowhere,
        settings: &settings,
    };
    let mut decoder = agent::named(name, &settings.run).decoder(request);
    for piece in output.chunks(piece_size) {
        decoder.feed(piece, Default::default());
    }
    decoder.feed_stderr(output, Default::default());
    decoder.finish(Exit {
        code: Some(0),
        stderr: String::from_utf8_lossy(output).into(),
        ended_for: None,
        at: Default::default(),
    })
}
