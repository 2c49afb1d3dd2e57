//! The kinds of file that are kept, and how they come back.

use tenterhooks_timeline::{Cause, Entry, LARGEST_COPY, Reach, Reason};

use crate::scratch::Scratch;

fn names(entry: &Entry) -> Vec<String> {
    entry.files.iter().map(|change| change.name.to_string()).collect()
}

/// A command that makes a file of this size without writing it.
fn sparse(name: &str, size: u64) -> String {
    format!("dd if=/dev/null of={name} bs=1 seek={size}")
}

#[test]
fn a_folder_that_is_no_repository_is_kept() {
    let folder = Scratch::new("mkdir -p a/b empty; echo 1 >a/b/c; ln -s a/b link; echo 2 >d");
    folder.comes_back("rm -r a empty link; echo 3 >d; mkdir -p new/er; echo 4 >new/er/e");
    folder.comes_back("git init -q .; git add .; git commit -qm 1");
    assert!(!folder.root.join(".git").exists());
}

#[test]
fn ignored_files_are_kept_unless_they_can_be_rebuilt() {
    let repo = Scratch::committed(
        "printf '.env\\n*.db\\noutput\\ntarget\\nnode_modules\\nenv\\n' >.gitignore
        mkdir output; echo k >.env; echo rows >dev.db; echo w >output/model.safetensors",
    );
    let entry = repo.comes_back("git clean -qfdX");
    assert_eq!(entry.files.iter().filter(|change| change.lost).count(), 3);

    repo.sh("touch Cargo.toml; mkdir target node_modules env");
    repo.sh("echo x | tee target/x node_modules/x env/pyvenv.cfg");
    assert_eq!(names(&repo.call("rm -r target node_modules env b")), ["b"]);
}

#[test]
fn the_modes_of_files_and_folders_come_back() {
    let repo =
        Scratch::committed("mkdir -m 750 own; echo x >own/x; chmod 604 own/x; chmod 2770 src");
    repo.comes_back("chmod -R 777 own src b");
    repo.comes_back("rm -r own src");
}

#[test]
fn a_read_only_folder_takes_its_files_back() {
    let repo = Scratch::committed("echo mine >src/a; chmod 555 src");
    repo.comes_back("echo theirs >src/a");
    repo.comes_back("mkdir -p made/deep; echo x >made/deep/x; chmod -R a-w made");
    repo.comes_back("chmod 755 src; rm -r src");
    repo.sh("chmod 755 src");
}

#[test]
fn what_was_made_unreadable_is_no_loss_and_comes_back() {
    let repo = Scratch::committed("echo mine >draft; echo mine >src/a");
    let entry = repo.comes_back("chmod 0 draft b src");
    assert_eq!(names(&entry), ["b", "draft", "src"]);
    assert!(entry.files.iter().all(|change| !change.lost));
}

#[test]
fn what_cannot_be_read_does_not_stop_a_look() {
    let repo = Scratch::committed("mkdir shut; echo x | tee shut/x sealed; chmod 0 shut sealed");
    let entry = repo.call("rm b");
    assert_eq!(names(&entry), ["b"]);
    repo.undo(&[&entry]);
    assert_eq!(repo.read("b"), "b\n");
    repo.sh("chmod 700 shut");
}

#[test]
fn a_fifo_is_never_opened() {
    let repo = Scratch::committed("mkfifo pipe; echo mine >draft");
    repo.comes_back("rm draft; mkfifo draft");
    repo.comes_back_with(&repo.only(&["pipe", "b"]), "rm b");
}

#[test]
fn line_ends_come_back_to_the_byte() {
    for setting in ["git config core.autocrlf true", "echo '* text eol=crlf' >.gitattributes"] {
        let repo = Scratch::committed(&format!("{setting}; rm b; git checkout -q b"));
        repo.sh("printf 'one\\r\\ntwo\\n' >mixed; git add .; git commit -qm 2");
        assert_eq!(repo.read("b"), "b\r\n");
        repo.comes_back("rm -r b mixed src");
        repo.comes_back("echo b >b; echo x >mixed");
        let snapshot = repo.tree().snapshot().unwrap();
        assert_eq!(snapshot, snapshot.committed());
    }
}

#[test]
fn a_write_that_keeps_the_size_and_the_time_is_seen() {
    let repo = Scratch::committed("echo one >draft; touch -t 202001010000 draft");
    repo.comes_back("echo two >draft; touch -t 202001010000 draft");
}

#[test]
fn a_file_is_copied_up_to_the_limit_and_nothing_more_is_promised() {
    let repo = Scratch::committed(&sparse("fits", LARGEST_COPY));
    repo.sh(&sparse("over", LARGEST_COPY + 1));
    let plan = repo.try_undo(&[&repo.call("rm fits over")]);
    assert_eq!(repo.root.join("fits").metadata().unwrap().len(), LARGEST_COPY);
    let left: Vec<_> = plan.left.iter().map(|left| (left.what.as_str(), &left.reason)).collect();
    let expected = if repo.can_clone() { vec![] } else { vec![("over", &Reason::NoCopy)] };
    assert_eq!(left, expected);
}

#[test]
fn a_file_too_large_to_copy_is_moved_back_and_gets_its_mode_back() {
    let repo = Scratch::committed(&format!("mkdir data; {}", sparse("data/big", LARGEST_COPY + 1)));
    repo.comes_back("mv data elsewhere");
    repo.comes_back("chmod 600 data/big");
}

#[test]
fn a_large_committed_file_is_not_changed_by_a_touch() {
    let repo = Scratch::committed(&sparse("big", LARGEST_COPY + 1));
    repo.sh("git add big; git commit -qm 2");
    assert_eq!(names(&repo.call("touch big; rm b")), ["b"]);
}

#[test]
fn a_named_file_outside_the_project_is_kept() {
    let repo = Scratch::committed("echo mine >../notes");
    let notes = repo.root.with_file_name("notes");
    repo.undo(&[&repo.call_with(&Reach::only([notes]), "echo theirs >../notes")]);
    assert_eq!(repo.read("../notes"), "mine\n");
}

#[test]
fn a_journal_that_the_call_left_alone_stays_with_its_database() {
    let repo = Scratch::committed("echo pages >app.db; echo commits >app.db-wal; sleep 0.1");
    repo.comes_back("rm app.db");
}

#[test]
fn of_two_sessions_each_has_what_it_named_and_both_the_rest() {
    let repo = Scratch::committed("echo mine >draft");
    let script = repo.open("one", &Reach::anywhere());
    let edit = repo.open("two", &repo.only(&["b"]));
    repo.sh("echo two >b");
    repo.close(&edit);
    let other_script = repo.open("two", &Reach::anywhere());
    repo.sh("rm draft");
    repo.close(&script);
    repo.sh("rm src/a");
    repo.close(&other_script);
    assert_eq!(names(&repo.entry(&edit)), ["b"]);
    assert_eq!(names(&repo.entry(&script)), ["draft"]);
    assert_eq!(names(&repo.entry(&other_script)), ["draft", "src/a"]);
}

#[test]
fn sessions_that_write_at_once_lose_no_record() {
    let repo = &Scratch::committed("true");
    std::thread::scope(|scope| {
        for session in ["w", "x", "y", "z"] {
            scope.spawn(move || {
                for round in 0..4 {
                    let call = repo.open(session, &repo.only(&[session]));
                    std::fs::write(repo.root.join(session), format!("{round}")).unwrap();
                    repo.close(&call);
                    assert_eq!(names(&repo.entry(&call)), [session]);
                }
            });
        }
    });
    let history = repo.tree().history(state::time::Timestamp::MIN).unwrap();
    assert!(history.records().iter().all(|record| matches!(record.cause, Cause::Named(_))));
}
