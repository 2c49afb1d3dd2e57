//! Where `tenter` puts a report.

use std::os::unix::fs::PermissionsExt;

use crate::support::{Sandbox, run};

#[test]
fn the_page_is_private_even_in_place_of_a_file_that_was_not() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.sh("echo old >page.html; chmod 666 page.html; ln page.html other-name");
    sandbox.tenter(&["report", "--html", "page.html"]).exits(0).says("my app/page.html");
    let mode = sandbox.path("page.html").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    assert!(sandbox.read("page.html").starts_with("<!doctype html>"));
    assert_eq!(sandbox.read("other-name"), "old\n");
}

#[test]
fn the_page_neither_follows_a_link_nor_replaces_what_is_no_file() {
    let sandbox = Sandbox::with_answer("42");
    sandbox.sh("ln -s answer.txt link; ln -s nowhere dangling; mkfifo pipe; mkdir folder");
    for name in ["link", "dangling", "pipe", "folder"] {
        sandbox.tenter(&["report", "--html", name]).exits(2).says("name another file");
    }
    sandbox.sh("test -L link; test ! -e nowhere; test -p pipe; test $(cat answer.txt) = 42");
}

#[test]
fn a_check_adds_to_the_job_summary_whether_it_passes_or_fails() {
    for (answer, code, result) in [("42", 0, "**Passed:**"), ("41", 1, "**Failed:**")] {
        for arguments in [&["check"][..], &["check", "--base", "main"]] {
            let sandbox = Sandbox::with_answer("42");
            sandbox.sh(&format!(
                "git switch -qc topic; echo {answer} >answer.txt; echo new >new.txt; git add -A; \
                 git commit -qm Answer; printf earlier >~/summary"
            ));
            let check = |summary: &str| {
                let mut command = sandbox.command("tenter");
                command.args(arguments).env("GITHUB_STEP_SUMMARY", sandbox.home.join(summary));
                run(&mut command, "").exits(code)
            };
            check("summary");
            let summary = sandbox.read("../summary");
            assert!(summary.starts_with("earlier\n\n#") && summary.contains(result), "{summary}");
            check("no/such/folder").says("the job summary has no report");
        }
    }
}
