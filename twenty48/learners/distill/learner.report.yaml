# What reports show of a student's runs. docs/reports.md lists the keys.
metrics:
  agreement: {key: heldout/agreement, title: Held-out agreement, better: higher, format: .1%, chart: percent}
  ece: {key: heldout/ece, title: Held-out ECE}
  value_loss: {key: train/value_loss, title: Value loss}
  reliability: {key: final/heldout/reliability, title: Reliability on held-out boards, chart: reliability}
  reliability_own: {key: final/own/reliability, title: Reliability on its own boards, chart: reliability}
  parameters: {key: final/parameters, title: Parameters, format: ",.0f"}
  latency_ms: {key: final/latency_ms, title: ms a move, format: .3f}
  heldout_agreement: {key: final/heldout/agreement, title: Held-out agreement, format: .1%}
  heldout_confidence: {key: final/heldout/confidence, title: Held-out confidence, format: .3f}
  heldout_ece: {key: final/heldout/ece, title: Held-out ECE, format: .3f}
  own_agreement: {key: final/own/agreement, title: Own agreement, format: .1%}
  own_confidence: {key: final/own/confidence, title: Own confidence, format: .3f}
  own_ece: {key: final/own/ece, title: Own ECE, format: .3f}

columns: [value_loss]

figures:
  calibration:
    title: Agreement and calibration
    caption: A student on the diagonal agrees with its teacher as often as it expects to. Seeds are pooled.
    metrics: [agreement, ece, reliability, reliability_own]

tables:
  students:
    title: Students
    caption: Against the teacher's moves, on its held-out games and on boards that the student reaches.
    metrics:
      [parameters, latency_ms, heldout_agreement, heldout_confidence, heldout_ece, own_agreement, own_confidence, own_ece]

diagnoses:
  play falls while agreement holds:
    metric: agreement
    rule: holds_while_score_falls
    threshold: 0.1
    advice: Try distill.dagger.turn_boards=true, or a smaller distill.dagger.share.
