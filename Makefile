# `make test` needs this version, for ONNX Runtime and OpenSpiel. The rest runs on newer ones too.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BUDGET ?=
FORM ?=
SEEDS ?=
LAUNCHER ?= joblib
STUDY ?=
ARGS ?=

# Only what is imported gets compiled, at its first use. Without the bytecode, each process would take 6 s more.
unexport PYTHONDONTWRITEBYTECODE
# `make install` imports these, for commands outside make that may not write bytecode.
IMPORTS := twenty48.commands.train, twenty48.sweeps.sweep, twenty48.runs.runner, twenty48.learners.ppo.learner, \
	twenty48.reports.report, torch._dynamo, scipy.stats, wandb

BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
comma := ,
space := $() $()
seeds = $(if $(SEEDS),seed=$(subst $(space),$(comma),$(strip $(subst $(comma), ,$(SEEDS)))))
launcher = $(if $(filter slurm,$(LAUNCHER)),slurm,)
sweep = $(BIN)/python -m twenty48.train -m +study=$(1) $(BUDGET:%=budget=%) $(FORM:%=form=%) hydra/launcher=$(LAUNCHER) $(seeds) $(ARGS)

.PHONY: help install ablation distill study bench sync test lint pytest test-slurm soak

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "make %-11s %s\n", $$1, $$2}' Makefile
	@echo 'Sweeps take BUDGET=smoke|quick|full, FORM=narrow|published, SEEDS=0,1,2, LAUNCHER=joblib|slurm and ARGS="key=value ..."'

install: .venv/.installed ## Set up .venv
	@$(BIN)/python -c 'import $(IMPORTS)'

ablation: .venv/.installed $(launcher:%=.venv/.%) ## Train PPO runs A to E on several seeds, and say whether D beats the others
	$(call sweep,ablation)

distill: .venv/.installed $(launcher:%=.venv/.%) ## Train a teacher, label boards, and compare students
	$(call sweep,targets)

study: .venv/.installed $(launcher:%=.venv/.%) ## Run conf/study/NAME.yaml, given STUDY=NAME
	$(if $(STUDY),,$(error give STUDY=NAME, one of: $(basename $(notdir $(wildcard conf/study/*.yaml)))))
	$(call sweep,$(STUDY))

bench: .venv/.installed ## Measure speeds against their baselines; peers are given as TDL2048=BINARY, PGX=PYTHON and RELEASE=PYTHON
	$(BIN)/python -m twenty48.bench $(TDL2048:%=tdl2048=%) $(PGX:%=pgx_python=%) $(RELEASE:%=release=%) $(ARGS)

sync: .venv/.installed ## Send W&B all that it lacks, after `.venv/bin/wandb login`
	$(BIN)/python -m twenty48.sync $(ARGS)

test: .venv/.dev ## Lint, check types and layers, and run the tests
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

pytest: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal -q $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-slurm: .venv/.dev ## Requeue a run on a real one-node Slurm (needs root, and Slurm installed)
	unshare --net $(BIN)/pytest -m slurm tests/sweeps/test_slurm.py

soak: .venv/.dev ## Kill runs many times, and watch memory over long ones
	$(BIN)/pytest -m soak -q $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null || \
		{ echo "$(PYTHON) is older than Python 3.14: name a newer one, as in make PYTHON=python3.14" >&2; exit 2; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

.venv/.dev .venv/.slurm: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[$*]"
	@touch $@ .venv/.installed
