#![no_main]

use ralph::settings::Options;
use ralph::settings::config::{ConfigFile, ConfigFiles, ConfigPurpose, Given, Owner};
use ralph::settings::permissions::PermissionMode;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = ConfigFile::parse(text, "ralph.toml", Owner::User);
    let Ok(project) = ConfigFile::parse(text, "ralph.toml", Owner::Project { elsewhere: "" })
    else {
        return;
    };
    let files = ConfigFiles {
        project,
        inside: "src".into(),
        ..ConfigFiles::default()
    };
    let nothing: Given<Options> = ralph::settings::typed::arguments("").unwrap();
    // A file that was read can always be merged, and sets nothing that is the user's alone.
    let configured = files.complete(&nothing, ConfigPurpose::Run { prompted: false });
    let configured = configured.unwrap();
    let run = &configured.run;
    assert!(configured.options.notify.is_none());
    assert!(!run.extra_usage);
    assert!(run.agent.is_none() && run.holdout.is_none() && run.claude_args.is_empty());
    assert!(!matches!(
        run.permissions.permissions,
        Some(PermissionMode::Auto | PermissionMode::All)
    ));
});
