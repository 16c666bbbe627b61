# Copy to .github/workflows/. It fails a pull request unless its speech is shown to be no worse than its base's.
# The runner needs vllm, vllm-omni's dependencies, evalkit and espeak-ng.
#
# No title, branch name or result is ever pasted into a script. Values reach the shell as variables, and the
# comment is posted from a file, by a job that runs none of the pull request's code.
name: Speech

on: pull_request

permissions:
  contents: read

concurrency:
  group: speech-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  compare:
    # A fork's code must not run on your own machine.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux]
    timeout-minutes: 120
    steps:
      # This checks out the merge of the pull request, whose first parent is its base.
      - uses: actions/checkout@v4
        with:
          path: source
          fetch-depth: 2
          persist-credentials: false

      - name: Compare the merge with its base, one server at a time
        env:
          START: >-
            git -C source checkout --quiet --detach "$EVALKIT_BUILD" &&
            PYTHONPATH="$PWD/source" exec vllm serve Qwen/Qwen3-Omni-30B-A3B-Instruct --omni --port 8091
        run: |
          rm -rf speech && mkdir speech
          base=$(git -C source rev-parse --short=12 HEAD^1)
          merged=$(git -C source rev-parse --short=12 HEAD)
          evalkit compare one-word "$base" "$merged" --endpoint http://localhost:8091 --start "$START" \
            --max-increase 0.1 --panel turbo --concurrency 8 \
            --out speech/runs --html speech/pairs.html --markdown > speech/comment.md

      - name: Keep the comment, the page to listen to, and the servers' logs
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: speech
          overwrite: true
          path: |
            speech/comment.md
            speech/pairs.html
            speech/runs/*.log

  comment:
    needs: compare
    if: ${{ !cancelled() && needs.compare.result != 'skipped' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: speech

      - name: Post the result
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          if [ ! -s comment.md ]; then
            echo "The speech comparison gave no result. See the log of its job." > comment.md
          fi
          gh pr comment "$NUMBER" --body-file comment.md
