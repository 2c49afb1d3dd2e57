//! The checks of Rust, Go and the JVM, whose build tools have one way to run them.

use config::CheckKind;
use config::CheckKind::{Lint, Test};

use super::folder::Folder;

/// The first row whose files are all there gives the command.
const JVM: [(&[&str], &str); 7] = [
    (&["pom.xml", "mvnw"], "./mvnw -B test"),
    (&["pom.xml"], "mvn -B test"),
    (&["gradlew"], "./gradlew test"),
    (&["build.gradle"], "gradle test"),
    (&["build.gradle.kts"], "gradle test"),
    (&["settings.gradle"], "gradle test"),
    (&["settings.gradle.kts"], "gradle test"),
];

pub fn cargo(folder: &Folder) -> Vec<(CheckKind, String)> {
    if !folder.has("Cargo.toml") {
        return Vec::new();
    }
    let manifest = folder.read("Cargo.toml");
    let all = if manifest.contains("[workspace") { " --workspace" } else { "" };
    let mut checks = vec![(Test, format!("cargo test{all}"))];
    if manifest.contains("lints.clippy") || folder.has("clippy.toml") || folder.has(".clippy.toml")
    {
        checks.push((Lint, format!("cargo clippy{all} --all-targets -- -D warnings")));
    }
    checks
}

pub fn go(folder: &Folder) -> Vec<(CheckKind, String)> {
    if !folder.has("go.mod") {
        return Vec::new();
    }
    vec![(Test, "go test ./...".into()), (Lint, "go vet ./...".into())]
}

pub fn jvm(folder: &Folder) -> Vec<(CheckKind, String)> {
    match JVM.into_iter().find(|(files, _)| files.iter().all(|file| folder.has(file))) {
        Some((_, run)) => vec![(Test, run.into())],
        None => Vec::new(),
    }
}
