# The pipeline. Each stage depends on work/checked/<stage>, a fingerprint of the code that it runs.
stages:
  check:
    desc: Refuse bad settings, and notice changes to Hexalens itself. Always runs.
    cmd: hexalens stage check
    always_changed: true
    outs:
      - work/checked:
          cache: false
          persist: true

  ingest:
    desc: Read every source into one manifest.
    cmd: hexalens stage ingest
    deps: [work/checked/ingest, work/checked/outside, data]
    params: [seed, data]
    outs: [work/manifest.parquet, work/boxes.parquet, reports/skipped.csv]

  embed:
    desc: Embed the photos with DINOv2-S and sign the sounds, to find copies.
    cmd: hexalens stage embed
    deps: [work/checked/embed, work/manifest.parquet]
    outs: [work/embeddings.npy, work/signatures.npy]

  split:
    desc: Put each cluster of related files on one side.
    cmd: hexalens stage split
    deps: [work/checked/split, work/manifest.parquet, work/embeddings.npy, work/signatures.npy]
    params: [seed, split]
    outs:
      - work/rows.parquet
      - work/copies.parquet
      - work/photos.parquet
      - work/sounds.parquet
      - work/classes.json
      - work/test.parquet
      - splits.csv:
          cache: false
          persist: true

  augment:
    desc: Plan augmented copies for the smallest classes.
    cmd: hexalens stage augment
    deps: [work/checked/augment, work/photos.parquet]
    params: [seed, augment]
    outs: [work/shots.parquet, work/shot-labels.parquet]

  cams:
    foreach: ${cams.views}
    do:
      desc: One view's features and locator maps.
      cmd: hexalens stage cams ${item}
      deps: [work/checked/cams, work/shots.parquet]
      params: [cams.method]
      outs:
        - work/cams/${item}

  select:
    desc: Fuse the views' maps by attention selection.
    cmd: hexalens stage select
    deps: [work/checked/select, work/shots.parquet, work/cams]
    params: [seed, cams.views, select]
    outs: [work/select]

  regions:
    desc: Describe the key region of each photo.
    cmd: hexalens stage regions
    deps: [work/checked/regions, work/shots.parquet, work/select]
    params: [regions]
    outs: [work/regions]

  finetune:
    desc: Train a backbone on the labels, if params.yaml names one.
    cmd: hexalens stage finetune
    deps: [work/checked/finetune, work/shots.parquet, work/shot-labels.parquet]
    params: [seed, finetune]
    outs: [work/finetune, reports/finetune]

  svm:
    desc: Fit and calibrate the photo classifier.
    cmd: hexalens stage svm
    deps: [work/checked/svm, work/shot-labels.parquet, work/cams, work/regions, work/finetune]
    params: [seed, cams.views, regions.mode, regions.views, finetune.view, svm]
    outs: [work/svm]
    metrics:
      - reports/svm.json:
          cache: false

  spectrograms:
    desc: Set the front end from the training recordings, and cut their mel windows.
    cmd: hexalens stage spectrograms
    deps: [work/checked/spectrograms, work/sounds.parquet]
    params: [data.background, spectrograms]
    outs: [work/spectrograms]

  sound:
    desc: Fit and calibrate the sound classifier.
    cmd: hexalens stage sound
    deps: [work/checked/sound, work/sounds.parquet, work/classes.json, work/spectrograms]
    params: [seed, sound]
    outs: [work/sound]
    metrics:
      - reports/sound.json:
          cache: false

  tokens:
    desc: Keep the photos' DINOv2 tokens, where there are sounds to fuse them with.
    cmd: hexalens stage tokens
    deps: [work/checked/tokens, work/photos.parquet, work/classes.json]
    outs: [work/tokens.npy]

  eam:
    desc: Train the dual-branch net and its Explainable Analysis Module.
    cmd: hexalens stage eam
    deps:
      - work/checked/eam
      - work/classes.json
      - work/photos.parquet
      - work/tokens.npy
      - work/svm
      - work/sounds.parquet
      - work/spectrograms
      - work/sound
    params: [seed, eam]
    outs: [work/eam, reports/eam]
    metrics:
      - reports/eam.json:
          cache: false

  audit:
    desc: List copies, conflicting and suspect labels, and classes too small to score.
    cmd: hexalens stage audit
    deps:
      - work/checked/audit
      - work/rows.parquet
      - work/copies.parquet
      - work/photos.parquet
      - work/sounds.parquet
      - work/test.parquet
      - work/classes.json
      - work/svm
      - work/sound
    outs: [work/audit.html, reports/audit.csv]

  package:
    desc: Write the model that is served.
    cmd: hexalens stage package
    deps:
      - work/checked/package
      - work/classes.json
      - work/photos.parquet
      - work/select
      - work/finetune
      - work/svm
      - work/sounds.parquet
      - work/sound
      - work/eam
    params: [data.background, cams, select, regions, finetune.view, svm.whole_photo, answers]
    outs: [model]

  evaluate:
    desc: Score that model on the test files, and draft the report.
    cmd: hexalens stage evaluate
    deps:
      - work/checked/evaluate
      - model
      - work/test.parquet
      - work/boxes.parquet
      - work/audit.html
      - reports/skipped.csv
    params: [seed, evaluate]
    outs: [work/report.html, work/costs.json, reports/heatmaps, reports/predictions.csv]
    metrics:
      - reports/metrics.json:
          cache: false
    plots:
      - reports/plots/confusion:
          template: confusion
          x: predicted
          y: actual
          title: Confusion matrix
      - reports/plots/f1:
          template: bar_horizontal
          x: f1
          y: class
          title: F1 by class

  register:
    desc: Log the run and the model to MLflow, choose the champion, and finish the report.
    cmd: hexalens stage register
    deps:
      - work/checked/register
      - work/manifest.parquet
      - model
      - reports/svm.json
      - reports/sound.json
      - reports/eam.json
      - reports/eam
      - reports/finetune
      - reports/metrics.json
      - work/report.html
      - work/costs.json
      - reports/heatmaps
      - reports/predictions.csv
      - reports/skipped.csv
      - reports/audit.csv
    params:
      - params.yaml:
    outs:
      - reports/report.html
      - reports/standing.json:
          cache: false
          persist: true
      - mlflow/registered.json:
          cache: false
