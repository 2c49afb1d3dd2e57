//! Programs whose output, or whose effect on files, later commands depend on.

use std::path::Path;

use text::listed;

use crate::args::Args;
use crate::files::{Entry, join, normalize};
use crate::gap::{Origin, is_known};
use crate::inline;
use crate::machine::{Machine, Outcome};
use crate::script::{Access, Command, Place};
use crate::words::{file_name, with_escapes};

pub fn program(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    if let Some(output) = known_output(machine, command) {
        let may_fail = machine.files.doubtful_names.last().is_some_and(|(_, id)| *id == command.id);
        let succeeds = (!may_fail).then_some(true);
        return Some(Outcome { succeeds, ..Outcome::printing(output) });
    }
    machine.files.may_be_incomplete = true;
    inline::inline_code(machine, command);
    if command.place != Place::Here {
        return None;
    }
    let args = |valued| Args::parse(command.args(), valued);
    let path = |word: &str| join(&command.cwd, word);
    match command.program() {
        "mkdir" => return Some(mkdir(machine, command)),
        "rm" => {
            args("").operands.iter().for_each(|word| machine.files.set(&path(word), Entry::Missing))
        }
        "tee" => {
            let (args, input) = (args(""), command.input.as_deref()?);
            let access = if args.has("a append") { Access::Append } else { Access::Truncate };
            args.operands.iter().for_each(|word| machine.contents().write(word, access, input));
            return Some(Outcome::printing(input));
        }
        "cp" | "mv" => copy(machine, command),
        "psql" if let Some(file) = args("f file").value("f file") => {
            machine.listing.script.commands[command.id].input =
                Some(machine.contents().content(file).into())
        }
        "curl" | "wget" => download(machine, command),
        "git" => new_repository(machine, command),
        _ => {}
    }
    None
}

fn mkdir(machine: &mut Machine, command: &Command) -> Outcome {
    let args = Args::parse(command.args(), "m mode");
    let mut succeeds = Some(true);
    for folder in args.operands.iter().map(|word| normalize(&join(&command.cwd, word))) {
        let is_there = |above: &&Path| machine.files.entry(above) != Entry::Missing;
        let base = folder.ancestors().take(64).find(is_there).unwrap_or(&folder);
        let is_reached = args.has("p parents") || folder.parent() == Some(base) || folder == base;
        // Only root may write at the top of the file system.
        if is_reached && base.parent().is_some() && machine.files.entry(base) == Entry::Folder {
            folder.ancestors().take(16).for_each(|made| machine.files.set(made, Entry::Folder));
        } else {
            machine.files.set_doubtful(&folder, command.id);
            succeeds = None;
        }
    }
    Outcome::status(succeeds)
}

fn new_repository(machine: &mut Machine, command: &Command) {
    let args = Args::parse(command.args(), "b B branch depth");
    let path = |word: &str| join(&command.cwd, word);
    let is_here =
        |source| machine.files.entry(&path(source)) == Entry::Folder && !args.has("b branch");
    let (folder, is_sure) = match args.operands[..] {
        ["init", folder] => (folder, true),
        ["worktree", "add", folder, ..] => (folder, args.has("d detach b B")),
        ["clone", source, folder] => (folder, is_here(source)),
        ["clone", source] => (file_name(source).trim_end_matches(".git"), is_here(source)),
        _ => return,
    };
    if is_sure {
        machine.files.set(&path(folder), Entry::Folder);
    } else {
        machine.files.set_doubtful(&path(folder), command.id);
    }
}

fn copy(machine: &mut Machine, command: &Command) {
    let args = Args::parse(command.args(), "");
    let Some((to, sources)) = args.operands.split_last() else {
        return;
    };
    let to = join(&command.cwd, to);
    let into_folder = machine.files.entry(&to) == Entry::Folder;
    for source in sources {
        let from = join(&command.cwd, source);
        let entry = match machine.files.entry(&from) {
            Entry::File(_) => Entry::File(Some(machine.contents().content(source).into())),
            entry => entry,
        };
        if entry != Entry::Missing {
            machine
                .files
                .set(&if into_folder { to.join(file_name(source)) } else { to.clone() }, entry);
        }
        if command.program() == "mv" {
            machine.files.set(&from, Entry::Missing);
        }
    }
}

fn download(machine: &mut Machine, command: &Command) {
    for path in command.downloads_to() {
        let content = machine.listing.gap(file_name(&path), Origin::Output(command.id));
        machine.contents().write(&path, Access::Truncate, &content);
    }
}

fn known_output(machine: &mut Machine, command: &Command) -> Option<String> {
    let words = command.args();
    let only_known = || match Args::parse(words, "").operands[..] {
        [word] if is_known(word) => Some(word),
        _ => None,
    };
    let line = match command.program() {
        "echo" | "printf" => return echoed(command),
        "cat" if words.iter().all(|word| word == "-") => {
            return command.input.as_deref().map(str::to_owned);
        }
        "pwd" => command.cwd.to_string_lossy().into_owned(),
        "dirname" => match only_known()?.trim_end_matches('/').rsplit_once('/') {
            Some((folder, _)) => (if folder.is_empty() { "/" } else { folder }).to_owned(),
            None => ".".to_owned(),
        },
        "basename" => file_name(only_known()?).to_owned(),
        "realpath" | "readlink" => {
            let path = command.cwd.join(only_known()?);
            path.canonicalize().unwrap_or_else(|_| normalize(&path)).to_string_lossy().into_owned()
        }
        "whoami" => machine.lookup("USER", command)?.concat(),
        "date" | "seq" | "nproc" | "uuidgen" | "id" | "hostname" | "uname" => {
            machine.listing.gap(format!("$({})", command.program()), Origin::Number)
        }
        "mktemp" => mktemp(machine, command),
        "git" if words == ["rev-parse", "--show-toplevel"] && command.place == Place::Here => {
            command
                .cwd
                .ancestors()
                .find(|folder| folder.join(".git").exists())?
                .to_string_lossy()
                .into_owned()
        }
        _ => return None,
    };
    Some(line + "\n")
}

/// What an `echo` or a `printf` prints.
pub fn echoed(command: &Command) -> Option<String> {
    let words = command.args();
    if command.program() == "printf" {
        return printf(Args::leading(words, "").1);
    }
    let is_flag = |word: &&String| {
        let letters = word.strip_prefix('-').unwrap_or_default();
        !letters.is_empty() && letters.chars().all(|letter| "neE".contains(letter))
    };
    let (flags, words) = words.split_at(words.iter().take_while(is_flag).count());
    let [flags, text] = [flags.concat(), words.join(" ")];
    let text = if flags.contains('e') { with_escapes(&text) } else { text };
    Some(if flags.contains('n') { text } else { text + "\n" })
}

fn mktemp(machine: &mut Machine, command: &Command) -> String {
    let args = Args::parse(command.args(), "p suffix");
    let in_temp = args.operands.is_empty() || args.has("t tmpdir");
    let folder = args.value("p tmpdir").unwrap_or(if in_temp { "/tmp" } else { "" });
    let stem = args.operands.first().map_or("tmp.", |template| template.trim_end_matches('X'));
    let path = Path::new(folder).join(format!("{stem}XXXXXX{}", command.id));
    let entry = if args.has("d directory") { Entry::Folder } else { Entry::File(Some("".into())) };
    let made = command.cwd.join(&path);
    let name = path.to_string_lossy().into_owned();
    let has_template = args.has("t") || args.operands.iter().all(|word| word.contains("XXX"));
    let lacks_folder = is_known(&name)
        && command.place == Place::Here
        && made.parent().is_some_and(|folder| machine.files.entry(folder) != Entry::Folder);
    if lacks_folder || !has_template {
        machine.files.doubtful_names.push((name.clone(), command.id));
    }
    machine.files.set(&made, entry);
    name
}

impl Command {
    /// The files that `curl` or `wget` saves its download in, as written.
    pub fn downloads_to(&self) -> Vec<String> {
        let is_curl = self.program() == "curl";
        let args = Args::parse(
            self.args(),
            if is_curl {
                "o output X H d u A e F T w m"
            } else {
                "O output-document P directory-prefix o"
            },
        );
        let named: Vec<&str> =
            args.values(if is_curl { "o output" } else { "O output-document" }).collect();
        if !named.is_empty() || (is_curl && !args.has("O remote-name")) {
            return named
                .into_iter()
                .filter(|path| !listed("- /dev/stdout", path))
                .map(str::to_owned)
                .collect();
        }
        let folder = Path::new(args.value("P directory-prefix").unwrap_or_default());
        let urls = args
            .operands
            .iter()
            .filter(|word| word.contains('/'))
            .filter_map(|url| url.split('?').next());
        urls.map(|url| folder.join(file_name(url)).to_string_lossy().into_owned()).collect()
    }
}

/// Understands `%s` and `%%`; any other format's output is unknown.
fn printf(words: &[String]) -> Option<String> {
    let (format, mut values) = words.split_first()?;
    let format = with_escapes(format);
    let pieces: Vec<&str> = format.split("%s").collect();
    if pieces.iter().any(|piece| piece.replace("%%", "").contains('%'))
        || format.len() * values.len() > crate::limits::TEXT
    {
        return None;
    }
    let mut output = String::new();
    loop {
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 {
                output.extend(values.split_off_first().map(String::as_str));
            }
            output.push_str(&piece.replace("%%", "%"));
        }
        if values.is_empty() || pieces.len() == 1 {
            return Some(output);
        }
    }
}
