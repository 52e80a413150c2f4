//! Maven and Gradle. A project's own wrapper comes before the machine's program.

use super::FolderKind::Cache;
use super::{Commands, Folder, Manager, Sign, ToolFolder, Toolchain};

const GRADLE_FILES: &str = "build.gradle build.gradle.kts settings.gradle settings.gradle.kts";
const BUILD_FILES: &str = "pom.xml build.sbt project.clj build.gradle build.gradle.kts";

pub const MAVEN: Toolchain = Toolchain {
    name: "Maven",
    manifests: "pom.xml",
    sources: "java kt scala",
    managers: &[maven("./mvnw"), maven("mvn")],
    settings: ".m2/settings.xml",
    folders: &[ToolFolder::new(
        "target build",
        Sign::Beside(BUILD_FILES),
        Cache,
    )],
    commands: |folder| {
        let test = format!("{} -B verify", program(folder, "mvnw", "mvn"));
        folder.has("pom.xml").then(|| Commands::testing(test))
    },
    ..Toolchain::PLAIN
};

pub const GRADLE: Toolchain = Toolchain {
    name: "Gradle",
    manifests: GRADLE_FILES,
    managers: &[gradle("./gradlew"), gradle("gradle")],
    settings: ".gradle/gradle.properties",
    folders: &[ToolFolder::new(".gradle", Sign::Name, Cache)],
    commands: |folder| {
        let test = format!("{} check", program(folder, "gradlew", "gradle"));
        folder.has(GRADLE_FILES).then(|| Commands::testing(test))
    },
    ..Toolchain::PLAIN
};

const fn maven(name: &'static str) -> Manager {
    Manager {
        installs: &["dependency:resolve"],
        subcommands: &["compile", "test", "verify", "spotless:apply"],
        cache: Some(r#"echo "$HOME/.m2/repository""#),
        ..Manager::new(name, "")
    }
}

const fn gradle(name: &'static str) -> Manager {
    Manager {
        installs: &["testClasses"],
        subcommands: &["build", "test", "check", "spotlessApply"],
        // Not the folder above them, whose scripts every build runs.
        cache: Some(
            r#"for it in caches daemon native wrapper workers .tmp; do
                echo "${GRADLE_USER_HOME:-$HOME/.gradle}/$it"
            done"#,
        ),
        ..Manager::new(name, "")
    }
}

fn program(folder: &Folder, wrapper: &str, installed: &str) -> String {
    if !folder.has(wrapper) {
        installed.into()
    } else if cfg!(windows) {
        format!(r".\{wrapper}")
    } else {
        format!("./{wrapper}")
    }
}
