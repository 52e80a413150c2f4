#![no_main]

use ralph::agent::claude::stream::Stream;
use ralph::agent::{Decoder, Exit};
use ralph::settings::Settings;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let settings = Settings {
        promises: vec!["DONE".into()],
        ..Settings::default()
    };
    // Where the pipe happens to split the bytes makes no difference.
    let [whole, pieces] = [usize::MAX, 7].map(|size| {
        let mut stream = Box::new(Stream::new(&settings));
        for piece in bytes.chunks(size) {
            stream.feed(piece, Default::default());
        }
        stream.finish(Exit {
            code: Some(0),
            stderr: String::new(),
            ended_for: None,
            at: Default::default(),
        })
    });
    assert_eq!(whole, pieces);
    assert!(whole.spend.charged() >= 0.0);
});
