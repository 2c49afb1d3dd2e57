//! Checkpoints before destructive commands, and `tenter undo`.

use super::busy_project;

#[test]
fn undo_brings_back_content_modes_and_symlinks_and_can_itself_be_undone() {
    let sandbox = busy_project();
    sandbox.sh("chmod 750 src/new_feature.py && ln -s main.py src/link");
    let told = sandbox.judge("rm -rf src").to_agent();
    let id = sandbox.tenter(&["undo", "--json"]).json()[0]["id"].as_str().unwrap().to_owned();
    assert!(told.contains(&format!("`tenter undo {id}`")), "{told}");
    sandbox.sh("rm -r src && mkdir src && echo newer > src/main.py");
    sandbox.tenter(&["undo"]).says("rm -rf src");
    sandbox.tenter(&["undo", &id[..5]]).exits(0).says("src/main.py");
    assert_eq!(sandbox.read("src/link"), "unsaved\n");
    assert!(
        sandbox.path("src/link").is_symlink()
            && sandbox.sh("ls -l src/new_feature.py").starts_with("-rwxr-x---")
    );
    sandbox.tenter(&["undo", "last"]).exits(0);
    assert_eq!(sandbox.read("src/main.py"), "newer\n");
    sandbox.tenter(&["undo", "nonsense"]).exits(2);
}

#[test]
fn a_copy_is_kept_whenever_the_command_may_go_on() {
    let sandbox = busy_project();
    sandbox.write(".claude/tenter.toml", "[guard.rules]\ndiscard-changes = 'off'");
    sandbox.decides(&[
        ("rm -rf dist", ""),
        ("rm -rf ~", "deny"),
        ("git clean -fdX", ""),
        ("rm -rf \"$SOMEWHERE\"", "ask"),
    ]);
    let saved = sandbox.tenter(&["undo", "--json"]).json();
    assert_eq!(saved.as_array().unwrap().len(), 2, "{saved:#}");
    assert!(saved[0]["files"].as_array().unwrap().contains(&"notes/todo.md".into()), "{saved:#}");
    assert_eq!(saved[1]["files"], serde_json::json!([".env", "data/app.sqlite", "docs-link"]));
}

#[test]
fn the_question_says_when_the_files_are_too_large_to_save() {
    let sandbox = busy_project();
    std::fs::File::create(sandbox.path("notes/video.mp4")).unwrap().set_len(200 << 20).unwrap();
    let told = sandbox.judge("rm -rf notes").to_agent();
    assert!(told.contains("cannot be undone: the files are too large to save"), "{told}");
}
