# Runs each ready task of TODO.md on a machine of its own, and pushes a branch for each that is done.
# Set the variable RALPH_SOURCE to ralph's git URL, and the secret ANTHROPIC_API_KEY.
name: backlog

on: workflow_dispatch

permissions:
  contents: read

env:
  RALPH_SOURCE: ${{ vars.RALPH_SOURCE }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      ready: ${{ steps.ready.outputs.ids }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$RALPH_SOURCE" ralph-loop
      - id: ready
        run: |
          ids=$(ralph plan TODO.md --json | jq -c '[.tasks[] | select(.ready) | .id]')
          echo "ids=$ids" >> "$GITHUB_OUTPUT"

  task:
    needs: plan
    if: needs.plan.outputs.ready != '[]'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    strategy:
      fail-fast: false
      matrix:
        id: ${{ fromJSON(needs.plan.outputs.ready) }}
    env:
      TASK: ${{ matrix.id }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$RALPH_SOURCE" ralph-loop
      - run: npm install -g @anthropic-ai/claude-code
      # Install here whatever the project's checks need.
      - id: work
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          git config user.name ralph
          git config user.email ralph@example.com
          git switch --create "task/$TASK"
          ralph run --plan TODO.md --task "$TASK" --max-cost 5 < /dev/null
          git push origin "task/$TASK"
      - id: report
        if: always()
        run: |
          ralph report >> "$GITHUB_STEP_SUMMARY"
