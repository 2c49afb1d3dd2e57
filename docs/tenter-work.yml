# One job for each ready task of the board, and one draft pull request for each that is proven.
# Copy this to .github/workflows/. What it needs is in Tenterhooks' docs/github.md.
name: tenter work

on:
  workflow_dispatch:
  schedule:
    - cron: "17 2 * * *"

permissions: {}

# A second run waits, so that two runs do not pay for the same task.
concurrency: tenter-work

defaults:
  run:
    shell: bash

env:
  # The rest wait for the next run. A matrix holds at most 256 jobs.
  MOST_TASKS: 20
  DOLLARS_A_TASK: 10

jobs:
  plan:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: read
    outputs:
      tasks: ${{ steps.ready.outputs.tasks }}
    steps:
      - name: Build Tenterhooks, once for all jobs
        run: |
          cargo install --locked --git "$TENTERHOOKS_URL" --root "$RUNNER_TEMP/tenterhooks"
          echo "$RUNNER_TEMP/tenterhooks/bin" >> "$GITHUB_PATH"
        env:
          TENTERHOOKS_URL: ${{ vars.TENTERHOOKS_URL }}
      - uses: actions/upload-artifact@v4
        with:
          name: tenterhooks
          path: ${{ runner.temp }}/tenterhooks/bin
          retention-days: 1
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: List the ready tasks
        id: ready
        run: |
          tasks=$(tenter work --pr --dry-run --json |
            jq -c --argjson most "$MOST_TASKS" '[.tasks[] | select(.ready).id][:([$most, 256] | min)]')
          echo "tasks=$tasks" >> "$GITHUB_OUTPUT"
        env:
          GH_TOKEN: ${{ github.token }}

  work:
    needs: plan
    # An empty matrix is an error.
    if: needs.plan.outputs.tasks != '[]'
    runs-on: ubuntu-latest
    timeout-minutes: 150
    permissions:
      contents: write
      pull-requests: write
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        task: ${{ fromJSON(needs.plan.outputs.tasks) }}
    env:
      # Through the environment, so that the shell never reads an id as code.
      TASK: ${{ matrix.task }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/download-artifact@v5
        with:
          name: tenterhooks
          path: ${{ runner.temp }}/bin
      - name: Install Tenterhooks and Claude Code
        run: |
          chmod +x "$RUNNER_TEMP"/bin/*
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          npm install --global @anthropic-ai/claude-code
      # Install your project's toolchain here. Its dependencies come from its lock files.
      - name: Work on the task
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          tenter work --pr --budget "$DOLLARS_A_TASK" --time 2h -- "$TASK"
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
      - name: Say what happened
        if: ${{ !cancelled() }}
        run: tenter report --markdown >> "$GITHUB_STEP_SUMMARY"
