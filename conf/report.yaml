defaults: [_self_, {hydra: quiet}]

# A folder, a CSV file with the columns arm and seed, or a list such as [a,b.csv]. Runs are found at any depth.
runs: outputs
# The arm that the others are compared with: its label, or words of it such as "runD steps=1M".
# null: the study's baseline, or else the first arm.
baseline: null
# What is compared, and the share of the baseline's value that does not matter. null: as the sweep had them.
metric: null
margin: null
# Names to show in place of the arms' labels, as in "names={runD:'Run D',runE:No scaling}". null: the study's.
names: null
# Further logged metrics to draw, as in charts=[train/clip_fraction,speed].
charts: []
# Where the report goes. null: report/ in the first of `runs`, or NAME_report/ beside NAME.csv.
out: null
# A folder such as experiments/ablation, to get results.csv, the figures and a block of its README.md.
publish: null
# The most CPU time spent on replaying median games for report.html. 0 leaves them out.
replay_seconds: 10
# Modules that stored models may have us import, for their replays.
trusted: []
