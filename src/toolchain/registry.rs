//! Reads which hosts packages come from, and whether a sandbox could be let through to them. Pure.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::sync::LazyLock;

use regex::Regex;

pub type Hosts = BTreeSet<String>;

/// An address, up to the end of its host. One that git fetches is left out: its host takes pushes.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let address = r"(git\+)?https?://(?:[^\s/@]*@)?([A-Za-z0-9][A-Za-z0-9.-]*)";
    Regex::new(address).expect("it is valid")
});

/// The words of a lock file's lines that say where a package is. Others name home pages and funds.
const LOCATIONS: [&str; 6] = [
    "resolved",
    "tarball",
    "url = ",
    "registry = ",
    "index-url",
    "-i ",
];

/// The hosts of all addresses in what a tool has printed.
pub fn hosts(answer: &str) -> Hosts {
    let addresses = ADDRESS.captures_iter(answer);
    let downloads = addresses.filter(|address| address.get(1).is_none());
    downloads.map(|address| address[2].to_lowercase()).collect()
}

pub fn hosts_of_lock(lock: &str) -> Hosts {
    let says_where = |line: &&str| {
        !line.trim_start().starts_with('#') && LOCATIONS.iter().any(|word| line.contains(word))
    };
    lock.lines().filter(says_where).flat_map(hosts).collect()
}

/// A sandbox has a network of its own, and passes no request for such a host to its proxy.
pub fn is_local(host: &str) -> bool {
    let is_near = |it: Ipv4Addr| it.is_loopback() || it.is_private() || it.is_link_local();
    host == "localhost" || host.parse().is_ok_and(is_near)
}

/// Whether a package manager's settings have a token or a password in them.
pub fn holds_login(settings: &str) -> bool {
    static LOGIN: LazyLock<Regex> = LazyLock::new(|| {
        let login =
            r"(?im)^[^#;\n]*(_auth|npmAuth|token|password|apikey|://[^\s/@]+@|BUNDLE_\w+: .\w+:)";
        Regex::new(login).expect("it is valid")
    });
    LOGIN.is_match(settings)
}

/// Whether downloads from the host need what is in a hidden file. A line that starts with `//` is
/// what `npm login` writes, and is only for publishing unless the project itself names the host.
pub fn needs_hidden(host: &str, hidden: &str, projects_settings: &str) -> bool {
    let mut mentions = hidden.lines().filter(|line| line.contains(host));
    let is_named = projects_settings.contains(host);
    (is_named && holds_login(projects_settings))
        || mentions.any(|line| is_named || !line.starts_with("//"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_file_gives_the_hosts_of_downloads_and_no_others() {
        let lock = r#"
            "resolved": "https://me:secret@Mirror.example:8443/a.tgz",
            "resolved": "git+https://forge.example/a.git",
            "url": "https://funds.example/a"
            sdist = { url = "https://files.example/a.tar.gz" }
            # --index-url https://old.example/simple
        "#;
        assert_eq!(
            Vec::from_iter(hosts_of_lock(lock)),
            ["files.example", "mirror.example"]
        );
    }

    #[test]
    fn a_login_for_publishing_is_not_needed_to_install() {
        let login = "//usual.example/:_authToken=abc\n";
        assert!(holds_login(login));
        assert!(!needs_hidden("usual.example", login, ""));
    }

    #[test]
    fn a_mirror_needs_the_hidden_file_that_names_it_or_has_its_login() {
        let login = "//own.example/:_authToken=abc\n";
        let mirror = "registry=https://own.example/\n";
        assert!(needs_hidden("own.example", &format!("{mirror}{login}"), ""));
        assert!(needs_hidden("own.example", login, mirror));
        assert!(needs_hidden(
            "own.example",
            "machine own.example login me",
            ""
        ));
        assert!(!needs_hidden("own.example", "", mirror));
    }
}
