# What the manual of release 0.2.0 shows. Remove a name only for a break that CHANGELOG.md announces.
# Names are separated by spaces. In `a.b`, `b` belongs to `a`, or to each item of `a` if that is a list.

flags:
  demo: --out=RUN --json --device=D
  run: --no-judge --markdown --out=RUN --json --endpoint=URL --repeats=N --seed=S --fixed-seed=S --model=NAME
    --voice=NAME --system-prompt=TEXT --talker-temperature=T --deploy-config=YAML --as-deployed --no-stream
    --concurrency=C --bursts --shard=I/N --tag=KEY=VALUE --timeout=SECONDS --retries=N --wait=SECONDS
    --protocol=NAME --extra-body=KEY=VALUE --resend-errors --panel=P --forced-model=MODEL --ci-model=MODEL
    --phoneme-model=MODEL --engine=NAME --exact --ci-english --no-cache --device=D --calibration=FILE
    --threshold=P --precision=TYPE --ci-rule=RULE --voice-model=MODEL
    --quality-model=MODEL --max-wrong=R --max-garbled=R --max-errors=R --max-flawed=R
  judge: --out=RUN --json --markdown --panel=P --forced-model=MODEL --ci-model=MODEL --phoneme-model=MODEL
    --engine=NAME --exact --ci-english --no-cache --device=D --calibration=FILE --threshold=P --precision=TYPE
    --ci-rule=RULE --voice-model=MODEL --quality-model=MODEL --text=T --language=CODE
    --audio-column=NAME --text-column=NAME --id-column=NAME --audio-dir=FOLDER --max-wrong=R --max-garbled=R
    --max-errors=R --max-flawed=R
  report: --panel=P --threshold=P --out=FILE --max-mb=MB --review-clips=N --blind --calibration=FILE
    --max-errors=R
  export: --format=FORMAT --out=FILE --panel=P --threshold=P --calibration=FILE
  words: --top=N --out=SUITE.yaml --in-context --panel=P --threshold=P --json --calibration=FILE
  retry: --rate=P --concurrent=C --attempts=A --k=K --case=ID --panel=P --threshold=P --json
    --calibration=FILE --on=RATE
  compare: --on=RATE --mixed-panels --html=FILE --panel=P --threshold=P --json --markdown --calibration=FILE
    --max-errors=R
  plan: --gate=K/N --rate=P --json --accept=P0 --reject=P1 --alpha=A --power=W --sequential
  sweep: --endpoint=URL --voice=NAME --talker-temperature=T --out=FOLDER --no-judge --json --repeats=N
    --seed=S --model=NAME --system-prompt=TEXT --deploy-config=YAML --as-deployed --no-stream --concurrency=C
    --bursts --tag=KEY=VALUE --timeout=SECONDS --retries=N --wait=SECONDS --protocol=NAME
    --extra-body=KEY=VALUE --resend-errors --panel=P --forced-model=MODEL --ci-model=MODEL
    --phoneme-model=MODEL --engine=NAME --exact --ci-english --no-cache --device=D --calibration=FILE
    --threshold=P --precision=TYPE --ci-rule=RULE --voice-model=MODEL
    --quality-model=MODEL --on=RATE --max-errors=R
  nightly: --tag=KEY=VALUE --build=NAME --endpoint=URL --history=DIR --out=RUN --reports=DIR --no-judge --json
    --seed=S --shard=I/N --max-wrong=R --max-garbled=R --max-errors=R --max-flawed=R
  history: --nights=N --tag=KEY=VALUE --history=DIR --json --html=FILE --on=RATE
  baseline: --pin=NIGHT --pin-last=N --tag=KEY=VALUE --history=DIR --max-wrong=R --max-garbled=R
    --max-flawed=R
  merge: --out=RUN
  calibrate: --labels=CSV --out=FILE --panel=P --json
  measure: --inject --clips=N --labels=CSV --out=RUN --json --panel=P --forced-model=MODEL --ci-model=MODEL
    --phoneme-model=MODEL --engine=NAME --exact --ci-english --no-cache --device=D --calibration=FILE
    --threshold=P --precision=TYPE --ci-rule=RULE --voice-model=MODEL
    --quality-model=MODEL
  diff: --html=FILE --json --max-relative-l2=X --min-cosine=X --max-slips=N --max-length-delta=SAMPLES
    --identical
  parity: --endpoint=URL --out=FOLDER --require --html=FILE --json --markdown --repeats=N --seed=S
    --model=NAME --voice=NAME --system-prompt=TEXT --talker-temperature=T --deploy-config=YAML --as-deployed
    --no-stream --tag=KEY=VALUE --timeout=SECONDS --wait=SECONDS --protocol=NAME --extra-body=KEY=VALUE
    --max-errors=R --max-relative-l2=X --min-cosine=X --max-slips=N --max-length-delta=SAMPLES --identical
    --check=NAME --side=SIDE --concurrency=C
  determinism: --repeats=N --endpoint=URL --replay=SAMPLE_ID --on=RATE --require --out=FOLDER --json
    --markdown --seed=S --model=NAME --voice=NAME --system-prompt=TEXT --talker-temperature=T
    --deploy-config=YAML --as-deployed --no-stream --tag=KEY=VALUE --timeout=SECONDS --wait=SECONDS
    --protocol=NAME --extra-body=KEY=VALUE --max-errors=R --processes=N --rate=HZ
  doctor: --endpoint=URL --speak --calibrate --json --model=NAME --protocol=NAME --panel=P
    --forced-model=MODEL --ci-model=MODEL --phoneme-model=MODEL --device=D --voice-model=MODEL
    --quality-model=MODEL
  serve: --port=P --garble-rate=R --fault=KIND --suite=FILE --release=V --api-key=KEY --defect=KIND

# The values that a command's --help must offer.
choices:
  run: vllm-omni vllm-omni-speech openai-speech openai-chat dashscope full turbo small transformers
    openai-whisper float32 chat speech 0.1.0 resemblyzer distillmos
  retry: wrong garbled flawed
  export: jsonl csv parquet nemo
  parity: stream batch
  serve: phoneme word junk silence noise cutoff runaway no-audio repeat stutter leak tail clipped lost
    voice_change other_voice pause pace background level stall seam-surplus seam-loss batch-leak run-noise
    order-fixed seeds-ignored unseeded

suites: london one-word minimal-pairs numbers sentences seams omni

# Options as Python and the nightly config spell them, each with a valid value.
options:
  requests: {model: omni, voice: ethan, system_prompt: Be brief., talker_temperature: 0.5, deploy_config: null,
    as_deployed: false, stream: true, timeout: 60, wait: 0, protocol: vllm-omni, extra_body: {speed: 1.2}}
  sending: {concurrency: 1, bursts: false, retries: 0, resend_errors: false}
  run: {repeats: 2, seed: 1, tags: {gpu: a}}
  judging: {panel: small, forced_model: null, ci_model: null, phoneme_model: null, engine: transformers,
    exact: false, ci_english: false, cache: true, device: cpu, calibration: null, threshold: 0.5,
    precision: float32, ci_rule: chat, voice_model: none, quality_model: null}
  importing: {text: null, language: en, audio_column: audio, text_column: text, id_column: id, audio_dir: .}
  rates: {max_wrong: 0.5, max_garbled: 0.5, max_flawed: 0.5, max_errors: 0.05}
  limits: {max_relative_l2: 0.1, min_cosine: 0.99, max_slips: 0, max_length_delta: 0, identical: false}
  nightly: {suite: london, history: nights, tags: {gpu: a}, build: v1, samples: 2, min_samples: 2,
    rate: garbled, alpha: 0.002, max_thinker_faults: 0.5, canary_seed: 1, keep_audio_nights: 7}

python:
  names: collect judge run load compare diff parity determinism replay serve deterministic Report Verdict
    EvalkitError InputError EndpointError ModelError
  verdicts: correct degraded wrong broken error
  plots: rates cases flaws listeners phonemes retry latency
  frames:
    samples: id case wrong garbled flawed
    readings: id listener heard passed judge_error cause
    phonemes: expected heard edit
    words: word
    sounds: sound

# The keys of the JSON of `run` and `judge`, which are also the attributes of `report.summary`.
summary: wrong.failures wrong.trials wrong.rate wrong.low wrong.high wrong.these_cases wrong.cases
  garbled.failures garbled.trials garbled.rate garbled.low garbled.high garbled.these_cases garbled.cases
  flawed.failures flawed.trials flawed.rate flawed.low flawed.high flawed.these_cases flawed.cases
  verdicts failing review errors thinker_faults flaws measures worst listeners retry wer cer phoneme_error
  drift panel warnings completeness.complete gates.passed gates.decided gates.reasons

# Command lines, with the keys of their JSON. URL stands for a server.
json:
  judge meta.lst --audio-dir . --panel small: benchmark.wer benchmark.wer_skipping_missing
    benchmark.wer_without_judge_error benchmark.similarity benchmark.missing benchmark.recogniser
    benchmark.speaker_model
  retry run: attempt_pass test_pass expected_attempts red_nights_per_year same_seeds quota pass_at_k pass_hat_k
    judges
  plan --accept 0.1 --reject 0.7 --sequential: samples max_failures ratings sequential.pass_at
    sequential.fail_below
  compare 9/30 6/30: p_value arms pairs.difference pairs.low pairs.high pairs.test pairs.different
    pairs.samples_needed
  measure run --labels labels.csv: caught harmless untried flawed_untouched
  diff run/audio/london-000.wav slipped.wav: passed kind failures length_delta relative_l2 cosine max_abs_error
    aligned.relative_l2 aligned.cosine aligned.max_abs_error slips.earliest_s slips.latest_s head_surplus
    tail_surplus lag
  diff run run: pairs
  parity london --endpoint URL --repeats 1: outcome passed diagnoses completeness checks.pairs.finding
    checks.pairs.diff
  determinism london --endpoint URL --repeats 2: outcome fixed_by repeatable diagnoses retry_rerolls
    new_seed_rerolls failures
  history nightly/nightly.yaml: nights.outcome
  doctor --panel small --device cpu: ok checks.name checks.status checks.detail checks.fix

export:
  columns: id case repeat order burst seed language audio audio_sha256 text raw_text verdict p_garbled reason
    named_words review panel trial thinker_fault error attempts first_audio_s total_s ci_judge_pass
    detected_language tone_tags ci_heard ci_pass ci_cause forced_heard forced_pass forced_cause phonemes_heard
    phonemes_pass phonemes_cause word_errors word_length character_errors character_length phone_errors
    phone_length words warnings reread flaws duration_s longest_pause_s loudness_lufs rtf underrun_s
    speaker_similarity mos
  words: p_garbled start_s end_s expected_phones heard_phones failed
  nemo: audio_filepath duration text pred_text verdict

run_folder:
  run.json: format_version created_at suite cases seed seeded endpoint model server_version tags shard settings
    notes versions judged_at panels
  samples.jsonl: id case repeat order burst seed text language pronunciations audio audio_sha256 ref_audio error
    talker_fault request attempts chunk_samples chunk_arrivals_s first_audio_s total_s extra

pytest:
  # Each has a flag with the prefix --speech-, and an ini key with the prefix speech_.
  options: endpoint require repeats model voice system-prompt talker-temperature deploy-config as-deployed
    no-stream concurrency tag timeout retries wait protocol extra-body panel forced-model ci-model
    phoneme-model engine exact ci-english device calibration threshold precision ci-rule
    voice-model quality-model on max-wrong max-garbled max-errors max-flawed accept reject alpha power
    sequential
  flags_only: seed out no-cache
  ini_only: suite-files
  parameters:
    assert_rate: prompt expect accept reject alpha power sequential gate on max_errors endpoint match language
      pronunciations audio image video history ref_audio ref_text
    assert_says: audio text rate language pronunciations on
    assert_same_audio: a b
