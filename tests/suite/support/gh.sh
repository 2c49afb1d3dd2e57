#!/bin/sh
# A stand-in for gh that refuses what gh 2.102 and GitHub refuse. GitHub is the folder ~/github:
#   login            who is signed in; empty for a workflow's token, missing if nobody is
#   issues/N/FIELD   each field of an issue, as JSON
#   pulls/N/FIELD    each field of a pull request, as plain text
#   before-create, after-create   scripts that a test wants run around `pr create`
set -eu
hub=$HOME/github
site=https://github.com/o/r
fail() { echo "$1" >&2; exit "${2:-1}"; }
echo "$*" >>"$hub/calls"
echo "A new release of gh is available" >&2
[ -f "$hub/login" ] || fail "To get started with GitHub CLI, please run:  gh auth login" 4

command="${1-} ${2-}"
case $command in
    "api user") flags='' known='' ;;
    "issue view")
        flags='--json'
        known='assignees author body closed comments createdAt id labels number state title url' ;;
    "pr list")
        flags='--head --json --state'
        known='baseRefName headRefName headRefOid isCrossRepository isDraft state title url' ;;
    "pr create") flags='--base --body-file --draft --head --title' known='' ;;
    *) fail "unknown command \"$command\" for \"gh\"" ;;
esac
shift 2

argument='' fields='' head='' base=main title='' body='' state=open draft=false comma=''
while [ $# -gt 0 ]; do
    case $1 in
        -*) case " $flags " in *" $1 "*) ;; *) fail "unknown flag: $1" ;; esac ;;
        *) argument=$1; shift; continue ;;
    esac
    if [ "$1" = --draft ]; then draft=true; shift; continue; fi
    [ $# -gt 1 ] || fail "flag needs an argument: $1"
    case $1 in
        --json) fields=$(echo "$2" | tr , ' ') ;;
        --head) head=$2 ;;
        --base) base=$2 ;;
        --title) title=$2 ;;
        --body-file) body=$2 ;;
        --state) state=$2 ;;
    esac
    shift 2
done
for field in $fields; do
    case " $known " in *" $field "*) ;; *) fail "Unknown JSON field: \"$field\"" ;; esac
done

# The fields that were asked for, from the folder $1.
object() {
    separator='{'
    for field in $fields; do
        value=$(cat "$1/$field")
        case $1/$field in */issues/* | */is[A-Z]*) ;; *) value="\"$value\"" ;; esac
        printf '%s"%s":%s' "$separator" "$field" "$value"
        separator=,
    done
    echo '}'
}

# The folders of the pull requests of $head that are in the state $1.
pulls() {
    for file in "$hub"/pulls/*/url; do
        pull=${file%/url}
        [ -f "$file" ] && read -r name <"$pull/headRefName" && [ "$name" = "$head" ] || continue
        if [ "$1" = all ] || grep -qix "$1" "$pull/state"; then echo "$pull"; fi
    done
}

remote() { git --git-dir "$HOME/remote.git" "$@"; }

case $command in
    "api user")
        [ -s "$hub/login" ] || fail "gh: Resource not accessible by integration (HTTP 403)"
        echo "{\"login\":\"$(cat "$hub/login")\"}" ;;
    "issue view")
        issue=$hub/issues/${argument##*/}
        [ -f "$issue/url" ] || fail "GraphQL: Could not resolve to an issue or pull request"
        object "$issue" ;;
    "pr list")
        case $state in open | closed | merged | all) ;; *) fail "invalid argument \"$state\"" ;; esac
        echo "[$(for pull in $(pulls "$state"); do echo "$comma$(object "$pull")"; comma=,; done)]" ;;
    "pr create")
        [ -n "$title" ] && [ -n "$body" ] || fail "must provide \`--title\` and \`--body\`"
        [ -n "$head" ] || fail "aborted: you must first push the current branch, or use --head"
        [ ! -f "$hub/before-create" ] || sh "$hub/before-create"
        commit=$(remote rev-parse -q --verify "refs/heads/$head") || fail "Head sha can't be blank"
        [ -n "$(remote rev-list "refs/heads/$base..$commit")" ] ||
            fail "No commits between $base and $head"
        until mkdir "$hub/lock" 2>/dev/null; do sleep 0.05; done
        if pulls open | while read -r pull; do cat "$pull/isCrossRepository"; done | grep -q false
        then
            rmdir "$hub/lock"
            fail "a pull request for branch \"$head\" into branch \"$base\" already exists"
        fi
        number=101
        until mkdir "$hub/pulls/$number" 2>/dev/null; do number=$((number + 1)); done
        cat "$body" >"$hub/pulls/$number/body"
        for field in "headRefName=$head" "headRefOid=$commit" "baseRefName=$base" "title=$title" \
            "isDraft=$draft" isCrossRepository=false state=OPEN "url=$site/pull/$number"; do
            printf '%s\n' "${field#*=}" >"$hub/pulls/$number/${field%%=*}"
        done
        rmdir "$hub/lock"
        [ ! -f "$hub/after-create" ] || sh "$hub/after-create"
        echo "$site/pull/$number" ;;
esac
