//! The manual stays true: its commands run, its settings parse and its links lead somewhere.

use std::path::{Path, PathBuf};

use crate::support::Sandbox;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs =
        std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    let read = |path: PathBuf| (path.clone(), std::fs::read_to_string(path).unwrap());
    [Path::new(ROOT).join("README.md")].into_iter().chain(docs).map(read).collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

#[test]
fn the_readmes_session_prints_what_it_shows() {
    let files = [
        ("src/main.py", "pass\n"),
        ("Makefile", "test:\n\ttrue\n"),
        (".gitignore", "node_modules/\n"),
    ];
    let sandbox = Sandbox::repository(&files);
    for file in ["src/main.py", "src/new_feature.py", "node_modules/a.js"] {
        sandbox.write(file, "unsaved\n");
    }
    // Doctor asks the client for its version, and looks for the check's program.
    sandbox
        .sh("for name in claude make; do printf '#!/bin/sh\\necho 2.1.358' >~/bin/$name; done; \
         chmod +x ~/bin/*");
    let readme = &pages()[0].1;
    let mut printed = String::new();
    for line in blocks(readme, "console")[0].lines() {
        match line.strip_prefix("$ ") {
            Some(command) => printed = sandbox.sh(command),
            None => {
                assert!(printed.lines().any(|real| real == line), "{line}\nis not in\n{printed}")
            }
        }
    }
    assert!(printed.starts_with("Tests:"));
}

#[test]
fn the_readmes_install_command_says_what_is_missing_and_what_comes_next() {
    let (sandbox, readme) = (Sandbox::empty(), &pages()[0].1);
    let command = blocks(readme, "sh")[0].lines().next().unwrap();
    sandbox.sh(&format!(
        "cp '{ROOT}/install.sh' .; for tool in dirname mkdir cp; \
         do ln -s $(command -v $tool) ~/bin; done"
    ));
    let install = || {
        crate::support::run(
            sandbox.command("/bin/sh").args(["-c", command]).env("PATH", sandbox.home.join("bin")),
            "",
        )
    };
    install().exits(1).says("Rust is missing");

    // A release build takes minutes, so this cargo installs the binary under test.
    let cargo = format!(
        "#!/bin/sh\n[ $1 != install ] || cp '{}' ~/.cargo/bin\n",
        env!("CARGO_BIN_EXE_tenter")
    );
    sandbox.write("../.cargo/bin/cargo", &cargo);
    sandbox.sh("chmod +x ~/.cargo/bin/cargo");
    install()
        .exits(0)
        .says(".cargo/bin is not on PATH")
        .says("Next, in your project: tenter init")
        .says("Usage: tenter");
}

#[test]
fn every_setting_shown_is_accepted() {
    let mut shown = 0;
    for (path, page) in pages().iter().filter(|(path, _)| !path.ends_with("routine-format.md")) {
        for block in blocks(page, "toml") {
            config::Config::parse(block, path).unwrap();
            shown += 1;
        }
    }
    assert_ne!(shown, 0);
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    for (path, page) in pages() {
        let prose: String = page.split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let text =
                std::fs::read(target).unwrap_or_else(|_| panic!("{link} in {}", path.display()));
            let text = String::from_utf8_lossy(&text);
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(['`', '\'', ','], "")
                    .replace(' ', "-")
            };
            assert!(
                anchor.is_empty()
                    || text.lines().any(|line| line.starts_with('#') && slug(line) == anchor),
                "{link}"
            );
        }
    }
}
