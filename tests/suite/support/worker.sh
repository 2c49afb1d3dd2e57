#!/bin/sh
# A stand-in for `claude -p` under `tenter work`. It runs `$run` between the hook's events, as the
# client would, and reports success at a dollar a time. The script ~/ROLE-TITLE may set:
#   run      the command that the agent runs
#   file     the file that it says it changed
#   says     the fields of its answer, in place of those that are usual for its role
#   more     further fields, each after a comma
#   folder   where it says that it started
# Its prompt is kept in ~/told-ROLE, and ~/calls gets a line. A `tick` on PATH hears of each call.
[ "$1" = --version ] && echo "99.0.0 (Claude Code)" && exit
while [ "$1" != --agent ]; do shift || exit 1; done
role=$2 run=true file='' says='' more='' folder=$PWD
prompt=$(tee ~/"told-$role")
title=$(printf %s "$prompt" | sed -n 's/^Task: \([[:alnum:] ]*[[:alnum:]]\).*/\1/p' | head -n 1)
echo "$role $title" >>~/calls
# shellcheck source=/dev/null
[ -f ~/"$role-$title" ] && . ~/"$role-$title"

session="\"session_id\":\"s$$\""
event() { printf '{%s,"cwd":"%s","hook_event_name":"%s",%s}' "$session" "$PWD" "$1" "$2"; }
echo "{\"type\":\"system\",\"subtype\":\"init\",$session,\"cwd\":\"$folder\"}"
typed=$(printf %s "$run" | tr '\n' ';' | sed 's/[\\"]/\\&/g')
event PreToolUse "\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"$typed\"}" | track-changes >&2
eval "$run"
event PostToolBatch '"tool_calls":[]' | track-changes >&2
if command -v tick >/dev/null; then tick "$role $title" || exit 1; fi

case $role in
    reviewer) usual='"verdict":"PASS","reasoning":"It is sound.","findings":[]' ;;
    fixer) usual='"failure":"red","causes":["none"],"fix":"none","why":"it works"' ;;
    *)
        [ -z "$file" ] || file="{\"path\":\"$file\",\"change\":\"made\"}"
        usual="\"summary\":\"Built $title.\",\"files\":[$file]" ;;
esac
answer="{${says:-$usual}$more}"
printf %s '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"answer",'
printf '"name":"StructuredOutput","input":%s}]}}\n' "$answer"
printf %s '{"type":"result","terminal_reason":"completed","total_cost_usd":1,'
printf '"structured_output":%s}\n' "$answer"
