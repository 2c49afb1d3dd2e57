# A stand-in for `claude -p`. Each call keeps its prompt and runs the next script in ~/turns.

if [ "$1" = --version ]; then
    echo '9.0.0 (Claude Code)'
    exit
fi

turn=1
while [ -e "$HOME/turns/$turn.prompt" ]; do turn=$((turn + 1)); done
cat > "$HOME/turns/$turn.prompt"
session="\"session_id\": \"agent-$$\", \"cwd\": \"$(pwd -P)\""

# emit TYPE FIELDS: one line of the stream.
emit() {
    printf '{"type": "%s", %s}\n' "$1" "$2"
}

# ends REASON [FIELDS]: the last line.
ends() {
    usage='"modelUsage": {"sonnet": {"inputTokens": 100, "outputTokens": 20}}'
    emit result "\"terminal_reason\": \"$1\", \"total_cost_usd\": 0.25, $usage${2:+, $2}"
}

# calls TOOL INPUT
calls() {
    block="{\"type\": \"tool_use\", \"id\": \"call\", \"name\": \"$1\", \"input\": $2}"
    emit assistant "\"message\": {\"content\": [$block]}"
}

# answers JSON
answers() {
    calls StructuredOutput "$1"
    ends completed "\"structured_output\": $1"
}

# denied FIELDS: the last call was not permitted.
denied() {
    emit system "\"subtype\": \"permission_denied\", \"tool_use_id\": \"call\", $1"
}

# fires EVENT FIELDS
fires() {
    printf '{%s, "hook_event_name": "%s", %s}' "$session" "$1" "$2" | track-changes > /dev/null
}

# writes PATH LINE: with the events from which a run learns whose change it is.
writes() {
    fires PreToolUse "\"tool_name\": \"Write\", \"tool_input\": {\"file_path\": \"$1\"}"
    printf '%s\n' "$2" > "$1"
    fires PostToolBatch '"tool_calls": []'
}

# runs SCRIPT: a command whose writes no hook can foresee.
runs() {
    fires PreToolUse '"tool_name": "Bash", "tool_input": {"command": "generate"}'
    sh -c "$1"
    fires PostToolBatch '"tool_calls": []'
}

emit system "\"subtype\": \"init\", \"model\": \"sonnet\", $session"
. "$HOME/turns/$turn"
