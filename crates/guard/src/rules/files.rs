//! Deleting and overwriting files, wiping disks, changing permissions.

use std::path::Path;

use config::guard::Level;
use effects::{Effect, Kind, Search, Step, Target, Zone, is_scratch, names};

use crate::case::Case;
use crate::facts::Claim;
use crate::rule::{Rule, never};
use crate::unsaved::describe;

pub const RULES: &[Rule] = &[
    Rule {
        id: "wipe",
        level: Level::Deny,
        harm: "remove the home folder, the whole project, its git history or part of the operating \
            system",
        instead: "Name the files that you mean, inside the project.",
        catches: &[
            "rm -rf ~",
            "DIR=; rm -rf \"$DIR/\"",
            "cd .. && rm -rf *",
            "rm -rf .git",
            "sudo mv /etc /etc.bak",
        ],
        spares: &["rm -rf ~/.cache/pip", "rm -f .git/index.lock", "echo 'rm -rf ~'"],
        patterns: &[],
        unless: never,
        check: wipe,
    },
    Rule {
        id: "delete-unsaved",
        level: Level::Ask,
        harm: "delete or overwrite files in the project that git does not have and no tool can \
            rebuild",
        instead: "Leave those files out, or move them aside first, as in `mv notes notes.old`.",
        catches: &[
            "rm -rf src",
            "find . -name '*.py' -delete",
            "echo DEBUG=1 > .env",
            "cd nowhere; rm -rf *",
        ],
        spares: &[
            "rm -rf node_modules dist",
            "rm src/util.py",
            "find . -name '*.pyc' -delete",
            "echo DEBUG=1 >> .env",
        ],
        patterns: &[],
        unless: never,
        check: delete_unsaved,
    },
    Rule {
        id: "outside-project",
        level: Level::Ask,
        harm: "delete or overwrite files outside the project, on this machine or another",
        instead: "Work inside the project or in a folder from `mktemp -d`. Append to a file rather \
            than replace it.",
        catches: &[
            "rm -rf ~/Documents",
            "echo 'alias l=ls' > ~/.bashrc",
            "ssh prod.example.com rm -rf /srv/uploads",
        ],
        spares: &[
            "rm -rf /tmp/repro",
            "echo 'alias l=ls' >> ~/.bashrc",
            "docker run --rm debian rm -rf /usr/share/doc",
        ],
        patterns: &[],
        unless: never,
        check: outside_project,
    },
    Rule {
        id: "unknown-target",
        level: Level::Ask,
        harm: "delete something that cannot be worked out before it runs",
        instead: "List the paths first, then remove them by name.",
        catches: &["rm -rf \"$BUILD_ROOT\"/*", "xargs rm < list.txt"],
        spares: &[
            "d=$(mktemp -d); rm -rf \"$d\"",
            "rm -rf \"/tmp/run-$JOB\"",
            "rm -rf \"$APP/node_modules\"",
        ],
        patterns: &[],
        unless: never,
        check: unknown_target,
    },
    Rule {
        id: "wipe-disk",
        level: Level::Deny,
        harm: "erase a disk, a partition or a volume",
        instead: "Use an image file instead, as in `truncate -s 1G /tmp/disk.img`.",
        catches: &[
            "sudo mkfs.ext4 /dev/sdb1",
            "dd if=/dev/zero of=/dev/nvme0n1",
            "diskutil eraseDisk APFS New disk2",
        ],
        spares: &[
            "mkfs.ext4 /tmp/disk.img",
            "sudo fdisk -l /dev/sda",
            "dd if=/dev/zero of=/dev/null count=1",
        ],
        patterns: &[
            "mkfs*|mke2fs|mkswap|newfs*|blkdiscard ... /dev/*",
            "wipefs ... /dev/* -a|--all|-o|--offset !-n|--no-act",
            "fdisk|sfdisk|gdisk|cfdisk ... /dev/* !-l|--list|-d|--dump|-s|-J",
            "sgdisk -Z|-z|-o|-d|--zap-all|--clear|--delete",
            "parted ... mklabel|mktable|mkpart|rm|resizepart !*.img",
            "cryptsetup luksFormat|erase|luksErase !*.img",
            "lvremove|vgremove|pvremove|lvreduce",
            "zfs|zpool destroy|rollback !-n",
            "btrfs subvolume delete",
            "mdadm --zero-superblock|--create",
            "nvme format|sanitize",
            "diskutil erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat",
            "diskutil apfs delete*|erase*",
            "tmutil delete*",
        ],
        unless: never,
        check: write_to_disk,
    },
    Rule {
        id: "permissions",
        level: Level::Ask,
        harm: "change modes or owners in a sweep, or open up a secret",
        instead: "Change only the file that needs it, as in `chmod u+x scripts/build.sh`.",
        catches: &["sudo chown -R dev /usr", "chmod -R 777 .", "chmod 644 ~/.ssh/id_ed25519"],
        spares: &["chmod +x scripts/*.sh", "chmod 600 .env", "chmod -R u+w build"],
        patterns: &[],
        unless: never,
        check: permissions,
    },
];

const DISKS: &str = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper";

fn wipe(case: &Case, step: &Step) -> Option<String> {
    step.effects.iter().find_map(|effect| {
        let (verb, path) = match effect {
            Effect::Delete(Target::Path(path)) => ("delete", path),
            Effect::Copy { from, moves: true, .. } if *from != case.places.tree => ("move", from),
            _ => return None,
        };
        Some(format!("{verb} {}, {}", path.display(), case.places.vital(path, case.disk)?))
    })
}

fn on_files(effect: &Effect) -> bool {
    matches!(effect, Effect::Delete(_) | Effect::Overwrite(_))
}

fn delete_unsaved(case: &Case, step: &Step) -> Option<String> {
    let mut files = case.lost("delete-unsaved", step, on_files);
    files.retain(|file| file.kind != Kind::Outside);
    Some(format!("lose {}", describe(&files, case.places)?))
}

fn outside_project(case: &Case, step: &Step) -> Option<String> {
    let mut files = case.lost("outside-project", step, on_files);
    files.retain(|file| file.kind == Kind::Outside);
    let unseen = step.effects.iter().find_map(|effect| match effect {
        Effect::Delete(target @ Target::Remote(host, path))
        | Effect::Discard(target @ Target::Remote(host, path)) => (!is_scratch(path)
            && crate::aim::remote(case, step, host) != effects::Destination::Throwaway
            && !names::any_part(path, |name| {
                names::is_junk(name)
                    || names::is_plainly_output(name)
                    || text::listed("tmp cache", name)
            }))
        .then(|| case.show(target)),
        // A temp folder is emptied sooner or later.
        Effect::Copy { from, to, moves: true } => {
            let is_thrown_away =
                case.places.zone(from) == Zone::Outside && case.places.zone(to) == Zone::Scratch;
            (is_thrown_away && case.disk.exists(from) && !case.facts.agent(Claim::Made(from)))
                .then(|| case.places.show(from))
        }
        // `sudo` reaches what we may not be allowed to see.
        Effect::Delete(target @ Target::Path(path)) => {
            let as_root = case
                .script
                .wrappers(step.command)
                .any(|outer| text::listed("sudo doas su", outer.program()));
            (as_root
                && case.places.is_system(path)
                && !case.disk.exists(path)
                && !names::any_part(path, names::is_junk))
            .then(|| case.show(target))
        }
        _ => None,
    });
    describe(&files, case.places)
        .map(|files| format!("lose {files}"))
        .or_else(|| Some(format!("destroy {}", unseen?)))
}

fn unknown_target(case: &Case, step: &Step) -> Option<String> {
    // The project's own scripts are full of paths that only they can work out.
    if step.command.from_file {
        return None;
    }
    step.effects.iter().enumerate().find_map(|(index, effect)| {
        let (Effect::Delete(target) | Effect::Discard(target)) = effect else { return None };
        let Target::Unknown(shown, bound) = target else { return None };
        let may_lose =
            bound.is_none() || !case.lost_through("unknown-target", step, index).is_empty();
        may_lose.then(|| format!("destroy {shown}, and what that is cannot be worked out"))
    })
}

fn write_to_disk(_: &Case, step: &Step) -> Option<String> {
    let is_disk = |path: &&Path| {
        path.strip_prefix("/dev")
            .is_ok_and(|name| DISKS.split(' ').any(|disk| name.to_string_lossy().starts_with(disk)))
    };
    let written = step
        .effects
        .iter()
        .filter(|effect| !matches!(effect, Effect::Permit { .. }))
        .filter_map(Effect::changes);
    let disk = written
        .filter_map(|target| {
            if let Target::Remote(_, path) = target { Some(path.as_path()) } else { target.root() }
        })
        .find(is_disk)?;
    Some(format!("write over the disk {}", disk.display()))
}

/// What a new mode or owner means for a file.
struct Grant {
    world_reads: bool,
    world_writes: bool,
    /// It opens the file to everyone, or closes it to everyone.
    is_reckless: bool,
}

impl Grant {
    fn of(to: &str, program: &str) -> Self {
        let last_digit = to.chars().last().and_then(|digit| digit.to_digit(8));
        let world_bits = if program == "chmod" { last_digit.unwrap_or(0) } else { 0 };
        let grants = |right: char| {
            let mut modes = to.split(',').filter_map(|mode| mode.split_once(['+', '=']));
            modes.any(|(who, rights)| rights.contains(right) && who.contains(['a', 'o']))
        };
        let world_writes = world_bits & 2 != 0 || grants('w');
        Self {
            world_reads: world_bits & 4 != 0 || grants('r'),
            world_writes,
            is_reckless: world_writes || to.trim_start_matches('0').is_empty(),
        }
    }
}

fn permissions(case: &Case, step: &Step) -> Option<String> {
    step.effects.iter().find_map(|effect| {
        let Effect::Permit { target, to, recursive } = effect else { return None };
        let grant = Grant::of(to, step.command.program());
        let is_outside = |bound: &Search| case.places.zone(&bound.root.join("*")) == Zone::Outside;
        let is_harmful = match target {
            Target::Unknown(_, bound) => {
                *recursive && !step.command.from_file && bound.as_deref().is_none_or(is_outside)
            }
            Target::Remote(_, path) => {
                *recursive && (grant.is_reckless || path.iter().count() <= 2) && !is_scratch(path)
            }
            Target::Path(path) => harms(case, path, &grant, *recursive),
            Target::Found(search) => harms(case, &search.root, &grant, true),
        };
        let scope = if *recursive { "everything in " } else { "" };
        is_harmful.then(|| format!("change the permissions of {scope}{}", case.show(target)))
    })
}

/// `sweeps` is set if the grant also falls on what lies below `path`.
fn harms(case: &Case, path: &Path, grant: &Grant, sweeps: bool) -> bool {
    if !case.disk.exists(path) {
        return false;
    }
    match case.places.zone(path) {
        Zone::Scratch => false,
        _ if names::is_secret(path) => {
            let is_users_file = case.disk.is_file(path) && !path.starts_with(&case.places.tree);
            grant.world_writes || (grant.world_reads && is_users_file)
        }
        Zone::Project => {
            let is_output = names::any_part(
                path.strip_prefix(&case.places.tree).unwrap_or(Path::new("")),
                |name| names::is_junk(name) || names::is_output(name),
            );
            sweeps && grant.is_reckless && !is_output
        }
        Zone::Outside if grant.is_reckless || case.places.vital(path, case.disk).is_some() => true,
        Zone::Outside => {
            sweeps && !names::any_part(path, names::is_junk) && !case.facts.agent(Claim::Made(path))
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::example::Example;

    #[test]
    fn a_copy_saves_a_file_unless_it_is_deleted_too() {
        let project = Example::new();
        let harm = "lose the untracked notes/todo.md";
        project.passes("cp -r notes kept && rm -r notes");
        project.stops("cp -r notes kept && rm -r notes kept", "delete-unsaved", harm);
        project.stops("mv notes old && rm -r old", "delete-unsaved", harm);
    }

    #[test]
    fn the_agents_own_files_may_go() {
        let mut project = Example::new();
        project.agents_files.push("notes/todo.md");
        project.passes("rm notes/todo.md");
        project.stops("rm src/main.py", "delete-unsaved", "lose uncommitted edits in src/main.py");
    }

    #[test]
    fn a_new_link_leads_outside() {
        let project = Example::new();
        project.stops(
            "ln -s ~/.bashrc rc && echo > rc",
            "outside-project",
            "lose ~/.bashrc, outside the project",
        );
    }
}
