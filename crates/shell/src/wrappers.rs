//! Commands that run other commands.

use std::path::PathBuf;

use text::listed;

use crate::args::Args;
use crate::files::{join, normalize};
use crate::gap::{Origin, is_gap, is_known};
use crate::interpreters::is_shell;
use crate::machine::{Machine, Outcome};
use crate::script::{Command, Place};
use crate::words::quote_all;
use crate::{git_aliases, recipes, shells};

/// (programs, subcommands, options with a value, operands to skip, options that change folder)
#[rustfmt::skip]
const WRAPPERS: &[(&str, &str, &str, usize, &str)] = &[
    ("sudo doas", "", "u g h p C D r t T U user group chdir", 0, "D chdir"),
    ("env cross-env", "", "u C unset chdir", 0, "C chdir"),
    ("command builtin nohup noglob nocorrect setsid chronic unbuffer busybox", "", "", 0, ""),
    ("shx winpty valgrind arch corepack systemd-run proxychains", "", "", 0, ""),
    ("exec", "", "a", 0, ""),
    ("time gtime", "", "f o format output", 0, ""),
    ("nice ionice", "", "n c adjustment", 0, ""),
    ("timeout gtimeout", "", "s k signal kill-after", 1, ""),
    ("stdbuf", "", "i o e", 0, ""),
    ("caffeinate", "", "t w", 0, ""),
    ("strace ltrace", "", "e o p s", 0, ""),
    ("xvfb-run", "", "s n e f server-args", 0, ""),
    ("sshpass", "", "p f d", 0, ""),
    ("taskset chrt gosu faketime envchain", "", "", 1, ""),
    ("flock", "", "w E timeout", 1, ""),
    ("runuser", "", "u g", 0, ""),
    ("npx pnpx bunx", "", "p package", 0, ""),
    ("npm pnpm yarn bun", "exec dlx x",
     "p package C dir prefix cwd filter F w workspace", 0, "C dir prefix cwd"),
    ("uv uvx", "run",
     "with p python project directory extra group package env-file from with-requirements index",
     0, "directory"),
    ("poetry pipenv pdm hatch rye pipx pixi", "run",
     "C directory e environment spec", 0, "C directory"),
    ("conda mamba micromamba", "run", "n p name prefix cwd", 0, "cwd"),
    ("coverage", "run", "source rcfile include omit", 0, ""),
    ("bundle asdf rbenv pyenv nodenv composer fnm opam stack cabal lerna", "exec", "", 0, ""),
    ("doppler op infisical railway dotenvx devbox volta", "run",
     "p c f project config env env-file e s service node", 0, ""),
    ("dotenv", "", "c e f v", 0, ""),
    ("aws-vault direnv chamber", "exec", "d duration region", 1, ""),
    ("rustup", "run", "", 1, ""),
];

/// (programs, options whose value is shell text)
const CODE_OPTIONS: &[(&str, &str)] = &[
    ("su runuser script flock npx", "c command call"),
    ("nix-shell", "run command"),
    ("env", "S split-string"),
];

const SSH_VALUED: &str = "b c D E e F I i J L l m O o p Q R S W w";
const DOCKER_VALUED: &str = "e env env-file u user w workdir v volume mount name p publish \
    network net entrypoint platform l label m memory cpus h hostname add-host gpus restart pull \
    cap-add cap-drop device security-opt ulimit tmpfs shm-size link index f file project-name \
    profile project-directory H host context c";

/// Reads what `command` runs, if it runs something that we can see.
pub fn follow(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let first = command.words.first()?;
    let program = command.program();
    if first.starts_with(is_gap) && first.chars().count() == 1 {
        machine.listing.script.commands[command.id].unread_code = Some(first.clone());
        // As in `$SUDO rm x`.
        let may_be_empty =
            matches!(machine.listing.script.origins(first)[..], [Origin::Variable(_)]);
        let rest = Some(command.args()).filter(|rest| {
            may_be_empty && rest.first().is_some_and(|word| !word.starts_with('-'))
        })?;
        return Some(machine.run(rest.to_vec(), command.inside()));
    }
    match program {
        "eval" => Some(shells::eval(machine, command)),
        "source" | "." => shells::source(machine, command),
        "xargs" | "parallel" => xargs(machine, command),
        "ssh" => ssh(machine, command),
        "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => {
            docker(machine, command)
        }
        _ if listed(
            "kubectl oc lxc incus multipass mise nix heroku fly flyctl gcloud vagrant ansible",
            program,
        ) =>
        {
            remote_exec(machine, command)
        }
        "make" | "gmake" | "just" => recipes::recipes(machine, command),
        "find" | "fd" | "fdfind" => {
            find(machine, command);
            None
        }
        "git" => joined_text(machine, command).or_else(|| git_aliases::git_alias(machine, command)),
        _ if listed("at batch watch tmux screen concurrently npm-run-all run-s run-p", program) => {
            joined_text(machine, command)
        }
        _ if is_shell(program) => shells::shell(machine, command),
        _ if program.starts_with("python") || program == "py" => python_module(machine, command),
        _ => code_option(machine, command)
            .or_else(|| wrapper(machine, command))
            .or_else(|| recipes::package_script(machine, command))
            .or_else(|| shells::executable(machine, command)),
    }
}

fn wrapper(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let program = command.program();
    let (_, subcommands, valued, skipped, chdir) =
        WRAPPERS.iter().find(|wrapper| listed(wrapper.0, program))?;
    let (mut options, mut rest) = Args::leading(command.args(), valued);
    if !subcommands.is_empty() && program != "uvx" {
        let (more, after) = Args::leading(
            rest.split_first().filter(|(word, _)| listed(subcommands, word))?.1,
            valued,
        );
        options.options.extend(more.options);
        rest = after;
    }
    if (program == "command" && options.has("v V")) || (program == "sudo" && options.has("l v e")) {
        return None;
    }
    let mut inner = command.inside();
    rest = rest.get(*skipped..)?;
    while let Some((word, after)) = rest.split_first() {
        match word.split_once('=') {
            Some((name, value)) if !name.contains('/') => {
                inner.env.push((name.to_owned(), value.to_owned()))
            }
            // As in `env $(cat .env) pytest`.
            _ if program == "env" && !after.is_empty() && prints_settings(machine, word) => {}
            _ if word == "--" || (word == "run" && program == "dotenv") => {}
            _ => break,
        }
        rest = after;
    }
    let words = match rest {
        [] if program == "sudo" && options.has("s i") => vec!["sh".to_owned()],
        [] => return None,
        _ => rest.to_vec(),
    };
    Some(match options.value(chdir) {
        Some(folder) => {
            machine.in_folder(normalize(&join(&command.cwd, folder)), command, |machine| {
                machine.run(words, inner)
            })
        }
        None => machine.run(words, inner),
    })
}

fn prints_settings(machine: &Machine, word: &str) -> bool {
    let script = &machine.listing.script;
    let [Origin::Output(id)] = script.origins(word)[..] else { return false };
    listed("cat grep xargs sed", script.commands[*id].program())
}

fn code_option(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let (_, names) =
        CODE_OPTIONS.iter().find(|(programs, _)| listed(programs, command.program()))?;
    let options = match command.program() {
        "npx" | "env" => Args::leading(command.args(), names).0,
        "flock" => Args::leading(Args::leading(command.args(), "w E timeout").1.get(1..)?, names).0,
        _ => Args::parse(command.args(), names),
    };
    Some(machine.new_shell(options.value(names)?, &[], &[], &command.inside()))
}

fn python_module(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let at = command
        .args()
        .iter()
        .take_while(|word| word.starts_with('-') && *word != "-c" && *word != "-")
        .position(|word| word == "-m")?;
    let words = Some(&command.args()[at + 1..]).filter(|words| !words.is_empty())?;
    Some(machine.run(words.to_vec(), command.inside()))
}

/// Programs that hand their operands to a shell.
fn joined_text(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let after = |words, valued| Args::leading(words, valued).1;
    let code = match (command.program(), command.args()) {
        ("at" | "batch", _) => command.input.as_deref()?.to_owned(),
        ("watch", words) => after(words, "n interval").join(" "),
        ("screen", words) => quote_all(after(words, "S c t p")),
        ("concurrently", words) => {
            Args::parse(words, "n names c prefix-colors p prefix s success").operands.join("\n")
        }
        ("npm-run-all" | "run-s" | "run-p", words) => Args::parse(words, "")
            .operands
            .iter()
            .map(|script| format!("npm run {script}\n"))
            .collect(),
        ("tmux", [verb, words @ ..])
            if listed("new new-session new-window split-window send-keys", verb) =>
        {
            let words =
                after(words, "s t n c x y e").iter().filter(|word| !listed("Enter C-m", word));
            words.cloned().collect::<Vec<_>>().join(" ")
        }
        ("git", [group, verb, words @ ..]) if group == "bisect" && verb == "run" => {
            quote_all(words)
        }
        _ => return None,
    };
    Some(machine.new_shell(&code, &[], &[], &Command { input: None, ..command.inside() }))
}

fn xargs(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let (options, rest) = Args::leading(
        command.args(),
        "I J n P L s d E a j jobs max-args max-procs delimiter arg-file",
    );
    let (rest, listed_items) = rest
        .iter()
        .position(|word| word == ":::")
        .map_or((rest, None), |at| (&rest[..at], Some(&rest[at + 1..])));
    let is_parallel = command.program() == "parallel";
    let has_braces =
        (is_parallel || options.has("i replace")) && rest.iter().any(|word| word.contains("{}"));
    let mark = options.value("I J").or(has_braces.then_some("{}")).filter(|mark| !mark.is_empty());
    let input = match (options.value("a arg-file"), &command.input) {
        (Some(file), _) => machine.contents().content(file),
        (None, Some(input)) => input.to_string(),
        (None, None) => machine.listing.gap("its input", Origin::Unknown),
    };
    let by_line = mark.is_some() || is_parallel || options.has("0 null d delimiter");
    let items = input
        .split(|c| c == '\n' || c == '\0' || (c == ' ' && !by_line))
        .filter(|item| !item.is_empty());
    let items: Vec<String> =
        listed_items.map_or_else(|| items.map(str::to_owned).collect(), <[_]>::to_vec);
    let program = if rest.is_empty() { &["echo".to_owned()] } else { rest };
    let words = match mark {
        Some(mark) => {
            let item = machine.listing.one_of("item", items);
            substituted(machine, program, mark, &item)
        }
        None => [program, &items].concat(),
    };
    let inner = Command { input: None, ..command.inside() };
    let outcome = if is_parallel {
        machine.new_shell(&words.join(" "), &[], &[], &inner)
    } else {
        machine.run(words, inner)
    };
    Some(Outcome { succeeds: None, ..outcome })
}

fn substituted(machine: &mut Machine, words: &[String], mark: &str, item: &str) -> Vec<String> {
    let size: usize = words.iter().map(|word| word.matches(mark).count() * item.len()).sum();
    words
        .iter()
        .map(|word| {
            if machine.listing.spend(size / words.len()) {
                word.replace(mark, item)
            } else {
                word.clone()
            }
        })
        .collect()
}

/// Reads the commands of `find -exec` and `fd -x`. The search itself stays a command of its own.
fn find(machine: &mut Machine, command: &Command) {
    let actions = if command.program() == "find" {
        "-exec -execdir -ok -okdir"
    } else {
        "-x -X --exec --exec-batch"
    };
    for clause in command.args().split(|word| word == ";" || word == "+") {
        let Some(start) = clause.iter().position(|word| listed(actions, word)) else {
            continue;
        };
        let found = machine.listing.gap("{}", Origin::Output(command.id));
        let mut words = substituted(machine, &clause[start + 1..], "{}", &found);
        if command.program() != "find" && words.iter().all(|word| is_known(word)) {
            words.push(found);
        }
        machine
            .subshell(command, |machine| machine.run(words, command.inside().hiding_failure(true)));
    }
}

fn ssh(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let (host, rest) = Args::leading(command.args(), SSH_VALUED).1.split_first()?;
    let code = Args::leading(rest, SSH_VALUED).1.join(" ");
    let words = if code.is_empty() {
        vec!["sh".to_owned()]
    } else {
        vec!["sh".to_owned(), "-c".to_owned(), code]
    };
    elsewhere(machine, Place::Remote(host.as_str().into()), None, &words, command)
}

fn docker(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let mut rest = Args::leading(command.args(), DOCKER_VALUED).1;
    if listed("compose container", rest.first()?) {
        rest = Args::leading(&rest[1..], DOCKER_VALUED).1;
    }
    let (verb, rest) = rest.split_first().filter(|(verb, _)| listed("exec run", verb))?;
    let (options, rest) = Args::leading(rest, DOCKER_VALUED);
    let (name, words) = rest.split_first()?;
    let is_service = command.words.iter().take(2).any(|word| word.ends_with("compose"));
    let place = if verb == "exec" || is_service {
        Place::Remote(name.as_str().into())
    } else {
        Place::Container(
            options.values("v volume mount").filter_map(|spec| mount(spec, command)).collect(),
        )
    };
    let words: Vec<String> = options
        .value("entrypoint")
        .map(str::to_owned)
        .into_iter()
        .chain(words.iter().cloned())
        .collect();
    elsewhere(machine, place, options.value("w workdir"), &words, command)
}

fn remote_exec(machine: &mut Machine, command: &Command) -> Option<Outcome> {
    let args = Args::parse(
        command.args(),
        "n namespace c container context kubeconfig a app r remote i inventory m C command",
    );
    let after_dashes =
        command.args().iter().position(|word| word == "--").map(|at| &command.args()[at + 1..]);
    let shell = |code: &str| vec!["sh".to_owned(), "-c".to_owned(), code.to_owned()];
    let (name, words) = match (command.program(), &args.operands[..]) {
        ("mise", ["exec" | "x", ..]) => {
            return Some(machine.run(after_dashes?.to_vec(), command.inside()));
        }
        ("nix", _) => {
            let words = command.args().splitn(2, |word| listed("-c --command", word)).nth(1)?;
            return Some(machine.run(words.to_vec(), command.inside()));
        }
        (_, ["exec", name, ..]) => (*name, after_dashes?.to_vec()),
        ("ansible", [hosts, ..]) if !args.has("check") => {
            let module = args.value("m").unwrap_or("command").rsplit('.').next()?;
            if !listed("command shell raw", module) {
                return None;
            }
            (*hosts, shell(args.value("a")?))
        }
        ("heroku", ["run", words @ ..]) => ("heroku", shell(&words.join(" "))),
        (program, operands) if operands.contains(&"ssh") => {
            (program, shell(args.value("c C command")?))
        }
        _ => return None,
    };
    elsewhere(machine, Place::Remote(name.into()), None, &words, command)
}

fn elsewhere(
    machine: &mut Machine,
    place: Place,
    folder: Option<&str>,
    words: &[String],
    command: &Command,
) -> Option<Outcome> {
    let inner = Command { place, env: Vec::new(), ..command.inside() };
    (!words.is_empty()).then(|| {
        machine.in_folder(folder.unwrap_or("/~").into(), command, |machine| {
            machine.run(words.to_vec(), inner)
        })
    })
}

/// A writable bind mount as (inside, outside), from `-v outside:inside` or `--mount
/// source=outside,target=inside`.
fn mount(spec: &str, command: &Command) -> Option<(PathBuf, PathBuf)> {
    let field = |names| {
        spec.split(',')
            .filter_map(|pair| pair.split_once('='))
            .find(|(key, _)| listed(names, key))
            .map(|(_, value)| value)
    };
    let mut parts = spec.split(':');
    let (outside, inside) = field("source src")
        .zip(field("target dst destination"))
        .or_else(|| parts.next().zip(parts.next()))?;
    let read_only = spec.split([':', ',']).any(|flag| listed("ro readonly", flag));
    (!read_only && outside.starts_with(['/', '.']))
        .then(|| (inside.into(), command.cwd.join(outside)))
}
