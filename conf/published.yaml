# What the published systems report for each arm, from one seed. A report shows these beside an arm that ran
# unchanged, at budget=full, for that many steps. `values` are by their columns in results.csv.
runA:
  - steps: 3M
    values: {train_score: 3634, value_loss: 137, explained_variance: 0.70}
    remark: its settings are inferred
runB:
  - steps: 3M
    values: {train_score: 3735, value_loss: 2153, explained_variance: 0.68}
    remark: its settings are inferred
runC:
  - {steps: 3M, values: {train_score: 2500, value_loss: 1000, explained_variance: 0.72}, remark: approximate}
runD:
  - {steps: 3M, values: {train_score: 9474, value_loss: 0.03, explained_variance: 0.86}}
runE:
  - {steps: 3M, values: {train_score: 2533, value_loss: 2044, explained_variance: 0.78}}
runF:
  - {steps: 3M, values: {train_score: 4500, explained_variance: 0.79}, remark: approximate}
v1:
  - {steps: 10M, values: {train_score: 3500}, remark: approximate}
v3:
  - {steps: 10M, values: {train_score: 15_892}}
  - {steps: 30M, values: {train_score: 27_461, score_mean: 37_820}, remark: five greedy games}
reflex:
  - {steps: 261M, values: {score_mean: 164_395}, remark: "10,000 greedy games"}
