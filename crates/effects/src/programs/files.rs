//! The effects of programs that work on files.

use std::path::Path;

use clients::patch::{FileChange, Patch};
use shell::Args;
use text::listed;

use super::rewrites::{is_made_from, pipeline_names};
use crate::edits::edits_in_place;
use crate::effect::Effect::{self, Delete, Edit, Overwrite, Read, Send};
use crate::listing::listed_by;
use crate::names::file_name;
use crate::search::{Search, Test};
use crate::site::Reach::{self, Content, Name, Tree};
use crate::site::Site;
use crate::target::Target;

enum Shape {
    /// The effect on each operand, after skipping so many.
    Operands(fn(Target) -> Effect, Reach, usize),
    /// The effect on the value of each of these options.
    Options(fn(Target) -> Effect, &'static str),
    Other(fn(Site, &Args) -> Vec<Effect>),
}
use Shape::{Operands, Options, Other};

/// (programs, options that take a value, what they do). A program may have several lines.
#[rustfmt::skip]
const PROGRAMS: &[(&str, &str, Shape)] = &[
    ("rm grm srm", "", Other(remove)),
    ("unlink", "", Operands(Delete, Name, 0)),
    ("rimraf del-cli", "", Other(remove_globs)),
    ("shred", "n s iterations size", Operands(Delete, Content, 0)),
    ("find", "", Other(find)),
    ("truncate", "s r size reference", Operands(Overwrite, Content, 0)),
    ("tee", "", Other(tee)),
    ("sponge", "", Other(sponge)),
    ("touch mkdir rmdir", "m d t r mode date", Operands(Edit, Tree, 0)),
    ("cp mv gcp gmv ln install ditto", "t m o g S target-directory suffix", Other(copy)),
    ("rsync scp", "e i P o F J exclude include filter rsh exclude-from files-from", Other(sync)),
    ("tar gtar bsdtar zip", "f C T X x file directory exclude", Other(archive)),
    ("dd", "", Other(dd)),
    ("sed gsed perl ruby yq", "e f expression file", Other(edit_in_place)),
    ("apply_patch applypatch", "", Other(apply_patch)),
    ("chmod chown chgrp chattr chflags", "", Other(permit)),
    ("ssh-keygen", "f t b N C P R F E", Other(keygen)),
    ("curl wget", "d F T H u X o O data data-binary data-raw data-urlencode json form upload-file \
        post-file body-file", Other(transfer)),
    ("aws gsutil gcloud rclone s3cmd mc", "profile region exclude include \
        endpoint-url", Other(cloud_copy)),
    ("aws", "bucket key body profile region", Other(put_object)),
    ("docker podman kubectl oc", "n c f namespace container context", Other(cloud_copy)),
    ("vercel", "environment", Other(pull_env)),
    ("gh", "d desc f filename t title n notes", Other(gh_upload)),
    ("gh", "F body-file notes-file input", Options(Send, "F body-file notes-file input")),
    ("sort", "o k t output key", Options(Edit, "o output")),
    ("openssl", "keyout out", Options(Overwrite, "keyout out")),
    ("gpg age sops op base64 pandoc", "o output out-file", Options(Overwrite, "o output out-file")),
    ("pg_dump pg_dumpall mysqldump", "f file result-file", Options(Overwrite, "f file \
        result-file")),
    ("openssl", "in out", Other(openssl)),
    ("cat tac nl less more bat batcat strings xxd od hexdump base64 base32 rev paste column fold \
        diff sdiff comm uniq pr", "", Operands(Read, Content, 0)),
    ("head tail", "n c lines bytes", Operands(Read, Content, 0)),
    ("cut sort", "d f c k t o", Operands(Read, Content, 0)),
    ("grep egrep fgrep rg ag sed gsed awk gawk jq yq", "e f A B C m regexp file expression include \
        exclude exclude-dir glob", Other(filter)),
];

pub fn effects(site: Site) -> Vec<Effect> {
    let mut effects = Vec::new();
    for (_, valued, shape) in
        PROGRAMS.iter().filter(|(programs, ..)| listed(programs, site.command.program()))
    {
        let args = Args::parse(site.command.args(), valued);
        effects.extend(match shape {
            Operands(effect, reach, skipped) => {
                each(site, args.operands_from(*skipped), *reach, effect)
            }
            Options(effect, names) => {
                each(site, &args.values(names).collect::<Vec<_>>(), Content, effect)
            }
            Other(effects) => effects(site, &args),
        });
    }
    effects
}

fn each(
    site: Site,
    words: &[&str],
    reach: Reach,
    effect: impl Fn(Target) -> Effect,
) -> Vec<Effect> {
    words.iter().flat_map(|word| site.targets(word, reach)).map(effect).collect()
}

fn remove(site: Site, args: &Args) -> Vec<Effect> {
    each(site, &args.operands, if args.has("r R recursive") { Tree } else { Name }, Delete)
}

fn remove_globs(site: Site, args: &Args) -> Vec<Effect> {
    let glob = |word: &str| {
        Target::Found(Box::new(Search::of_glob(&site.cwd.join(word).to_string_lossy(), site.disk)))
    };
    let (globs, names): (Vec<&str>, Vec<&str>) =
        args.operands.iter().partition(|word| word.contains('*') && shell::is_known(word));
    globs.into_iter().map(glob).map(Delete).chain(each(site, &names, Tree, Delete)).collect()
}

fn find(site: Site, _: &Args) -> Vec<Effect> {
    let words = site.command.args();
    if !words.iter().any(|word| word == "-delete") {
        return Vec::new();
    }
    let is_here = site.command.place == shell::Place::Here;
    let searches =
        if is_here { listed_by(site.script, site.command, site.cwd, site.disk) } else { None };
    match searches {
        Some(searches) => {
            searches.into_iter().map(|search| Delete(Target::Found(Box::new(search)))).collect()
        }
        None if words
            .windows(2)
            .any(|pair| pair[0] == "-name" && crate::names::is_junk(&pair[1])) =>
        {
            Vec::new()
        }
        None => each(
            site,
            &[words.first().filter(|word| !word.starts_with('-')).map_or(".", String::as_str)],
            Tree,
            Delete,
        ),
    }
}

fn tee(site: Site, args: &Args) -> Vec<Effect> {
    each(site, &args.operands, Content, if args.has("a append") { Edit } else { Overwrite })
}

fn sponge(site: Site, args: &Args) -> Vec<Effect> {
    let edits = args.has("a") || pipeline_names(site, site.command.piped_from, args.operand(0));
    each(site, &args.operands, Content, if edits { Edit } else { Overwrite })
}

fn apply_patch(site: Site, _: &Args) -> Vec<Effect> {
    let command = site.command;
    let text = command.args().first().map(String::as_str).or(command.input.as_deref());
    let mut effects = Vec::new();
    for file in Patch::read(text.unwrap_or_default()).files {
        let destination = file.destination();
        effects.extend(match file.change {
            FileChange::Add(_) => each(site, &[file.path], Content, Overwrite),
            FileChange::Delete => each(site, &[file.path], Name, Delete),
            _ if destination == file.path => each(site, &[file.path], Content, Edit),
            _ => each(site, &[destination], Content, Overwrite),
        });
        if destination != file.path
            && let (Some(from), Some(to)) =
                (site.path(file.path, Name), site.path(destination, Name))
        {
            effects.push(Effect::Copy { from, to, moves: true });
        }
    }
    effects
}

fn pull_env(site: Site, args: &Args) -> Vec<Effect> {
    let ["env", "pull", ref file @ ..] = args.operands[..] else {
        return Vec::new();
    };
    each(site, if file.is_empty() { &[".env.local"] } else { file }, Content, Overwrite)
}

fn copy(site: Site, args: &Args) -> Vec<Effect> {
    let program = site.command.program().trim_start_matches('g');
    let (destination, sources) =
        match (args.value("t target-directory"), args.operands.split_last()) {
            (Some(folder), _) => (folder, &args.operands[..]),
            (None, Some((last, sources))) if !sources.is_empty() => (*last, sources),
            _ => return Vec::new(),
        };
    if program == "mv" && destination == "/dev/null" {
        return each(site, sources, Tree, Delete);
    }
    let replaces = !args.has("n i b no-clobber interactive backup")
        && args.value("update") != Some("none")
        && (program != "ln" || args.has("f force"));
    let write = if replaces { Overwrite } else { Edit };
    let folder = site.path(&format!("{destination}/"), Tree).filter(|folder| {
        let named_as_one = destination.ends_with('/') || sources.len() > 1;
        (named_as_one || site.disk.is_folder(folder))
            && !args.has("T no-target-directory")
            && !(program == "ln" && args.has("n h"))
    });
    let mut effects = Vec::new();
    for source in sources {
        // `cp -r a/. b` copies what `a` holds.
        let is_merged = program == "ditto" && site.disk.is_folder(&site.cwd.join(source));
        let name = if source.ends_with("/.") || *source == "." || is_merged {
            ""
        } else {
            file_name(Path::new(source))
        };
        let to = folder
            .as_ref()
            .map_or(destination.into(), |folder| folder.join(name).to_string_lossy().into_owned());
        match (site.path(source, Tree), site.path(&to, Tree)) {
            (Some(from), Some(to)) if site.disk.is_folder(&to) => {
                effects.push(write(Target::Path(to.clone()).only(Test::AlsoIn(from.clone()))));
                effects.push(Effect::Copy { from, to, moves: program == "mv" });
            }
            (from, known) => {
                let write = if is_made_from(site, source, &to) { Edit } else { write };
                effects.extend(each(
                    site,
                    &[&to],
                    if program == "cp" { Content } else { Name },
                    write,
                ));
                match from.zip(known) {
                    _ if program == "ln" => {}
                    Some((from, to)) => {
                        effects.push(Effect::Copy { from, to, moves: program == "mv" })
                    }
                    None if program == "mv" => effects.extend(each(site, &[source], Tree, Edit)),
                    None => {}
                }
            }
        }
    }
    effects
}

fn sync(site: Site, args: &Args) -> Vec<Effect> {
    let Some((destination, sources)) = args.operands.split_last() else { return Vec::new() };
    if args.has("n dry-run list-only") {
        return Vec::new();
    }
    let deletes = args.options.iter().any(|(name, _)| name.starts_with("del"));
    if let Some((host, path)) = destination.split_once(':').filter(|(host, _)| !host.contains('/'))
    {
        let host = site.script.show(host);
        let mut effects = each(site, sources, Tree, Send);
        if deletes {
            effects.push(Delete(Target::Remote(host, path.into())));
        } else if !args.has("ignore-existing b backup") {
            effects.extend(uploads(site, sources, &host, path));
        }
        return effects;
    }
    let mut effects = Vec::new();
    for source in sources {
        let name = file_name(Path::new(source.rsplit(':').next().unwrap_or_default()));
        let into_folder =
            destination.ends_with('/') || site.disk.is_folder(&site.cwd.join(destination));
        let to = if source.ends_with('/') || !into_folder {
            (*destination).to_owned()
        } else {
            format!("{destination}/{name}")
        };
        let from = site.path(source, Tree);
        let spared = |search: Search| search.without(args.values("exclude"));
        effects.extend(each(site, &[&to], Tree, |target| match &from {
            _ if deletes => Delete(target.narrowed(spared)),
            Some(from) if site.disk.is_folder(from) => {
                Overwrite(target.narrowed(spared).only(Test::AlsoIn(from.clone())))
            }
            _ if target.root().is_some_and(|root| site.disk.is_folder(root))
                || args.has("u update ignore-existing") =>
            {
                Edit(target)
            }
            _ => Overwrite(target),
        }));
        effects.extend(from.zip(site.path(&to, Tree)).map(|(from, to)| Effect::Copy {
            from,
            to,
            moves: args.has("remove-source-files"),
        }));
    }
    effects
}

/// What a copy to `path` on another machine or in a bucket may replace.
fn uploads(site: Site, sources: &[&str], host: &str, path: &str) -> Vec<Effect> {
    let upload = |source: &&str| {
        let mut to = Path::new(path).to_owned();
        if (path.is_empty() || path.ends_with('/') || path == "/tmp") && !source.ends_with('/') {
            to.push(file_name(Path::new(source)));
        }
        // As elsewhere, a date or a count that is not known yet stands as a number.
        let is_number =
            |c| site.script.gap(c).is_some_and(|gap| gap.origin == shell::Origin::Number);
        let to = to.to_string_lossy().replace(is_number, "0000");
        Overwrite(Target::Remote(host.to_owned(), to.into()))
    };
    sources.iter().map(upload).collect()
}

fn archive(site: Site, args: &Args) -> Vec<Effect> {
    let (file, members) = match args.operands[..] {
        [file, ref members @ ..] if site.command.program() == "zip" => (file, members),
        _ if args.has("c create") => (args.value("f file").unwrap_or("-"), &args.operands[..]),
        [flags, file, ref members @ ..] if flags.contains('c') && flags.ends_with('f') => {
            (file, members)
        }
        [flags, ref members @ ..] if flags.starts_with('c') && args.options.is_empty() => {
            ("-", members)
        }
        _ => return Vec::new(),
    };
    let folder = shell::join(site.cwd, args.value("C directory").unwrap_or("."));
    let inside = Site { cwd: &folder, ..site };
    if file == "/dev/null" {
        return if args.has("remove-files") {
            each(inside, members, Tree, Delete)
        } else {
            Vec::new()
        };
    }
    let archive = if file == "-" { None } else { site.path(file, Content) };
    let Some(to) = archive else {
        return each(inside, members, Tree, Read);
    };
    let copies =
        members.iter().filter_map(|member| inside.path(member, Tree)).map(|from| Effect::Copy {
            from,
            to: to.clone(),
            moves: args.has(if site.command.program() == "zip" {
                "m move"
            } else {
                "remove-files"
            }),
        });
    copies.chain([Edit(Target::Path(to.clone()))]).collect()
}

fn dd(site: Site, args: &Args) -> Vec<Effect> {
    let operand = |name: &str| args.operands.iter().find_map(|operand| operand.strip_prefix(name));
    match operand("of=") {
        Some(output) => each(site, &[output], Content, Overwrite),
        None => each(site, operand("if=").as_slice(), Content, Read),
    }
}

/// The operands after the script or pattern.
fn files_of<'a>(args: &'a Args) -> &'a [&'a str] {
    // BSD sed's `-i ''` and `-i .bak`.
    let is_suffix = |word: &&str| {
        word.is_empty() || (args.has("i") && listed(".bak .backup .orig .old .tmp", word))
    };
    let start = usize::from(args.operands.first().is_some_and(is_suffix));
    args.operands_from(start + usize::from(!args.has("e f regexp file expression")))
}

fn edit_in_place(site: Site, args: &Args) -> Vec<Effect> {
    let words = site.command.args();
    // The letters of `-i.before` are a suffix, and those of `-MFile::Find` a module.
    let has_suffix = words.iter().any(|word| word.starts_with("-i."));
    let has_module = words
        .iter()
        .any(|word| word.starts_with("-M") || (word.starts_with("-r") && word.len() > 3));
    let empties = site.command.program().ends_with("sed")
        && (args.has("n quiet")
            || args.operands.iter().take(2).any(|script| listed("d 1,$d /./d /^/d", script)));
    if !edits_in_place(site.command) || (has_module && !site.command.program().ends_with("sed")) {
        return Vec::new();
    }
    if has_suffix {
        let files = args.operands_from(usize::from(args.operands.len() > 1));
        return each(site, files, Content, Edit);
    }
    each(site, files_of(args), Content, if empties { Overwrite } else { Edit })
}

fn openssl(site: Site, args: &Args) -> Vec<Effect> {
    let prints_key =
        listed("rsa ec pkey pkcs8 base64", args.operand(0)) && !args.has("pubout noout out");
    if !prints_key {
        return Vec::new();
    }
    each(site, args.value("in").as_slice(), Content, Read)
}

fn filter(site: Site, args: &Args) -> Vec<Effect> {
    let searches =
        site.command.program().contains("grep") || listed("rg ag", site.command.program());
    if args.has("i in-place inplace") && !searches {
        return Vec::new();
    }
    each(site, files_of(args), if searches { Tree } else { Content }, Read)
}

fn permit(site: Site, args: &Args) -> Vec<Effect> {
    // `chmod -x` reads as an option.
    let as_option = site.command.args().iter().find(|word| {
        word.strip_prefix('-')
            .is_some_and(|mode| !mode.is_empty() && mode.chars().all(|c| "rwxi".contains(c)))
    });
    let (to, files) =
        as_option.map_or((args.operand(0), args.operands_from(1)), |mode| (mode, &args.operands));
    each(site, files, Tree, |target| Effect::Permit {
        target,
        to: to.to_owned(),
        recursive: args.has("R recursive"),
    })
}

fn keygen(site: Site, args: &Args) -> Vec<Effect> {
    let generates = !args.has("l y R F p e i B H c L s");
    if !generates {
        return Vec::new();
    }
    each(site, args.value("f").as_slice(), Content, Overwrite)
}

fn transfer(site: Site, args: &Args) -> Vec<Effect> {
    let attached = args
        .values("d F data data-binary data-urlencode json form")
        .filter_map(|value| value.split_once(['@', '<'])?.1.split(';').next());
    let uploads: Vec<&str> = args
        .values("T upload-file post-file body-file")
        .chain(attached)
        .filter(|path| *path != "-")
        .collect();
    let saved = site.command.downloads_to();
    // Without `-O`, wget picks a new name rather than overwrite.
    let write = if site.command.program() == "curl" || args.has("O output-document") {
        Overwrite
    } else {
        Edit
    };
    [
        each(site, &uploads, Content, Send),
        each(site, &saved.iter().map(String::as_str).collect::<Vec<_>>(), Content, write),
    ]
    .concat()
}

/// `cp` and `sync` between this machine and a bucket or a container.
fn cloud_copy(site: Site, args: &Args) -> Vec<Effect> {
    let copied = args
        .operands
        .iter()
        .position(|word| listed("cp mv copy copyto sync rsync", word))
        .map_or(&[][..], |at| args.operands_from(at + 1));
    let is_container = listed("docker podman kubectl oc", site.command.program());
    match copied {
        _ if args.has("dryrun")
            || (is_container && !args.operands.iter().take(2).any(|verb| *verb == "cp")) =>
        {
            Vec::new()
        }
        [sources @ .., destination] if let Some((host, path)) = remote_path(destination) => {
            let mut effects =
                if is_container { Vec::new() } else { each(site, sources, Tree, Send) };
            if is_container || !args.has("n no-clobber ignore-existing dry-run") {
                effects.extend(uploads(site, sources, &site.script.show(host), path));
            }
            effects
        }
        [source, destination] if source.contains(':') => {
            // Unlike rsync, these put a folder's content in the destination whether or not it ends
            // in `/`.
            let source =
                format!("{source}{}", if args.operands.contains(&"sync") { "/" } else { "" });
            // `-n` is kubectl's namespace.
            let options = if is_container { Vec::new() } else { args.options.clone() };
            sync(site, &Args { options, operands: vec![&source, destination], dashes: None })
        }
        _ => Vec::new(),
    }
}

fn put_object(site: Site, args: &Args) -> Vec<Effect> {
    match (args.operand(1), args.value("bucket"), args.value("key")) {
        ("put-object" | "copy-object", Some(bucket), Some(key)) if !args.has("if-none-match") => {
            uploads(site, &[key], &format!("s3://{}", site.script.show(bucket)), key)
        }
        _ => Vec::new(),
    }
}

/// Splits `s3://bucket/key` or `container:/path`.
fn remote_path(word: &str) -> Option<(&str, &str)> {
    let Some((scheme, rest)) = word.split_once("://") else { return word.split_once(':') };
    let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
    Some((&word[..scheme.len() + 3 + bucket.len()], key))
}

fn gh_upload(site: Site, args: &Args) -> Vec<Effect> {
    match args.operands[..] {
        ["gist", "create", ref files @ ..]
        | ["release", "upload" | "create", _, ref files @ ..] => each(site, files, Content, Send),
        _ => Vec::new(),
    }
}
