//! The model and `writes`, on a disk that holds only the empty repository `/repo`.

use std::path::{Path, PathBuf};

use shell::Script;

use crate::{Disk, Effect, Effects, Entry, Kind, Places, StashChange, Writes};

struct EmptyRepository;

impl Disk for EmptyRepository {
    fn entry(&self, path: &Path) -> Entry {
        if path == Path::new("/repo") { Entry::Folder } else { Entry::Missing }
    }

    fn own_entry(&self, path: &Path) -> Entry {
        self.entry(path)
    }

    fn resolve(&self, path: &Path, _: bool) -> PathBuf {
        shell::normalize(path)
    }

    fn repository_around(&self, _: &Path) -> Option<PathBuf> {
        Some("/repo".into())
    }

    fn has_branch(&self, _: &Path, _: &str) -> bool {
        false
    }

    fn submodules(&self, _: &Path) -> Vec<String> {
        Vec::new()
    }

    fn find_program(&self, _: &str) -> Option<String> {
        None
    }
}

fn read(text: &str) -> Script {
    shell::read_with(text, Path::new("/repo"), &|_| None)
}

/// The effects of the last command.
fn last(text: &str) -> Vec<Effect> {
    Effects::on_disk(&read(text), &EmptyRepository).steps.pop().unwrap().effects
}

fn shown(text: &str) -> Vec<String> {
    let places = Places {
        project: "/repo".into(),
        tree: "/repo".into(),
        home: "/home/me".into(),
        temp: None,
    };
    last(text).iter().map(|effect| effect.show(&places, &EmptyRepository)).collect()
}

/// Whether the last command destroys `a`, if it is unsaved in this way.
fn destroys(text: &str, kind: Kind) -> bool {
    let effects = last(text);
    let mut searches = effects.iter().filter_map(|effect| effect.destroys()?.search());
    searches.any(|search| search.finds(Path::new("/repo/a"), kind, &EmptyRepository))
}

/// Whether the untracked `a` is safe when the last command starts.
fn is_saved(text: &str) -> bool {
    let script = read(text);
    let backups = Effects::on_disk(&script, &EmptyRepository).model.backups;
    backups.hold(
        Path::new("/repo/a"),
        Kind::Untracked,
        script.commands.last().unwrap(),
        &EmptyRepository,
    )
}

#[test]
fn a_script_writes_nothing_some_paths_or_anywhere() {
    let writes = |text| Effects::on_disk(&read(text), &EmptyRepository).writes();
    let only = |paths: &[&str]| Writes::Only(paths.iter().map(PathBuf::from).collect());
    assert_eq!(writes("git status | grep a 2>/dev/null"), Writes::Nothing);
    assert_eq!(writes("mv a b; echo > c"), only(&["/repo/a", "/repo/b", "/repo/c"]));
    assert_eq!(writes("touch a; cargo build"), Writes::Anywhere);
    assert_eq!(writes("rm \"$FILE\""), Writes::Anywhere);
}

#[test]
fn a_path_leads_through_the_newest_link() {
    assert_eq!(shown("ln -s /x l; ln -sf /y l; rm l/a"), ["delete /y/a"]);
    assert_eq!(shown("ln -s /x l; echo > l"), ["overwrite /x"]);
    assert_eq!(shown("ln -s /x l; rm l"), ["delete l"]);
    assert_eq!(shown("ln -s /x l; rm ll/a"), ["delete ll/a"]);
}

#[test]
fn a_file_made_from_another_edits_it() {
    assert_eq!(shown("sort a | uniq > t; mv t a")[0], "edit a");
    assert_eq!(shown("sort a > t; cat t > a")[0], "edit a");
    assert_eq!(shown("sort a > t; sort b > t; mv t a")[0], "overwrite a");
}

#[test]
fn deleting_what_was_moved_deletes_the_original() {
    assert_eq!(shown("mv a old/; rm -r old"), ["delete old", "delete a"]);
    assert_eq!(shown("cp a old/; rm -r old"), ["delete old"]);
}

#[test]
fn the_index_decides_what_git_discards() {
    assert!(!destroys("git reset --hard", Kind::Untracked));
    assert!(destroys("git add a; git reset --hard", Kind::Untracked));
    assert!(!destroys("git add a; git commit -m x; git reset --hard", Kind::Untracked));
    assert!(!destroys("git restore a", Kind::Staged));
    assert!(destroys("git restore --staged --worktree a", Kind::Staged));
}

#[test]
fn a_backup_counts_from_when_it_is_made_until_it_is_undone() {
    assert!(is_saved("cp a b; ls"));
    assert!(!is_saved("ls; cp a b"));
    assert!(!is_saved("cp a b; rm b"));
    assert!(is_saved("git stash -u; ls"));
    assert!(!is_saved("git stash -u; git stash pop; ls"));
    assert!(is_saved("git add a; git commit -m x; ls"));
    assert!(is_saved("git add a; git -C other commit -m x; git commit -m x; ls"));
    assert!(!is_saved("git add a; git commit -m x; git reset --hard HEAD~"));
}

#[test]
fn refs_are_as_they_were_when_a_command_started() {
    let script = read("git switch a; git stash; git tag t a; git switch b; git stash pop; ls");
    let effects = Effects::on_disk(&script, &EmptyRepository);
    let refs = &effects.model.refs;
    let repository = effects.steps[0].git_effects().next().unwrap();
    let at = |id: usize| &script.commands[id];
    assert_eq!(refs.checked_out(repository, at(0)), None);
    assert_eq!(refs.checked_out(repository, at(3)), Some("a"));
    assert_eq!(refs.checked_out(repository, at(4)), Some("b"));
    assert_eq!(refs.last_stash_change(repository, at(4)), Some(StashChange::Pushed));
    assert_eq!(refs.last_stash_change(repository, at(5)), Some(StashChange::Applied));
    assert!(!refs.is_kept("a", repository, at(2)));
    assert!(refs.is_kept("a", repository, at(3)));
}

#[test]
fn nothing_is_forgotten_however_many_commands_follow() {
    let many = "ls; ".repeat(500);
    assert_eq!(shown(&format!("ln -s /x l; {many} rm l/a")), ["delete /x/a"]);
    assert_eq!(shown(&format!("sort a > t; {many} mv t a"))[0], "edit a");
    assert!(destroys(&format!("git add a; {many} git reset --hard"), Kind::Untracked));
}

#[test]
fn a_commit_takes_only_the_adds_since_the_last_one() {
    assert_eq!(last(&"git add a; git commit -m x; ".repeat(500)).len(), 2);
}
