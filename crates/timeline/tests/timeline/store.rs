//! What the store holds, and how a project finds it.

use std::fs;

use tenterhooks_timeline::Reach;

use crate::scratch::Scratch;

#[test]
fn each_content_is_stored_once_and_none_that_git_has() {
    let repo = Scratch::committed("echo same | tee one two src/three");
    repo.call("echo same >four; mv one five");
    let expected = repo.sh("cat two .git/config .git/info/exclude | sort");
    assert_eq!(repo.sh("cat ../state/trees/*/copies/* | sort"), expected);
}

#[test]
fn a_look_records_only_what_changed() {
    let repo = Scratch::committed("echo mine >draft");
    repo.call("touch draft b; echo x >src/a");
    repo.tree().snapshot().unwrap();
    let entries = repo.tree().entries().unwrap();
    assert_eq!(Vec::from_iter(entries.iter().map(|entry| entry.files.len())), [1]);
}

#[test]
fn a_renamed_project_keeps_its_past_from_a_new_one_in_its_place() {
    for is_opened_first in [true, false] {
        let mut repo = Scratch::committed("echo mine >draft");
        let entry = repo.call("rm draft");
        let old_path = repo.root.clone();
        let new_path = old_path.with_file_name("renamed");
        fs::rename(&old_path, &new_path).unwrap();
        fs::create_dir(&old_path).unwrap();
        if is_opened_first {
            repo.tree_of("../renamed").snapshot().unwrap();
        }
        repo.call("echo other >other");
        assert_eq!(repo.tree().entries().unwrap().len(), 1);

        repo.root = new_path;
        assert_eq!(repo.tree().entries().unwrap().len(), 1);
        repo.undo(&[&entry]);
        assert_eq!(repo.read("draft"), "mine\n");
    }
}

#[test]
fn a_project_that_a_call_moves_keeps_its_past() {
    for place in ["../renamed", "../far/away"] {
        let mut repo = Scratch::committed("echo mine >draft; mkdir ../far");
        let call = repo.call("rm draft").call.unwrap();
        let moving = repo.open("session", &Reach::anywhere());
        let new_path = repo.root.parent().unwrap().join(&place[3..]);
        fs::rename(&repo.root, &new_path).unwrap();
        repo.close(&moving);
        repo.root = new_path;
        repo.undo(&[&repo.entry(&call)]);
        assert_eq!(repo.read("draft"), "mine\n");
    }
}

#[test]
fn a_project_that_was_removed_comes_back_into_a_new_folder() {
    let mut repo = Scratch::committed("echo mine >draft");
    repo.tree().snapshot().unwrap();
    let renamed = repo.root.with_file_name("renamed");
    fs::rename(std::mem::replace(&mut repo.root, renamed.clone()), renamed).unwrap();
    let before = (repo.files(), repo.git_says());
    let call = repo.open("session", &Reach::anywhere());
    fs::remove_dir_all(&repo.root).unwrap();
    repo.close(&call);
    fs::create_dir(&repo.root).unwrap();
    repo.undo(&[&repo.entry(&call)]);
    assert_eq!((repo.files(), repo.git_says()), before);
}

#[test]
fn a_damaged_table_costs_no_record_and_no_copy() {
    let repo = Scratch::committed("echo mine >draft");
    let entry = repo.call("rm draft");
    repo.sh("for table in ../state/trees/*/table; do echo nonsense >\"$table\"; done");
    repo.undo(&[&entry]);
    assert_eq!(repo.read("draft"), "mine\n");
}
