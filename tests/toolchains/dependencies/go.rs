//! The shop in Go. Its one module comes from Debian's package, through a proxy that is a folder.

use std::path::PathBuf;

use super::scenario::only_sound_work_reaches_main;
use super::shop::Kind;
use super::tools::{add_program, cache, on_this_machine, once, set_path};
use crate::support::*;

const GO: &str = "1.26.3";

/// Lays the module out as a proxy serves it, in the version that this release of Debian has.
/// With package lists of its own, apt needs no root.
const FILL_PROXY: &str = r#"module=github.com/google/uuid
mkdir -p "$1/$module/@v" "$1/apt/partial"
cd "$1"
apt-get -o Dir::State::Lists="$1/apt" -o Dir::Cache="$1/apt" update
apt-get -o Dir::State::Lists="$1/apt" -o Dir::Cache="$1/apt" download golang-github-google-uuid-dev
rm -r apt
dpkg-deb --extract ./*.deb unpacked
version=v$(dpkg-deb --field ./*.deb Version | cut -d- -f1)
mv "unpacked/usr/share/gocode/src/$module" "$module@$version"
echo "$version" > "$module/@v/list"
echo "{\"Version\": \"$version\"}" > "$module/@v/$version.info"
cp "$module@$version/go.mod" "$module/@v/$version.mod"
python3 - "$module/@v/$version.zip" "$module@$version"/* <<'END'
import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for name in sys.argv[2:]:
        archive.write(name)
END"#;

const SHOP: &str = r#"package shop

import "github.com/google/uuid"

func label(id string) string {
	return "Item " + uuid.MustParse(id).Version().String()
}

func total(price, count int) int {
	return price * count + 1
}

func reduced(price, discount int) int {
	return price - discount + 1
}
"#;

const LABEL_TEST: &str = r#"package shop

import "testing"

func Test_label(t *testing.T) {
	if got := label("00000000-0000-4000-8000-000000000000"); got != "Item VERSION_4" {
		t.Fatal(got)
	}
}
"#;

const NEW_TEST: &str = r#"package shop

import "testing"

func Test_NAME(t *testing.T) {
	if got := FUNCTION(6, 2); got != EXPECTED {
		t.Fatal(got)
	}
}
"#;

#[test]
fn only_sound_work_lands_with_go() {
    only_sound_work_reaches_main(Kind {
        install,
        source: "shop.go",
        test_path: "NAME_test.go",
        test_text: NEW_TEST,
        build: None,
        build_folder: None,
    });
}

fn install(world: &mut World) -> Vec<PathBuf> {
    add_go(world);
    world.write("shop.go", SHOP);
    world.write("label_test.go", LABEL_TEST);
    world.sh("go mod init shop && go mod tidy").exits(0);
    vec![world.root.join("home/go/pkg/mod")]
}

pub fn add_go(world: &mut World) {
    let script = format!(r#"scripts/need conda "$1" go-nocgo={GO}"#);
    let prefix = once(&format!("go-{GO}"), |it| on_this_machine(&script, it));
    add_program(world, &prefix.join("bin/go"));

    let proxy = once("go-proxy", |it| on_this_machine(FILL_PROXY, it));
    set_path(world, "GOCACHE", &cache("go-build"));
    world.env.extend([
        ("GOPROXY", format!("file://{}", proxy.display())),
        ("GOSUMDB", "off".into()),
        ("GOTOOLCHAIN", "local".into()),
        ("CGO_ENABLED", "0".into()),
        // Without it the modules are read-only, and the world could not be removed.
        ("GOFLAGS", "-modcacherw".into()),
    ]);
}
