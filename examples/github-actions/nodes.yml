# Plans each pull request, and applies that plan once it is merged. The specs are in nodes/.
# Save this as .github/workflows/nodes.yml. docs/guides/pull-requests.md has the set-up.
#
# Repository variables:
#   NODEYARD_GIT_URL  nodeyard's repository and a commit, as https://HOST/PATH.git@COMMIT
#   AWS_REGION        the Region in which to sign in
#   PLAN_ROLE_ARN     a role with the policies of `nodeyard iam-policy --read-only`
#   APPLY_ROLE_ARN    a role with the policies of `nodeyard iam-policy`
#
# Pin each action to a commit that you have reviewed. Keep this file's name, by which the apply job finds the plan.
# There is no `paths` filter, because a required check that is skipped by one blocks the merge.
name: nodes

on:
  pull_request:
    branches: [main]
  push:
    branches: [main]

permissions: {}

defaults:
  run:
    shell: bash

# Values reach the scripts only as variables, so that no text is ever run as shell code.
env:
  NODEYARD_GIT_URL: ${{ vars.NODEYARD_GIT_URL }}
  GH_REPO: ${{ github.repository }}

jobs:
  plan:
    # A pull request from a fork gets no OIDC token, so this job fails for it.
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    concurrency:
      group: nodes-plan-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install nodeyard
        # The lock file gives the plan and its apply the same dependencies.
        run: |
          cd "$RUNNER_TEMP"
          git clone --quiet --no-checkout "${NODEYARD_GIT_URL%@*}" source
          git -C source checkout --quiet "${NODEYARD_GIT_URL##*@}"
          pipx install ./source --pip-args="--constraint=$PWD/source/requirements.lock"
      - uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars.PLAN_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Plan
        run: nodeyard plan nodes/ --strict --out "$RUNNER_TEMP/plan.json" -o markdown | tee "$RUNNER_TEMP/plan.md"
      - uses: actions/upload-artifact@v7
        with:
          name: plan
          path: ${{ runner.temp }}/plan.json
          if-no-files-found: error
          overwrite: true
          retention-days: 30
      - name: Comment
        # After a failure too, so that the comment never shows the plan of an earlier commit.
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          cd "$RUNNER_TEMP"
          [ -s plan.md ] || echo "nodeyard made no plan. The job's log says why." > plan.md
          { echo '<!-- nodeyard -->'; cat plan.md; } > comment.md
          ours='.user.login == "github-actions[bot]" and (.body | startswith("<!-- nodeyard -->"))'
          id=$(gh api "repos/$GH_REPO/issues/$NUMBER/comments" --paginate --jq ".[] | select($ours) | .id" | tail -n 1)
          if [ -n "$id" ]; then
            gh api "repos/$GH_REPO/issues/comments/$id" --method PATCH --field body=@comment.md --silent
          else
            gh api "repos/$GH_REPO/issues/$NUMBER/comments" --method POST --field body=@comment.md --silent
          fi

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    environment: production
    concurrency:
      group: nodes-apply
      # A later merge waits for the rollout that is running. If several wait, GitHub keeps only the
      # last, whose plan includes the changes of the others.
      cancel-in-progress: false
    permissions:
      actions: read
      contents: read
      id-token: write
      pull-requests: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install nodeyard
        # The lock file gives the plan and its apply the same dependencies.
        run: |
          cd "$RUNNER_TEMP"
          git clone --quiet --no-checkout "${NODEYARD_GIT_URL%@*}" source
          git -C source checkout --quiet "${NODEYARD_GIT_URL##*@}"
          pipx install ./source --pip-args="--constraint=$PWD/source/requirements.lock"
      - name: Fetch the plan that was reviewed
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          head=$(gh api "repos/$GH_REPO/commits/$GITHUB_SHA/pulls" --jq 'map(select(.merged_at))[0].head.sha // empty')
          [ -n "$head" ] || { echo "::error::This commit came from no pull request, so it has no plan."; exit 1; }
          run=$(gh api "repos/$GH_REPO/actions/workflows/nodes.yml/runs?event=pull_request&status=success&head_sha=$head" \
            --jq '.workflow_runs[0].id // empty')
          [ -n "$run" ] || { echo "::error::The pull request's last commit has no plan."; exit 1; }
          gh run download "$run" --name plan --dir "$RUNNER_TEMP"
      - uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars.APPLY_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
          role-duration-seconds: 10800
      - name: Apply
        # It stops before the credentials expire. Run the job again to finish a longer rollout.
        run: nodeyard apply nodes/ --plan "$RUNNER_TEMP/plan.json" --timeout 165m
      - name: Check the pools
        # An apply that only adds nodes succeeds even if it cannot reach Kubernetes, and this does not.
        run: nodeyard status nodes/ --check
