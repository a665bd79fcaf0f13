PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: setup demo test test-ros test-rest lint format retrain gpu

setup: $(READY)

demo: $(READY)
	$(BIN)/abot demo

# The ROS tests mostly wait for robots that move in real time, so the rest runs beside them.
test: $(READY)
	$(MAKE) --no-print-directory --jobs 2 --output-sync --keep-going test-ros test-rest

test-ros: $(READY)
	$(BIN)/pytest tests/ros

test-rest: $(READY)
	nice -n 19 $(MAKE) --no-print-directory lint
	nice -n 19 $(BIN)/pytest --ignore tests/ros

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# One thread, because two slow down badly when anything else needs a core.
retrain: $(READY)
	$(BIN)/abot collect --task fetch --episodes 3000 --seed 0 --out runs/fetch-data
	OMP_NUM_THREADS=1 $(BIN)/abot train --recipe demo --data runs/fetch-data --out runs/demo

# The CUDA tests and timings, with the torch that $(PYTHON) already has. PEER adds the authors' code.
GPU_BENCH = PYTHONPATH=src:$$PYTHONPATH $(PYTHON) -m abot_cli bench --preset robocasa --no-vae --json
gpu:
	PYTHONPATH=src:$$PYTHONPATH $(PYTHON) -m pytest tests/cuda
	$(GPU_BENCH) --device cuda --chunks 5 $(if $(PEER),--peer $(PEER))
	$(GPU_BENCH) --device cuda --video-steps 2 --action-steps 4 --guidance 1
	$(GPU_BENCH) --device cuda --mode direct --action-steps 4 --guidance 1

$(READY): pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[demo,dev]'
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || { \
	  echo "$(PYTHON) or its venv module is missing. Run: sudo apt-get install python3 python3-venv" >&2; \
	  exit 1; }
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	  echo "The pinned versions need Python 3.11 or newer. Run: make setup PYTHON=python3.11" >&2; \
	  exit 1; }
	$(PYTHON) -m venv .venv
