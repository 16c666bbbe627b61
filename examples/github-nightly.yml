# Copy to .github/workflows/, and nightly.yaml to the repository's root.
# The runner needs vllm-omni, evalkit and espeak-ng, and a folder for the history that outlives the job.
name: Speech nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: speech-nightly

jobs:
  nightly:
    runs-on: [self-hosted, linux]
    timeout-minutes: 120
    env:
      HISTORY: /var/lib/evalkit
      RUN: /var/lib/evalkit/runs/${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4

      - name: Start the server
        run: |
          setsid vllm serve Qwen/Qwen3-Omni-30B-A3B-Instruct --omni --port 8091 > server.log 2>&1 &
          echo "SERVER_GROUP=$!" >> "$GITHUB_ENV"

      - name: Wait for the server, and collect
        run: >
          evalkit nightly nightly.yaml --no-judge --build "$GITHUB_SHA"
          --history "$HISTORY" --out "$RUN" --reports speech-reports

      - name: Stop the server, to free its GPUs
        if: always() && env.SERVER_GROUP != ''
        run: |
          kill -TERM -- "-$SERVER_GROUP" || exit 0
          for _ in $(seq 60); do
            kill -0 -- "-$SERVER_GROUP" 2> /dev/null || exit 0
            sleep 1
          done
          kill -KILL -- "-$SERVER_GROUP" || true

      - name: Judge, and compare with the baseline
        run: evalkit nightly nightly.yaml "$RUN" --history "$HISTORY" --reports speech-reports

      - name: Write the job summary
        if: always() && hashFiles('speech-reports/nightly.md') != ''
        run: cat speech-reports/nightly.md >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the reports, with report.html to listen to and trend.html
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: speech-reports-${{ github.run_attempt }}
          path: |
            speech-reports
            server.log

      - name: Keep the audio of a red night
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: speech-run-${{ github.run_attempt }}
          path: ${{ env.RUN }}
          if-no-files-found: ignore
