# One night spread over four jobs, against a server that is already running.
# The judging runner needs a folder for the history that outlives the job.
name: Speech nightly, sharded

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  collect:
    runs-on: [self-hosted, linux]
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      EVALKIT_API_KEY: ${{ secrets.EVALKIT_API_KEY }}
    steps:
      - uses: actions/checkout@v4
      # The run's id is new every night, and the same in every job.
      - run: evalkit nightly nightly.yaml --no-judge --seed "$GITHUB_RUN_ID" --shard "$SHARD" --out shard
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }} # A shard with too many errors fails its step, but is still part of the night.
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true

  judge:
    needs: collect
    if: ${{ !cancelled() }} # A missing shard is reported as infrastructure.
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: evalkit nightly nightly.yaml shards/* --history /var/lib/evalkit --reports speech-reports
      - if: always() && hashFiles('speech-reports/nightly.md') != ''
        run: cat speech-reports/nightly.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the reports, with report.html to listen to and trend.html
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: speech-reports-${{ github.run_attempt }}
          path: speech-reports
