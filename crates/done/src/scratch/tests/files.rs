//! What a copy holds.

use super::{Fixture, check, soon};
use crate::scratch::{Experiment, Overlay};

#[test]
fn it_has_the_snapshots_files_whatever_became_of_them() {
    let fixture = Fixture::new(
        "put same s; put 目录/edited old; put gone g; put tool 'echo old'; chmod +x tool
        ln -s same link; put file-then-folder f",
        "put 目录/edited new; rm gone link file-then-folder; put added a; put tool 'echo new'
        put file-then-folder/inner i; git add -A; git commit -qm new",
    );
    let output = fixture.old_output("cat same 目录/* gone link file-then-folder; ./tool; ls add*");
    assert!(output.starts_with("s\nold\ng\ns\nf\nold\nls: "), "{output}");
}

#[test]
fn one_copy_is_switched_back_and_forth_and_forgets_what_runs_wrote() {
    let fixture = Fixture::new("put a old; put b kept; put c c", "put a new");
    let scratch = fixture.scratch();
    let now = fixture.tree.snapshot().unwrap();
    let check = check("cat a b; ls; echo spoilt > b; touch left");
    let output = |files, overlay| {
        let experiment = Experiment { overlay, ..Experiment::new(&check, files, soon()) };
        scratch.run(&experiment).unwrap().output
    };
    let overlay = [
        Overlay { path: "a".into(), content: Some("laid over\n".into()) },
        Overlay { path: "c".into(), content: None },
    ];
    assert_eq!(output(&fixture.old, &[]), "old\nkept\na\nb\nc\n");
    assert_eq!(output(&now, &overlay), "laid over\nkept\na\nb\n");
    assert_eq!(output(&now, &[]), "new\nkept\na\nb\nc\n");
}

#[test]
fn a_build_tool_sees_each_switch_and_no_more() {
    let build = "for f in a b; do [ $f.o -nt $f.c ] || { cp $f.c $f.o; echo built $f; }; done";
    let fixture = Fixture::new("put a.c old; put b.c b; put .gitignore '*.o'", "put a.c new");
    fixture.sh(build);
    let scratch = fixture.scratch();
    let now = fixture.tree.snapshot().unwrap();
    let check = check(&format!("sleep 1; {build}; cat a.o"));
    let output = |files| scratch.run(&Experiment::new(&check, files, soon())).unwrap().output;
    assert_eq!(output(&fixture.old), "built a\nbuilt b\nold\n");
    assert_eq!(output(&now), "built a\nnew\n");
}

#[test]
fn a_file_that_is_saved_after_the_snapshot_does_not_get_in() {
    let fixture = Fixture::new("put a old", "");
    let scratch = fixture.scratch();
    fixture.sh("put a later");
    let ran = scratch.run(&Experiment::new(&check("cat a"), &fixture.old, soon()));
    assert_eq!(ran.unwrap().output, "old\n");
}

#[test]
fn generated_files_are_borrowed_and_build_folders_are_not() {
    let fixture = Fixture::new(
        r"put pkg/a.py a; put Cargo.toml ''
        put .gitignore '_version.py\ngen\ntarget\n*.pyc\n*.lock\n*.tsbuildinfo\npaths.mk\nother'",
        r#"put pkg/_version.py v; put gen/client.ts 'token: string'; put Gemfile.lock 'tokens: 1'
        put target/x x; put pkg/a.pyc x; put a.tsbuildinfo x; put paths.mk "TOP = '$PWD'"
        git init -q other; put other/x x"#,
    );
    let output = fixture.old_output("find . -name '.?*' -prune -o -type f -print | LC_ALL=C sort");
    let expected = "./Cargo.toml ./Gemfile.lock ./gen/client.ts ./paths.mk ./pkg/_version.py \
        ./pkg/a.py";
    assert!(output.split_whitespace().eq(expected.split(' ')), "{output}");
    assert_eq!(fixture.old_output("grep -c \"'$(pwd)'\" paths.*"), "1\n");
}

#[test]
fn links_into_the_tree_lead_to_the_copy() {
    let fixture = Fixture::new(
        r#"put packages/lib/a old; ln -s "$PWD/packages/lib" tracked
        put .gitignore 'node_modules\nvendor'"#,
        r#"put packages/lib/a new; put node_modules/@x/other/a other; put vendor/autoload.php ''
        ln -s ../../packages/lib node_modules/@x/lib; ln -s "$PWD" node_modules/self
        ln -s "$PWD/packages/lib" ../global; ln -s "$PWD/../global" node_modules/linked
        mkdir vendor/me; ln -s ../../packages/lib vendor/me/lib; put vendor/composer/map ''"#,
    );
    let output = fixture.old_output(
        "cat tracked/a vendor/me/lib/a; cd node_modules; cat @x/*/a self/packages/lib/a linked/a",
    );
    assert_eq!(output, "old\nold\nold\nother\nold\nold\n");
    // Composer's loader finds the project from where it really lies.
    let output = fixture.old_output("cd -P vendor/composer && cat ../../packages/lib/a");
    assert_eq!(output, "old\n");
}

#[test]
fn a_package_beside_the_tree_is_there_if_a_manifest_names_it() {
    let fixture = Fixture::new(
        "put go.mod 'replace example.com/shared => ../shared // ours'; put ../private/go.mod ''
        put ../shared/go.mod 'replace example.com/base => ../base'; put ../base/go.mod ''",
        "",
    );
    assert_eq!(fixture.old_output("ls .."), "base\nmy app\nshared\n");
    fixture.sh("put ../venv/pyvenv.cfg ''; put ../venv/bin/activate 'echo active'");
    assert_eq!(fixture.old_output(". ../venv/bin/activate"), "active\n");
}

#[test]
fn a_submodule_is_as_it_was() {
    let fixture = Fixture::new(
        "git init -q ../lib; (cd ../lib; put a old; put b same; git add -A; git commit -qm lib)
        git -c protocol.file.allow=always submodule -q add ../lib lib",
        "cd lib; put a new; git commit -qam new",
    );
    let output = fixture.old_output("cat lib/a lib/b; git -C lib log --format=%s");
    assert_eq!(output, "old\nsame\nlib\n");
}

#[test]
fn git_answers_for_the_copy_and_has_no_way_back() {
    let fixture = Fixture::new("put a old", "git tag v1; put b b; git add b; git commit -qm new");
    let before = fixture.everything();
    let output = fixture.old_output(
        "git describe --tags; git ls-files; git status --short; git remote; git tag made
        cat \"$(git rev-parse --show-toplevel)/a\"",
    );
    assert_eq!(output, "v1\na\nold\n");
    assert_eq!(fixture.everything(), before);
}

#[test]
fn a_command_that_spells_out_the_project_runs_in_the_copy_and_its_output_does_not_show_it() {
    let fixture = Fixture::new("put a old", "put a new");
    let root = fixture.tree.root.display();
    assert_eq!(
        fixture.old_output(&format!("cd '{root}' && cat a && pwd")),
        format!("old\n{root}\n")
    );
}
