//! Deleting and overwriting files, wiping disks, changing permissions.

use std::path::Path;

use effects::{Kind, Target, Zone, is_scratch, names};

use super::Rule;
use crate::unsaved::UnsavedFile;
use crate::{Case, Effect, Level, Step};

pub const RULES: &[Rule] = &[
    Rule {
        id: "wipe",
        level: Level::Deny,
        harm: "remove the home folder, the whole project, its git history or part of the operating system",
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
        check: wipe,
    },
    Rule {
        id: "delete-unsaved",
        level: Level::Ask,
        harm: "delete or overwrite files in the project that git does not have and no tool can rebuild",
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
        check: delete_unsaved,
    },
    Rule {
        id: "outside-project",
        level: Level::Ask,
        harm: "delete or overwrite files outside the project, on this machine or another",
        instead: "Work inside the project or in a folder from `mktemp -d`. Append to a file rather than replace it.",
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
        Some(format!("{verb} {}, {}", path.display(), case.places.vital(path)?))
    })
}

/// What a step loses through the effects that `counts`.
pub fn lost<'s>(
    case: &Case,
    step: &'s Step,
    rule: &str,
    counts: impl Fn(&Effect) -> bool,
) -> Vec<&'s UnsavedFile> {
    let effects = step.effects.iter().enumerate().filter(|(_, effect)| {
        effect.destroys().is_some_and(|target| target.root().is_some()) && counts(effect)
    });
    effects.flat_map(|(index, _)| case.lost(rule, step, index)).collect()
}

fn on_files(effect: &Effect) -> bool {
    matches!(effect, Effect::Delete(_) | Effect::Overwrite(_))
}

fn delete_unsaved(case: &Case, step: &Step) -> Option<String> {
    let mut stakes = lost(case, step, "delete-unsaved", on_files);
    stakes.retain(|stake| stake.kind != Kind::Outside);
    Some(format!("lose {}", case.describe(&stakes)?))
}

fn outside_project(case: &Case, step: &Step) -> Option<String> {
    let mut stakes = lost(case, step, "outside-project", on_files);
    stakes.retain(|stake| stake.kind == Kind::Outside);
    let unseen = step.effects.iter().find_map(|effect| match effect {
        Effect::Delete(target @ Target::Remote(_, path))
        | Effect::Discard(target @ Target::Remote(_, path)) => (!is_scratch(path)
            && !names::any_part(path, |name| {
                names::is_junk(name)
                    || names::is_plainly_output(name)
                    || text::listed("tmp cache", name)
            }))
        .then(|| target.show(case.places)),
        // A temp folder is emptied sooner or later.
        Effect::Copy { from, to, moves: true } => {
            let is_thrown_away =
                case.places.zone(from) == Zone::Outside && case.places.zone(to) == Zone::Scratch;
            (is_thrown_away && from.exists() && !case.authorship().made(from))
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
                && !path.exists()
                && !names::any_part(path, names::is_junk))
            .then(|| target.show(case.places))
        }
        _ => None,
    });
    case.describe(&stakes)
        .map(|stakes| format!("lose {stakes}"))
        .or_else(|| Some(format!("destroy {}", unseen?)))
}

fn unknown_target(case: &Case, step: &Step) -> Option<String> {
    // The project's own scripts are full of paths that only they can work out.
    step.effects.iter().enumerate().filter(|_| !step.command.from_file).find_map(
        |(index, effect)| {
            let (Effect::Delete(Target::Unknown(shown, bound))
            | Effect::Discard(Target::Unknown(shown, bound))) = effect
            else {
                return None;
            };
            (bound.is_none() || !case.lost("unknown-target", step, index).is_empty())
                .then(|| format!("destroy {shown}, and what that is cannot be worked out"))
        },
    )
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

fn permissions(case: &Case, step: &Step) -> Option<String> {
    step.effects.iter().find_map(|effect| {
        let Effect::Permit { target, to, recursive } = effect else {
            return None;
        };
        let others = to
            .chars()
            .last()
            .and_then(|digit| digit.to_digit(8))
            .filter(|_| step.command.program() == "chmod");
        let grants = |right: char| {
            to.split(',')
                .filter_map(|mode| mode.split_once(['+', '=']))
                .any(|(who, rights)| rights.contains(right) && who.contains(['a', 'o']))
        };
        let (world_reads, world_writes) = (
            others.is_some_and(|bits| bits & 4 != 0) || grants('r'),
            others.is_some_and(|bits| bits & 2 != 0) || grants('w'),
        );
        let reckless = world_writes || to.trim_start_matches('0').is_empty();
        let harmful = match target {
            Target::Unknown(_, bound) => {
                *recursive
                    && !step.command.from_file
                    && bound.as_ref().is_none_or(|bound| {
                        case.places.zone(&bound.root.join("*")) == Zone::Outside
                    })
            }
            Target::Remote(_, path) => {
                *recursive && (reckless || path.iter().count() <= 2) && !is_scratch(path)
            }
            Target::Path(_) | Target::Found(_) => {
                let (path, sweeps) = (target.root()?, *recursive || target.search().is_some());
                let is_output = names::any_part(
                    path.strip_prefix(&case.places.tree).unwrap_or(Path::new("")),
                    |name| names::is_junk(name) || names::is_output(name),
                );
                path.exists()
                    && match case.places.zone(path) {
                        Zone::Scratch => false,
                        _ if names::is_secret(path) => {
                            world_writes
                                || (world_reads
                                    && path.is_file()
                                    && !path.starts_with(&case.places.tree))
                        }
                        Zone::Project => sweeps && reckless && !is_output,
                        Zone::Outside => {
                            reckless
                                || case.places.vital(path).is_some()
                                || (sweeps
                                    && !names::any_part(path, names::is_junk)
                                    && !case.authorship().made(path))
                        }
                    }
            }
        };
        harmful.then(|| {
            format!(
                "change the permissions of {}{}",
                if *recursive { "everything in " } else { "" },
                target.show(case.places)
            )
        })
    })
}
